"""On a terminal, tables, lists and code keep their shape, and stored text stays text."""

import re

import pytest

from moorline.ports.cli import markdown
from moorline.text import layout

PLAIN = {"NO_COLOR": "1", "COLUMNS": "80", "PAGER": "cat"}
TABLE = "| Cache | Hits |\n| --- | --- |\n| walrus | 90 |\n| a seal | 12 |"
REPORT = f"**Walrus** wins:\n\n{TABLE}\n\n- one\n- two\n\n```python\nif a:\n    b()\n```"


def shown(world, *arguments, env=PLAIN):
    status, text = world.at_terminal(*arguments, typed="", env=env)
    assert status == 0
    return text.replace("\r\n", "\n")


@pytest.mark.parametrize("command", [("search", "walrus"), ("show", "last")])
def test_tables_lists_and_code_keep_their_shape(world, session, command):
    session.user("Compare them").agent(REPORT).save()
    text = shown(world, *command)
    assert re.search(r"\n +walrus +90\n +a seal +12\n", text)
    assert re.search(r"\n +• one\n +• two\n", text)
    assert "\n      if a:\n          b()\n" in text
    assert [mark for mark in ("**", "```", "|") if mark in text] == []


def test_a_tools_output_and_a_note_keep_their_lines(world, session):
    session.user("Look").run("cat a.py", "def walrus():\n    return **a**").save()
    world.run("note", "add", "Caches", TABLE)
    text = shown(world, "search", "walrus")
    assert "\n    def walrus():\n        return **a**\n" in text
    assert re.search(r"\n +walrus +90\n", text)


def test_a_hosts_own_memory_keeps_its_lines(world, session):
    session.user("Look").save()
    world.write(session.path.parent / "memory/caches.md", TABLE)
    assert re.search(r"\n +walrus +90\n", shown(world, "search", "walrus"))


@pytest.mark.parametrize("command", [("search", "walrus"), ("show", "last")])
def test_stored_text_cannot_send_codes_markup_or_links(world, session, command):
    inert = ["[blink]a[/blink]", "[b](https://a.example)", "&#x202e;", "<i>c</i>", ":smile:"]
    session.user("Go").agent(f"walrus \x1b[5m \x1b]8;;x\x07 {' '.join(inert)}").save()
    text = shown(world, *command, env={"COLUMNS": "120", "PAGER": "cat"})
    assert [words for words in inert if words not in text] == []
    assert set(re.findall(r"\x1b(.\d*)", text)) <= {"[0", "[31", "[32", "[33", "[36"}


@pytest.mark.parametrize(
    "text", ["__init__.py", "a*b*c", r"C:\_temp\*", "one\ntwo", "List<int>", "&#x202e;", "[a](b)"]
)
def test_what_only_looks_like_markup_stays_as_typed(text):
    assert "\n".join(line.plain for line in markdown.laid_out(text, 60)) == text


@pytest.mark.parametrize("text", ["| a |\n| - |\n| b | lost |", "2. this\n5. that"])
def test_a_layout_that_would_lose_a_word_or_a_number_is_given_up(text):
    assert markdown.laid_out(text, 60) is None


@pytest.mark.parametrize(
    ("excerpt", "lines"),
    [
        ("… a seal | 12 …", "…\n\n| Cache | Hits |\n| --- | --- |\n| a seal | 12 |\n\n…"),
        ("… b()", "…\n\n```\n    b()\n```"),
        ("Walrus wins: … one - two …", "**Walrus** wins: …\n\n- one\n- two …"),
        ("words from elsewhere", "words from elsewhere"),
    ],
)
def test_a_part_gets_its_tables_head_or_its_fences_and_marks_each_cut(excerpt, lines):
    assert layout.restored(excerpt, REPORT, is_markdown=True) == lines
