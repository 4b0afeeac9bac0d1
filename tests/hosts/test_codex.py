import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from tests.support.server import serving
from tests.support.transcripts import Codex, legacy_codex


def calls(world):
    return [
        (event.text, event.status) for event in world.events() if event.kind in ("call", "result")
    ]


def test_role_user_does_not_mean_that_the_user_wrote_it(world):
    Codex(world).message("user", "<environment_context>…").message("user", "AGENTS.md").user(
        "# Context from my IDE:\ntabs\n## My request for Codex:\nMine"
    ).save()
    assert world.texts() == ["Mine"]


def test_code_mode_gives_each_command_once_even_one_that_left_no_item(world):
    Codex(world).script("ls", "a").script("touch /x", "denied", 1, leaves_item=False).save()
    assert calls(world) == [("ls", None), ("a", 0), ("touch /x", None), ("denied", 1)]


def test_a_rejected_patch_is_a_failure_and_not_an_edit(world):
    patch = "*** Begin Patch\n*** Update File: nope.py\n-a\n+b\n*** End Patch"
    card = world.card(
        Codex(world)
        .user("Patch it")
        .call("apply_patch", patch, "apply_patch verification failed: no file")
        .compact()
    )
    assert calls(world)[1][1] == 1
    assert "edited" not in card


def test_a_long_command_gets_its_status_from_the_poll_that_sees_it_end(world):
    thread = legacy_codex(world).call(
        "exec_command", {"cmd": "make test"}, "Process running with session ID 7\nOutput:\n"
    )
    thread.call(
        "write_stdin",
        {"session_id": 7, "chars": ""},
        "Process exited with code 2\nOutput:\nerror: late",
    )
    assert '"make test", exit 2, which printed "error: late"' in world.card(thread.compact())


def test_the_card_skips_the_messages_that_codex_kept(world):
    thread = (
        Codex(world)
        .user("Dropped long ago by Codex")
        .user("Still in the window")
        .compact(kept=["Still in the window"])
    )
    card = world.card(thread)
    assert "Dropped long ago" in card
    assert "Still in the window" not in card
    assert len(world.texts()) == 2


def test_the_history_and_not_the_source_decides_whether_a_card_is_due(world):
    thread = Codex(world).user("Never touch the schema").compact().save()
    card = world.hook("resume", thread.id, host="codex")
    assert "after compaction 1" in card
    assert "Never touch the schema" in card
    thread.message("developer", card).save()
    assert world.reply("compact", thread.id, host="codex") == {}
    assert "after compaction" not in world.hook("resume", thread.id, host="codex")


@pytest.mark.parametrize("synced_between", [False, True])
def test_forks_and_reverts_follow_their_history_base(world, synced_between):
    thread = Codex(world).user("Turn number ONE")
    cut = thread.ordinal
    thread.user("Turn number FOUR").save()
    if synced_between:
        world.run("sync")
    fork = thread.branch(cut, revert=False).user("Only in the fork").compact().save()
    reverted = thread.branch(cut, revert=True).user("After the revert").compact().save()
    for transcript, own in ((fork, "Only in the fork"), (reverted, "After the revert")):
        card = world.card(transcript)
        assert "Turn number ONE" in card
        assert own in card
        assert "FOUR" not in card
    assert sorted(world.texts()) == ["After the revert", "Only in the fork", "Turn number ONE"]
    assert world.hits("four")[0]["flags"] == ["rewound"]


def test_a_legacy_fork_is_archived_once_and_a_rollback_is_marked(world):
    parent = legacy_codex(world).user("yes").run("ls", "a").user("yes").save()
    fork = legacy_codex(world)
    fork.records += parent.records
    fork.user("yes").user("A mistake").add(
        "event_msg", type="thread_rolled_back", num_turns=1
    ).save()
    assert world.texts() == ["yes", "yes", "yes"]
    assert len(calls(world)) == 2


def test_a_subagents_task_and_inherited_history_are_not_the_users_words(world):
    parent = Codex(world).user("The real request").save()
    source = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    Codex(world, source=source, subagent_history_start_ordinal=4).user("The real request").user(
        "Review it"
    ).agent("wombat").save()
    assert world.texts() == ["The real request"]
    assert world.hits("wombat")[0]["flags"] == ["subagent"]
    assert len(world.json("sessions")["sessions"]) == 1


def test_an_archived_and_compressed_rollout_is_read_on_from_where_it_was(world):
    thread = Codex(world).user("Before").save()
    world.run("sync")
    thread.path.unlink()
    packed = zstandard.compress(
        thread.user("After").script("x", "no", 1, leaves_item=False).bytes()
    )
    world.write(f".codex/archived_sessions/{thread.path.name}.zst", packed)
    assert world.texts() == ["Before", "After"]
    assert calls(world) == [("x", None), ("no", 1)]


@pytest.mark.parametrize("synced_before", [False, True])
def test_a_thread_whose_rollout_is_gone_is_read_from_the_databases(world, synced_before):
    thread = (
        Codex(world)
        .item("UserMessage", id="u", content=[{"text": "Still here"}])
        .ran("c", "ls -l", "a", 0)
        .save()
    )
    if synced_before:
        world.run("sync")
    thread.path.unlink()
    items = [
        {"type": "userMessage", "id": "u", "content": [{"type": "text", "text": "Still here"}]},
        {
            "type": "commandExecution",
            "id": "c",
            "command": "/bin/bash -lc 'ls -l'",
            "aggregatedOutput": "a",
            "exitCode": 0,
        },
    ]
    with closing(sqlite3.connect(world.home / ".codex/state_5.sqlite")) as state, state:
        state.execute("CREATE TABLE threads (id, cwd, rollout_path, updated_at, source)")
        state.execute(
            "INSERT INTO threads VALUES (?, ?, ?, 1, 'cli')",
            (thread.id, thread.cwd, str(thread.path)),
        )
    with (
        closing(sqlite3.connect(world.home / ".codex/thread_history_1.sqlite")) as history,
        history,
    ):
        history.execute(
            "CREATE TABLE thread_items (thread_id, rollout_ordinal, created_at_ms, item_json)"
        )
        history.executemany(
            "INSERT INTO thread_items VALUES (?, ?, 1e12, ?)",
            [(thread.id, n, json.dumps(item)) for n, item in enumerate(items)],
        )
    assert [event.text for event in world.events()] == ["Still here", "ls -l", "a"]


@pytest.mark.posix
def test_a_server_in_the_plugins_folder_binds_each_call_from_its_meta(world):
    other = world.repository("café api")
    here, there = (
        Codex(world).user("Work in the shop").compact().save(),
        Codex(world, cwd=other).save(),
    )
    plugin = world.write(".codex/plugins/cache/moorline/launch.sh", "").parent

    def meta(thread, folder=None):
        return {
            "threadId": thread.id,
            **({"codex/sandbox-state-meta": {"sandboxCwd": folder.as_uri()}} if folder else {}),
        }

    with serving(world, "codex-mcp-client", cwd=plugin) as tools:
        assert "Work in the shop" in tools("mem_context", meta=meta(here))
        assert "Project café-api" in tools("mem_stats", meta=meta(there, other))
        assert "This session began in" in tools.error("mem_stats", meta=meta(here, other))
        assert "Refused (binding)" in tools.error("mem_stats")
