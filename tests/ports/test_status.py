"""`moorline` with no command, and the hosts that have stopped calling."""

import json
import os
import subprocess
import time

import pytest

import moorline
from tests.support.transcripts import Claude
from tests.support.world import REPOSITORY

PLUGIN = "moorline@moorline"
CODEX = f'[marketplaces.moorline]\nsource = "x"\n[plugins."{PLUGIN}"]\n'


def wire_claude(world, **settings):
    world.write(".claude/plugins/known_marketplaces.json", '{"moorline": {}}')
    world.write(f".claude/plugins/cache/moorline/moorline/{moorline.__version__}/launch.sh", "")
    document = {"enabledPlugins": {PLUGIN: True}, **settings}
    world.write(".claude/settings.json", json.dumps(document))


def waiting(world, **options):
    return {task["kind"]: task["detail"] for task in world.json(**options)["waiting"]}


def written_later(session):
    later = time.time() + 5
    os.utime(session.user("Hello").save().path, (later, later))


def test_with_nothing_stored_it_points_to_the_help_and_registers_no_project(world):
    for folder in (world.project, world.home):
        shown = world.run(cwd=folder).stdout
        assert f"Nothing is stored for {folder} yet." in shown
        assert "moorline --help" in shown
    assert not (world.data / "registry.db").exists()


def test_it_counts_the_weeks_deliveries_and_lookups_and_logs_no_query(world, session):
    world.card(session.user("Use tabs in Makefiles.").compact())
    world.hook(session="second")
    with world.open() as memory:
        memory.recall.search("quokka")
        memory.recall.context()
    log = world.store / "audit.log"
    old = {"time": "2020-01-01T00:00:00Z", "action": "search", "actor": "agent"}
    log.write_text(f"{json.dumps(old)}\n{log.read_text()}")
    world.run("read", "h1", env={"CLAUDECODE": "1"})
    shown = world.run().stdout
    assert "1 session and 0 notes" in shown
    assert "Claude Code was last given memory on" in shown
    assert "Gave memory to 2 sessions, 1 of them after a compaction" in shown
    assert "Answered 2 look-ups, 1 for agents." in shown
    assert world.files_holding("quokka") == []


def test_stale_notes_and_a_dream_await_the_user(world):
    with world.open() as memory:
        memory.notes.save("Freeze", "No deploys.", expires="2020-01-01")
        for title in ("Refunds", "On refunds"):
            memory.notes.save(title, "Refunds are ledger rows and never negative orders.")
        assert "dream" not in waiting(world)
        memory.dreams.draft()
    tasks = waiting(world)
    assert "1 note may be stale" in tasks["stale"]
    assert "moorline dream show" in tasks["dream"]


def test_a_line_of_the_brief_that_the_user_had_to_repeat_awaits_them(world):
    rule = "Never run migrations against staging."
    for days_ago in (3, 2):
        Claude(world, start=time.time() - days_ago * 86_400).user(rule).agent("Noted.").save()
    assert rule in world.hook()
    assert "repeated" not in waiting(world)
    Claude(world, start=time.time() + 60).user(rule).agent("Noted.").save()
    assert "You had to repeat 1 line" in waiting(world)["repeated"]


def test_where_memory_is_off_it_says_so_and_counts_nothing(scripted):
    scripted.run("note", "add", "Ship on Friday")
    scripted.run("project", "off")
    project = scripted.json()["project"]
    assert (project["state"], project["notes"]) == ("off", 0)
    assert "moorline project on" in project["reason"]


def test_settings_that_cannot_be_read_are_not_called_unwired(world):
    world.write(".claude/settings.json", "{,}")
    shown = world.run().stdout
    assert "settings.json is not valid JSON" in shown
    assert "not wired" not in shown


def test_an_agent_cannot_see_another_project(world):
    other = world.repository("other")
    assert "Refused (binding)" in world.run("-C", other, env={"CLAUDECODE": "1"}, status=1).stderr


