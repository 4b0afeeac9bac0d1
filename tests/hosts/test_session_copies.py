import time

import pytest

from tests.support.transcripts import Claude, Codex, Qwen

DAY = 86_400
RULE = "Add the cache. Always use Redis for caching in this project."


def listed(world, **wanted):
    with world.open() as memory:
        return list(memory.history.sessions(**wanted))


def imported(world, began):
    thread = Codex(world, mode="legacy")
    thread.add("event_msg", type="task_started", turn_id="external-import-turn-1", started_at=began)
    thread.add("event_msg", type="user_message", message=RULE)
    return (
        thread.agent("[external_agent_tool_call: Bash]\ncommand: ls\n[/external_agent_tool_call]")
        .agent("[external_agent_tool_result]\na.py\n[/external_agent_tool_result]")
        .agent("Redis it is.")
        .agent("<EXTERNAL SESSION IMPORTED>")
    )


@pytest.mark.parametrize("is_dated", [True, False])
def test_an_imported_session_is_a_copy_and_is_not_handed_off(world, is_dated):
    Claude(world, start=time.time() - DAY).user("Drop the cache server for SQLite").save()
    imported(world, int(time.time() - 9 * DAY) if is_dated else None).save()
    text = world.hook(host="codex")
    assert "The last session here (claude-code" in text
    assert "Redis" not in text
    assert {one.host: one.imported for one in listed(world)} == {
        "claude-code": False,
        "codex": True,
    }
    assert "imported copy" in world.run("sessions").stdout


def test_imported_turns_keep_their_own_time_and_speakers(world):
    began = int(time.time() - 9 * DAY)
    imported(world, began).save()
    assert [(one.speaker, one.kind, one.text, one.time) for one in world.events()] == [
        ("user", "message", RULE, began),
        ("agent", "call", "command: ls", began),
        ("tool", "result", "a.py", began),
        ("agent", "message", "Redis it is.", began),
    ]


def test_an_import_that_the_user_goes_on_with_is_their_session(world):
    thread = imported(world, int(time.time() - 9 * DAY)).save()
    assert listed(world)[0].imported
    thread.user("Now add an expiry to the cache").agent("Added.").save()
    assert not listed(world)[0].imported
    assert "Now add an expiry" in world.hook()


def test_imports_do_not_make_a_rule_recur(world):
    for days in (7, 8, 9):
        imported(world, int(time.time() - days * DAY)).user(f"Fix bug {days}").save()
    with world.open() as memory:
        assert not memory.brief.lines()
    for days in (4, 5, 6):
        Claude(world, start=time.time() - days * DAY).user(f"Fix bug {days}. {RULE}").save()
    with world.open() as memory:
        assert "Redis" in str(list(memory.brief.lines()))


def sent_to_the_background(world):
    first = Claude(world).user("Migrate the orders table").edit("db.py", "a", "b").agent("Begun.")
    copy = first.fork()
    marker = {"type": "continued-in", "sessionId": first.id, "continuedInSessionId": copy.id}
    first.records.append(marker | {"timestamp": first.records[-1]["timestamp"]})
    return first.save(), copy.agent("The migration is done.")


def test_a_session_sent_to_the_background_is_listed_once_and_linked(world):
    first, copy = sent_to_the_background(world)
    with world.open() as memory:
        assert memory.history.sync().skipped == 0
    assert [one.id for one in listed(world)] == [first.id]
    copy.save()
    assert [one.id for one in listed(world)] == [copy.id]
    assert "Other recent sessions" not in world.hook()
    assert f"continued in {copy.id}" in world.run("show", first.id).stdout


def test_a_session_that_goes_on_beside_its_copy_is_listed_again(world):
    first, copy = sent_to_the_background(world)
    copy.save()
    first.user("Meanwhile, rename the index").save()
    assert [one.id for one in listed(world)] == [first.id, copy.id]


@pytest.mark.parametrize("wording", ["Workflow launched in background. Task ID: w8k2", "Started."])
def test_a_workflow_is_in_the_ledger_until_it_ends(world, wording):
    session = Claude(world).user("Audit every endpoint")
    session.tool(
        "Workflow",
        {"script": "export const meta = {}"},
        f"{wording}\nSummary: Audit the API",
        toolUseResult={"status": "async_launched", "taskId": "w8k2"},
    )
    assert 'no end reported: workflow w8k2 "Audit the API"' in world.card(session)
    ended = "<task-id>w8k2</task-id>\n<status>completed</status>"
    session.compact().user(f"<task-notification>\n{ended}\n</task-notification>")
    assert "no end reported" not in world.card(session.agent("It is done."))


@pytest.mark.parametrize("build", [Claude, Codex, Qwen])
def test_two_files_of_one_name_are_two_sessions(world, build):
    sessions = [build(world).user(f"Fix the {thing}") for thing in ("cart", "till")]
    for folder, session in zip("ab", sessions, strict=True):
        world.write(f"{folder}/full.jsonl", session.bytes())
        with world.open() as memory:
            memory.history.sync([world.home / folder / "full.jsonl"])
    assert {one.id: one.title for one in listed(world)} == {
        sessions[0].id: "Fix the cart",
        sessions[1].id: "Fix the till",
    }


def test_a_renamed_subagents_file_does_not_replace_its_parent(world):
    parent = Claude(world).user("Fix the cart").save()
    world.write("full.jsonl", parent.subagent("a1").user("Read the tests").bytes())
    with world.open() as memory:
        memory.history.sync([world.home / "full.jsonl"])
    assert {(event.session, event.speaker) for event in world.events()} == {
        (parent.id, "user"),
        (f"{parent.id}/agent-a1", "agent"),
    }
