import sqlite3
from contextlib import closing
from unittest import mock

import pytest

from moorline import hosts
from moorline.recall.injected import handoff
from tests.support.transcripts import Claude, Codex, OpenCode

SCRIPT = "Classify this zanzibar ticket. Never use tools."


def marks(world):
    with world.open() as memory:
        return {one.id: one.scripted for one in memory.history.sessions(limit=50)}


def test_scripted_runs_are_marked_and_searchable_and_not_handed_off(world, session):
    session.user("Add partial refunds", entrypoint="cli").agent("Half done.").save()
    for _ in range(handoff.SESSIONS):
        Claude(world).user(SCRIPT, entrypoint="sdk-cli").agent("Billing.").save()
    Codex(world, source="exec").user(SCRIPT).agent("Billing.").save()
    assert world.run("sessions", "--limit", "40").stdout.count(", scripted") == handoff.SESSIONS + 1
    assert "zanzibar" in world.run("search", "zanzibar").stdout
    text = world.hook()
    assert "Add partial refunds" in text
    assert "zanzibar" not in text
    assert f"mem_search covers {handoff.SESSIONS + 2} sessions since 20" in text


def test_a_person_in_an_app_is_no_script(world):
    people = [
        Claude(world).user("Add refunds", entrypoint="sdk-ts", promptSource="sdk"),
        Claude(world).user("Add refunds", entrypoint="claude-desktop", promptSource="sdk"),
        Claude(world).user("Add refunds", entrypoint="cli").user(SCRIPT, entrypoint="sdk-cli"),
        Claude(world).user(SCRIPT, entrypoint="sdk-cli").user("Add refunds", entrypoint="cli"),
        Codex(world, source="vscode").user("Add refunds"),
        Codex(world, source="exec", originator="codex_sdk_ts").user("Add refunds"),
    ]
    assert {one.save().id: False for one in people} == marks(world)


def test_a_run_of_opencode_is_marked(world):
    person, run = OpenCode(world).user("Add refunds").save(), OpenCode(world).user(SCRIPT).save()
    rules = '[{"permission":"question","pattern":"*","action":"deny"}]'
    with closing(sqlite3.connect(run.path)) as database, database:
        database.execute("ALTER TABLE session ADD permission")
        database.execute("UPDATE session SET permission = ? WHERE id = ?", (rules, run.id))
    assert marks(world) == {person.id: False, run.id: True}


@pytest.mark.parametrize(
    ("entrypoint", "attended", "scripted"),
    [("sdk-cli", "0", True), ("", "0", True), ("sdk-ts", "0", False), ("cli", "1", False)],
)
def test_claude_codes_hook_knows_a_scripted_run(world, entrypoint, attended, scripted):
    told = {"CLAUDE_CODE_ENTRYPOINT": entrypoint, "CLAUDE_CODE_SESSION_ATTENDED": attended}
    with world.entered(), mock.patch.dict("os.environ", told):
        assert hosts.named("claude-code").request({"cwd": str(world.project)}).scripted is scripted


@pytest.mark.parametrize(("source", "scripted"), [("exec", True), ("cli", False)])
def test_codexs_hook_knows_a_scripted_run(world, source, scripted):
    payload = {"transcript_path": str(Codex(world, source=source).save().path)}
    with world.entered():
        assert hosts.named("codex").request(payload).scripted is scripted