@pytest.mark.parametrize(
    ("pinned", "said"),
    [
        ({"version": "0.0.7"}, f"it was 0.0.7 and is now {moorline.__version__}"),
        ({}, f"did not record its version, and is now {moorline.__version__}"),
    ],
)
def test_an_upgrade_is_named_by_both_versions_and_what_changed(world, pinned, said):
    world.hook()
    (record,) = world.data.glob("trust/*.json")
    pin = json.loads(record.read_text())
    assert pin.pop("version") == moorline.__version__
    pin["sha256"] |= {"__init__.py": "0", "policy.md": "0"}
    record.write_text(json.dumps(pin | pinned))
    for text in (world.reply()["systemMessage"], waiting(world)["upgrade"]):
        assert f"{said}, with changes in 2 files (policy.md, __init__.py)" in text


@pytest.mark.posix
def test_the_launcher_names_both_versions_without_running_what_changed(world):
    world.hook()
    program = world.write("tool/bin/moorline", f"#!/bin/sh\necho >{world.home}/ran\n")
    program.chmod(0o755)
    world.write("tool/lib/python3.12/site-packages/moorline-9.1.dist-info/METADATA", "")
    world.write(world.data / "trust/executable", f"0  {program}\n")
    command = ["sh", REPOSITORY / "adapters/plugin/launch.sh", "hook", "codex"]
    reply = json.loads(subprocess.check_output(command, env=world.env))
    assert f"it was {moorline.__version__} and is now 9.1" in reply["systemMessage"]
    assert not (world.home / "ran").exists()


def test_a_host_with_sessions_newer_than_its_last_delivery_is_noticed(world):
    wire_claude(world)
    served, off = Claude(world), Claude(world)
    world.hook(session=served.id)
    world.reply(session=off.id, env={"MOORLINE_OFF": "1"})
    world.policy('exclude = ["~/private"]')
    for session in (served, off, Claude(world, cwd=world.repository("private"))):
        written_later(session)
    assert waiting(world) == {}

    written_later(Claude(world, cwd=world.repository("other")))
    said = "1 session got no memory since the last delivery"
    assert said in waiting(world)["host"]
    assert said in world.run("doctor").stdout
    assert said in world.run("install", "claude-code", "--dry-run").stderr
    assert waiting(world, env={"CLAUDECODE": "1"}) == {}


@pytest.mark.parametrize(
    ("host", "path", "content", "remedy"),
    [
        ("claude-code", ".claude/settings.json", {"enabledPlugins": {PLUGIN: False}}, "enable"),
        (
            "claude-code",
            "shop/.claude/settings.local.json",
            {"enabledPlugins": {PLUGIN: False}},
            "--scope local",
        ),
        ("claude-code", "shop/.claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("codex", ".codex/config.toml", f"{CODEX}enabled = false", "enabled = true"),
        ("codex", ".codex/config.toml", f"{CODEX}[features]\nhooks = false", "enable hooks"),
        (
            "codex",
            ".codex/config.toml",
            f'{CODEX}[hooks.state."{PLUGIN}:a"]\nenabled = false',
            "/hooks",
        ),
        (
            "gemini",
            ".gemini/mcp-server-enablement.json",
            {"moorline": {"enabled": False}},
            "mcp enable",
        ),
        ("qwen", "shop/.qwen/settings.json", {"mcp": {"excluded": ["moorline"]}}, "mcp.excluded"),
        (
            "opencode",
            ".config/opencode/opencode.json",
            {"mcp": {"moorline": {"enabled": False}}},
            "`enabled`",
        ),
        (
            "cursor",
            ".cursor/mcp.json",
            {"mcpServers": {"moorline": {"disabled": True}}},
            "`disabled`",
        ),
    ],
)
def test_doctor_and_install_notice_what_is_disabled(world, host, path, content, remedy):
    wire_claude(world)
    if host in ("gemini", "qwen"):
        world.run("install", host)
    world.write(path, content if isinstance(content, str) else json.dumps(content))
    findings = [one for one in world.json("doctor")["findings"] if one["subject"] == host]
    assert {one["status"] for one in findings} == {"warn"}
    assert any("disabled" in one["detail"] and remedy in one["detail"] for one in findings)
    done = world.run("install", host, "--dry-run")
    assert remedy in done.stderr
    assert "nothing to change" not in done.stdout
