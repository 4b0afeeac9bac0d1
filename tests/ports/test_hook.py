import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from moorline.operations import catch_up


@pytest.fixture
def noted(world):
    world.run("note", "add", "Use tabs", "In Makefiles.")
    return world


@pytest.mark.parametrize(
    "source", ["startup", "resume", "clear", "fork", "compact", "teleport", None]
)
def test_every_source_gets_memory(noted, source):
    assert "Use tabs" in noted.hook(source)


@pytest.mark.parametrize("path", [None, "", "/no/such/file.jsonl", 7, "a\0b"])
def test_a_transcript_is_found_without_its_path(world, session, path):
    assert "Keep it simple" in world.hook(
        "compact", session.user("Keep it simple").save().id, transcript_path=path
    )


def test_empty_standard_input_binds_by_the_working_directory(noted):
    assert "Use tabs" in noted.run("hook", "claude-code").stdout


def test_a_host_that_never_closes_standard_input_is_not_waited_for(noted):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [noted.program, "hook", "codex"], cwd=noted.project, env=noted.env, **pipes
    ) as process:
        assert b"Use tabs" in process.stdout.read()


@pytest.mark.parametrize(
    ("host", "stdin"),
    [
        ("claude-code", "{"),
        ("claude-code", "[]"),
        ("codex", b"\xff"),
        ("nobody", "{}"),
        ("gemini", "{}"),
        ("codex", '{"cwd": "/gone"}'),
    ],
)
def test_a_bad_call_exits_0_with_one_line_and_no_memory(noted, host, stdin):
    reply = json.loads(noted.run("hook", host, stdin=stdin).stdout)
    assert reply["systemMessage"].startswith("moorline: ")
    assert (
        reply["hookSpecificOutput"]["additionalContext"]
        == "moorline memory is unavailable in this session, so tell the user."
    )


def test_only_session_start_is_answered(noted):
    assert (
        "Refused (two ports)"
        in noted.reply(hook_event_name="UserPromptSubmit", prompt="walrus")["systemMessage"]
    )
    assert noted.files_holding("walrus") == []


def test_locked_stores_still_give_the_notes_and_nothing_is_called_latest(noted, session):
    noted.card(session.user("The first request"))
    paths = [noted.store / "history.db", noted.store / "notes.db", noted.data / "registry.db"]
    holders = [sqlite3.connect(path, isolation_level=None) for path in paths]
    for holder in holders:
        holder.execute("BEGIN IMMEDIATE")
    card = noted.card(session.user("The second request"))
    for holder in holders:
        holder.close()
    assert all(part in card for part in ("Use tabs", "The first request", "History is incomplete"))
    assert "latest" not in card
    assert 'latest: "The second request"' in noted.card(session)


def test_a_read_past_its_deadline_says_so_and_the_next_goes_on(world, session, monkeypatch):
    session.user("A walrus").save()
    with world.open() as memory:
        with monkeypatch.context() as patch:
            patch.setattr(catch_up, "CATCH_UP_SECONDS", -1)
            early = memory.recall.search("walrus")
        later = memory.recall.search("walrus")
    assert early == [] and "still unread" in early.gap
    assert (len(later), later.gap) == (1, "")


@pytest.mark.parametrize(
    "locale",
    [
        {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"},
        {"PYTHONIOENCODING": "cp1252"},
    ],
)
def test_text_is_utf_8_in_any_locale(world, session, locale):
    session.user("请运行 café 脚本").save()
    assert "请运行 café 脚本" in world.card(session, env=locale)
    assert "请运行 café" in world.run("search", "运行", env=locale).stdout
    assert "请运行 café" in world.run("search", "-", stdin="运行\n", env=locale).stdout


def test_eight_hooks_and_writers_at_once_on_a_new_store(world, session):
    session.user("Archived once").save()
    jobs = [lambda: world.hook("compact", session.id)] * 4 + [
        lambda n=n: world.run("note", "add", "T", n).stdout for n in range(4)
    ]
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda job: job(), jobs))
    assert all("Archived once" in card for card in outputs[:4])
    assert sorted(outputs[4:]) == [f"Saved n{number}.\n" for number in range(1, 5)]
    assert len(world.events()) == len(world.json("project", "list")["projects"]) == 1


def test_the_hook_imports_nothing_heavy_starts_no_program_and_opens_no_socket(world, session):
    watcher = """
import os, sys
seen = []
os._exit = lambda status: None
banned = ("subprocess", "socket", "os.exec", "os.system", "os.posix_spawn")
sys.addaudithook(lambda event, _: event.startswith(banned) and seen.append(event))
sys.argv = ["moorline", "hook", "claude-code"]
from moorline.ports.main import main
main()
print(seen, sorted({"mcp", "click", "yaml", "jinja2", "numpy"} & set(sys.modules)))
"""
    payload = json.dumps(
        {"source": "compact", "session_id": session.user("Hello there, agent").save().id}
    )
    done = subprocess.run(
        [sys.executable, "-c", watcher],
        input=payload,
        cwd=world.project,
        env=world.env,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Hello there" in done.stdout
    assert done.stdout.endswith("[] []\n")


def test_a_startup_with_nothing_new_does_not_compile_the_redactor(world, session):
    session.user("Add refunds").agent("Refunds are half done.").save()
    for number in range(8):
        world.run("note", "add", f"Note {number}", "Something to keep.")
    world.run("sync")
    traced = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = world.run("hook", "claude-code", stdin='{"source": "startup"}', env=traced)
    assert "half done" in done.stdout
    assert "moorline.recall.injected.handoff" in done.stderr
    assert "moorline.text.secrets.scan" not in done.stderr
