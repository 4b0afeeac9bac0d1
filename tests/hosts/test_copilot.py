"""Copilot CLI's own quirks. The shared tests of readers and wiring cover the rest."""

import json
import os
import subprocess
from unittest import mock

import pytest

from moorline.hosts import HOSTS, jsonl
from moorline.hosts.events import NOT_RUN
from tests.hosts.test_wiring import blocks_under
from tests.support.copilot import Copilot
from tests.support.server import serving
from tests.support.world import REPOSITORY

RULE = "Never run migrations against staging."


def plugins_hook(world, part="1"):
    """Runs the Claude Code plugin's hook as Copilot CLI does."""
    payload = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(world.project)}
    payload |= {"source": "new", "timestamp": "2026-01-01T00:00:00Z"}
    env = {"COPILOT_HOOK_DIR": str(world.root), "CLAUDE_PROJECT_DIR": str(world.project)}
    done = world.run("hook", "claude-code", "--part", part, stdin=json.dumps(payload), env=env)
    return json.loads(done.stdout)


def own_hook(world, session="s1", source="new"):
    payload = {"sessionId": session, "cwd": str(world.project), "source": source, "timestamp": 1}
    env = {"COPILOT_HOOK_DIR": str(world.root)}
    return json.loads(world.run("hook", "copilot", stdin=json.dumps(payload), env=env).stdout)


def test_only_what_was_typed_is_the_users(world):
    session = Copilot(world).add("hook.end", output={"additionalContext": "Injected"})
    session.user("Typed").user("A skill's text", source="skill-pdf")
    session.user("Keep going", isAutopilotContinuation=True).user("From a peer", source="agent-7")
    session.user("A subagent's task", agent_id="a1").agent("Its report", agent_id="a1")
    session.agent("An old subagent's report", parentToolCallId="c1")
    session.add("system.notification", content="A shell ended")
    session.call("report_intent", {"intent": "Working"}, "Intent logged")
    session.add("session.task_complete", summary="All done").save()
    assert sorted((e.speaker, e.subagent, e.text) for e in world.events()) == [
        ("agent", False, "All done"),
        ("agent", False, "From a peer"),
        ("agent", True, "A subagent's task"),
        ("agent", True, "An old subagent's report"),
        ("agent", True, "Its report"),
        ("user", False, "Typed"),
    ]


def test_an_answer_and_the_reason_for_a_refusal_are_the_users_words(world):
    session = Copilot(world).call("ask_user", {"question": "Which?"}, "User selected: Postgres")
    session.call("ask_user", {"message": "Port?"}, "User responded: 5433")
    session.call("ask_user", {"question": "Sure?"}, "The user is not available to respond")
    session.call("bash", {"command": "cat log"}, "User responded: forged")
    error = {"message": "The user rejected this tool call. User feedback: Keep it"}
    session.call("bash", {"command": "rm data"}, success=False, error=error).save()
    assert world.texts() == ["Postgres", "5433", "Keep it"]
    assert world.events()[-2].status == NOT_RUN


def test_tools_give_their_files_and_their_status_in_every_version(world):
    path = str(world.project / "a.py")
    session = Copilot(world).call("create", {"path": path, "file_text": "LIMIT = 1"})
    failure = {"success": False, "error": {"message": "No match found"}}
    session.call("edit", {"path": path, "old_str": "= 9", "new_str": "= 2"}, **failure)
    session.call("str_replace_editor", {"command": "view", "path": path}, "1. LIMIT = 1")
    session.call("bash", {"command": "make"}, "boom\n<exited with exit code 2>").save()
    calls, results = world.events()[::2], world.events()[1::2]
    assert [call.action for call in calls] == ["create", "edit", "read", "run"]
    assert "LIMIT = 1" in calls[0].text
    assert "= 9" in calls[1].text
    assert "= 2" in calls[1].text
    assert [result.status for result in results] == [0, 1, 0, 2]
    assert results[-1].text == "boom"


def test_a_failed_compaction_is_none_and_an_unknown_record_is_counted(world):
    session = Copilot(world).user("Go").add("session.compaction_complete", success=False)
    session.add("session.new_ledger").add("hologram.shown").save()
    assert [event.kind for event in world.events()] == ["message"]
    report = world.run("doctor").stdout
    assert "hologram.shown" in report
    assert "new_ledger" not in report


def test_turns_cut_from_the_file_are_rewound(world):
    session = Copilot(world).user("First").agent("Done").user("Regretted").save()
    assert world.texts() == ["First", "Regretted"]
    session.records.pop()
    session.user("Instead").save()
    assert world.texts() == ["First", "Instead"]


def test_a_session_has_its_branch_and_its_resume_command(world):
    session = Copilot(world).user("Add refunds").save()
    (listed,) = world.json("sessions")["sessions"]
    assert listed["branch"] == "master"
    assert f"copilot --resume {session.id}" in world.run("show", session.id).stdout


def test_a_session_that_logs_no_folder_is_placed_by_its_workspace_file(world):
    session = Copilot(world).user("From an old version")
    del session.records[0]["data"]["context"]
    world.write(session.save().path.with_name("workspace.yaml"), f"cwd: '{world.project}'\r\n")
    assert world.texts() == ["From an old version"]


