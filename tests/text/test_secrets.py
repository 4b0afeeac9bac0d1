import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorline.text import literals
from moorline.text.secrets import Redactor, drop_private
from tests.support.credentials import TOKEN, made_up

redact = Redactor()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "frame", ["{}", "before {} after", "请用{}登录", "line\n{}\nline", '{{"out": "a\\n{}"}}']
)
def test_every_format_is_redacted_wherever_it_stands(seed, frame):
    assert len(made_up()) >= 40
    assert [text for text, secret in made_up(seed) if secret in redact(frame.format(text))] == []


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "id = 123e4567-e89b-12d3-a456-426614174000",
        "password = os.environ['DB_PASSWORD']",
        "password: str",
        "self.password = password",
        "token = request.headers.get('Authorization')",
        "const apiKey = process.env.OPENAI_API_KEY;",
        "API_KEY=${API_KEY}",
        "API_KEY=your-api-key-here",
        "max_tokens: 4096",
        "secret_key = load_secret_key_from_vault_2",
        "postgres://user:${PASSWORD}@localhost/db",
        "task-abcdefghijklmnopqrstuvwxyz",
        "git@github.com:owner/repo.git and http://localhost:8080/a@b",
        "mysql --port=3306 -P 3306",
        "the password is stored in the vault",
        "tokens look like ghp_ or sk-ant-",
        "PWD=/home/user1/project",
    ],
)
def test_hashes_ids_and_ordinary_code_pass(text):
    assert redact(text) == text
    assert redact.kind_in(text) is None


def test_redacting_twice_changes_nothing_more():
    for text, _ in made_up():
        assert redact(redact(text)) == redact(text)
        assert redact.kind_in(redact(text)) is None


def test_the_kind_is_named_and_the_text_around_it_stays():
    assert redact(f"use {TOKEN} now") == "use [redacted GitHub token] now"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <private>b</private> c", "a [private] c"),
        ("a <PRIVATE>b\nc</Private> d <private>e</private>", "a [private] d [private]"),
        ("a <private>never closed\nmore", "a [private]"),
        ("<private>a<private>b</private>c</private>d", "[private]d"),
        ("a </private> b", "a </private> b"),
    ],
)
def test_private_spans_are_dropped(text, left):
    assert drop_private(text) == left


@given(st.text(), st.text(min_size=6, alphabet="abc密 "), st.text())
def test_a_forgotten_string_is_known_again_from_its_trace(before, literal, after):
    assert literal not in literals.erase(
        before + literal + after, [literals.trace_of(literal, "salt")]
    )
