import json
import stat

import pytest

import moorline
from tests.support.server import serving
from tests.support.transcripts import Claude

UNAVAILABLE = "moorline memory is unavailable in this session, so tell the user."


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("\nhistroy = 'archive'", "line 2: histroy is not a key"),
        ("[model]\n# url\nuri = 'x'", "line 3: model.uri is not a key"),
        ("[model]\nurl = ''\n[embedding]\nurl = 3", "line 4: embedding.url must be a string"),
        ("model_url = 'x'", "line 1: model_url is not a key"),
        ("enabled = true\nexclude = [", "line 2"),
        ("enabled = 'no'", "must be true or false"),
        ("history = 'never'", "archive"),
        ("exclude = ['']", "none of them empty"),
        ("exclude = ['work']", "relative path"),
        ("secret_patterns = ['(']", "broken pattern"),
        ("[retention]\nhistory_days = -1", "out of range"),
    ],
)
def test_a_broken_policy_closes_the_gateway_and_names_the_line(world, policy, cause):
    world.run("note", "add", "Hidden", "x")
    world.policy(policy)
    reply = world.reply()
    assert cause in reply["systemMessage"]
    assert "\n" not in reply["systemMessage"]
    assert reply["hookSpecificOutput"]["additionalContext"] == UNAVAILABLE
    with pytest.raises(moorline.Refused, match=cause), world.open():
        pass


def test_a_broken_policy_closes_the_cli_and_a_running_server_too(world):
    with serving(world) as tools:
        tools("mem_stats")
        world.policy("nonsense = 1")
        assert tools.error("mem_stats") in world.run("stats", status=1).stderr
    assert "fail  gateway" in world.run("doctor", status=1).stdout


def test_a_policy_saved_on_windows_reads_the_same(world):
    world.policy('\ufeff# mine\r\ninstructions = "Prefer café."\r\n')
    assert "Prefer café.\n" in world.hook()


@pytest.mark.parametrize(
    "policy", ["enabled = false", 'exclude = ["~/sh*"]', 'exclude = ["~/"]', None]
)
def test_off_means_off_at_every_entry_point(world, session, policy):
    session.user("Confidential").save()
    world.policy(policy) if policy else world.run("project", "off")
    before = {path: path.read_bytes() for path in world.data.rglob("*") if path.is_file()}
    assert world.reply("compact", session.id) == {}
    assert "Memory is off" in world.run("note", "add", "a", "b", status=1).stderr
    with serving(world) as tools:
        assert "Memory is off" in tools.error("mem_context")
    with pytest.raises(moorline.Off), world.open():
        pass
    assert {path: path.read_bytes() for path in world.data.rglob("*") if path.is_file()} == before
    world.run("sync", "--all")
    assert world.files_holding("Confidential") == []


def test_an_excluded_subfolders_sessions_stay_out_until_the_policy_changes(world):
    Claude(world, cwd=world.write("shop/private/x", "").parent).user("Confidential").save()
    world.policy('exclude = ["*/private"]')
    assert world.texts() == []
    world.policy("")
    assert world.texts() == ["Confidential"]


def test_transient_history_gives_the_card_and_stores_none_of_it(world, session):
    world.policy('history = "transient"')
    assert "Confidential walrus" in world.card(session.user("Confidential walrus"))
    with serving(world) as tools:
        assert "Confidential walrus" in tools("mem_get_observation", id="h1")
    world.run("sync", status=1)
    assert world.files_holding("walrus") == []


@pytest.mark.posix  # on Windows the default folder is the real user's, whatever the variables
@pytest.mark.parametrize(
    "variables",
    [
        {"MOORLINE_HOME": "memory"},
        {"MOORLINE_HOME": ""},
        {"MOORLINE_HOME": "", "XDG_DATA_HOME": "data"},
    ],
)
def test_an_empty_or_relative_home_never_writes_into_the_working_tree(world, variables):
    reply = world.reply(env=variables)
    assert [path.name for path in world.project.iterdir()] == [".git"]
    assert ("relative path" in reply.get("systemMessage", "")) != (
        world.home / ".local/share/moorline"
    ).exists()


@pytest.mark.posix
def test_folders_and_files_are_private(world, session):
    world.card(session.user("Hello"))
    world.run("view")
    assert {
        (path.is_dir(), stat.S_IMODE(path.stat().st_mode))
        for path in [world.data, *world.data.rglob("*")]
    } == {
        (True, 0o700),
        (False, 0o600),
    }


def test_a_new_pattern_hides_stored_text_and_erases_it_once_confirmed(world, session):
    session.user("The badge is ACME-271828").save()
    world.run("note", "add", "Badge", "It is ACME-271828.")
    world.run("sync")
    world.policy("secret_patterns = ['ACME-\\d+']")
    assert "271828" not in world.card(session)
    assert world.at_terminal("redact")[0] == 0
    assert world.files_holding("271828") == []
    assert len(world.hits("badge")) == 2
    assert "policy pattern" in world.run("note", "add", "Again", "ACME-1", status=1).stderr


@pytest.mark.parametrize(
    "command",
    [("forget", "note", "n1"), ("project", "grant", "api"), ("project", "link", "api"), ("trust",)],
)
def test_the_users_own_commands_confirm_on_a_terminal(world, command):
    world.run("note", "add", "A", "b")
    world.run("stats", cwd=world.repository("api"))
    assert "Refused (user only)" in world.run(*command, stdin="y\n", status=1).stderr
    assert world.at_terminal(*command, typed="n\n")[0] == 1
    assert world.at_terminal(*command)[0] == 0


def test_the_python_api_cannot_forget_without_the_user_either(world, monkeypatch):
    monkeypatch.setattr("os.isatty", lambda descriptor: False)
    with world.open() as memory, pytest.raises(moorline.Refused, match="user only"):
        memory.forget.note(memory.notes.save("A", "b").pointer)


def test_writes_injections_reads_and_refusals_are_logged_without_bodies(world):
    world.run("note", "add", "Walrus title", "Walrus body")
    world.hook()
    world.run("read", "n1")
    world.run("search", "walrus")
    world.run("note", "add", "Walrus", "x" * 20_000, status=1)
    entries = world.json("audit")["entries"]
    assert [(entry["action"], entry["port"]) for entry in entries] == [
        ("saved", "cli"),
        ("inject", "hook"),
        ("read", "cli"),
        ("search", "cli"),
        ("refused", "cli"),
    ]
    assert "walrus" not in json.dumps(entries).lower()


def test_the_audit_log_is_rotated_by_size(world, monkeypatch):
    monkeypatch.setattr("moorline.gateway.audit._ROTATE_BYTES", 300)
    with world.open() as memory:
        for number in range(40):
            memory.notes.save("A", str(number))
        assert memory.history.audit(limit=1)[0]["pointer"] == "n40"
    assert len(list(world.store.glob("audit*"))) == 6