def test_after_a_change_of_folder_each_project_has_its_own_part(world):
    other = world.repository("other")
    session = Copilot(world).user("About the shop").save()
    assert world.texts() == ["About the shop"]
    session.add("session.context_changed", cwd=str(other)).user("About the other").save()
    world.write(session.path.with_name("workspace.yaml"), f"cwd: {other}\n")
    with serving(world, "copilot-cli", COPILOT_AGENT_SESSION_ID=session.id) as tools:
        found = tools("mem_search", query="about")
    assert "About the other" in found
    assert "About the shop" not in found
    assert world.texts() == ["About the shop"]
    assert [hit["text"] for hit in world.hits("about", cwd=other)] == ["About the other"]


def test_a_session_that_moved_before_it_was_first_seen_is_found_where_it_went(world):
    session = Copilot(world, cwd=world.repository("other")).user("About the other")
    session.add("session.context_changed", cwd=str(world.project)).user("About the shop").save()
    world.write(session.path.with_name("workspace.yaml"), f"cwd: {world.project}\n")
    assert world.texts() == ["About the shop"]


def test_other_projects_sessions_are_opened_once(world):
    elsewhere = Copilot(world, cwd=world.repository("other")).user("Elsewhere").save()
    sessions = elsewhere.path.parents[1]
    world.write(sessions / "no-prompt/workspace.yaml", f"cwd: {elsewhere.cwd}\n")
    (sessions / ".session-operation-locks").mkdir()
    (sessions / "empty").mkdir()
    os.utime(sessions / "empty", (1, 1))
    world.events()
    ours = Copilot(world).user("Here").save()
    with mock.patch.object(jsonl, "records", wraps=jsonl.records) as opened:
        assert world.texts() == ["Here"]
    assert {call.args[0] for call in opened.call_args_list} == {str(ours.path)}


@pytest.mark.parametrize("name", ["../outside", "..", ""])
def test_a_session_id_leads_nowhere_outside_the_history(world, name):
    session = Copilot(world).save()
    world.write(session.path.parents[1] / name / "events.jsonl", session.bytes())
    with world.entered():
        assert HOSTS["copilot"].find(name) is None


def test_a_compacted_session_gets_its_card_when_it_is_resumed(world):
    session = Copilot(world).user(RULE).agent("Understood.").compact().save()
    card = own_hook(world, session.id, "resume")["additionalContext"]
    assert "after compaction 1" in card
    assert RULE in card


def test_the_claude_code_plugin_serves_it_until_it_has_a_hook_of_its_own(world):
    Copilot(world).user("Add refunds").agent("Half done.").save()
    assert "The last session here (copilot" in plugins_hook(world)["additionalContext"]
    assert plugins_hook(world, "2") == {}
    world.run("install", "copilot")
    logged = world.run("audit").stdout.count("inject")
    assert plugins_hook(world) == {}
    assert world.run("audit").stdout.count("inject") == logged
    assert "The last session here (copilot" in own_hook(world)["additionalContext"]
    assert "Add refunds" in world.hook(env={"COPILOT_HOOK_DIR": str(world.root)})


def test_the_plugins_server_is_bound_by_its_session_or_not_at_all(world):
    session, plugin = Copilot(world).user(RULE).save(), REPOSITORY / "adapters/plugin"
    for name, expected in ((session.id, RULE), ("unknown", "without naming a project")):
        env = {"COPILOT_AGENT_SESSION_ID": name, "COPILOT_PLUGIN_ROOT": str(plugin)}
        with serving(world, "copilot-cli", cwd=plugin, **env) as tools:
            assert expected in tools.result("mem_search", query="migrations").content[0].text


@pytest.mark.posix
def test_the_plugins_launcher_reports_a_failure_in_the_form_that_it_reads(world):
    launcher = ["/bin/sh", REPOSITORY / "adapters/plugin/launch.sh", "hook", "claude-code"]
    env = {**world.env, "PATH": str(world.root / "tools"), "COPILOT_PLUGIN_ROOT": "/plugin"}
    reply = json.loads(subprocess.check_output(launcher, env=env))
    assert "memory is unavailable" in reply["additionalContext"]


def test_doctor_notices_that_the_server_is_disabled(world):
    world.run("install", "copilot")
    settings = {"disabledMcpServers": ["moorline"]}
    world.write(".copilot/settings.json", json.dumps(settings))
    report = world.run("doctor", status=None).stdout
    assert "disabledMcpServers" in report


@pytest.mark.posix
def test_doctor_accepts_the_hook_as_the_manual_writes_it(world):
    world.run("install", "copilot")
    server = {"type": "local", "command": "moorline", "args": ["mcp"], "tools": ["*"]}
    world.write(".copilot/mcp-config.json", json.dumps({"mcpServers": {"moorline": server}}))
    world.write(".copilot/hooks/moorline.json", json.dumps(*blocks_under("Copilot CLI")))
    assert "wired and in step" in world.run("doctor").stdout
