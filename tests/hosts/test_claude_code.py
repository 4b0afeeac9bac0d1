import json
import os
import re

import pytest

from tests.support.transcripts import Claude

REFUSED = (
    "The user doesn't want to proceed with this tool use. To tell you how "
    "to proceed, the user said:\n"
)


def test_what_the_host_writes_as_user_is_never_the_users_words(world, session):
    session.user("This session is being continued from a previous conversation.").user(
        "A skill's body", isMeta=True
    )
    session.user("<command-name>/clear</command-name><command-args></command-args>")
    session.user("<local-command-stdout>ok</local-command-stdout>").user(
        "[Request interrupted by user]"
    )
    session.user("<task-notification>done</task-notification>").user(
        "A notice", promptSource="system"
    )
    session.user("<bash-input>ls</bash-input>").user("<bash-stdout>a</bash-stdout>").user(
        "An old subagent's task", isSidechain=True
    )
    session.add(
        "attachment",
        attachment={
            "type": "queued_command",
            "prompt": "Agent done",
            "commandMode": "task-notification",
        },
    )
    session.run("cat notes", REFUSED + "push to main").run(
        "cat more", 'User has answered your questions: "Q"="push". You can'
    )
    session.add("api-request-blob", "a repeated prompt").user(
        "<system-reminder>x</system-reminder>Mine"
    ).save()
    assert world.texts() == ["Mine"]


def test_what_the_user_says_outside_a_prompt_is_the_users_words(world, session):
    session.add(
        "attachment",
        attachment={"type": "queued_command", "prompt": "Typed mid-turn", "commandMode": "prompt"},
    )
    session.tool("Bash", {"command": "git push"}, REFUSED + "No, never push", error=True)
    session.tool(
        "AskUserQuestion",
        {"questions": []},
        'User has answered your questions: "Which?"="Postgres". You can now go on.',
    )
    session.user(
        ""
        "<command-message>review</command-message><command-name>/review</command-name>"
        "<command-args>only "
        "the API</command-args>"
    )
    card = world.card(session)
    assert "failed" not in card
    assert re.search(r'agent: "Which\?"\n  h\d+ user[^:]*: "Postgres"', card)
    assert world.texts() == ["Typed mid-turn", "No, never push", "Postgres", "/review only the API"]


def test_thinking_images_and_moorlines_own_output_are_not_archived(world, session):
    session.add("assistant", [{"type": "thinking", "thinking": "private musing"}])
    session.user(
        [{"type": "image", "source": {"data": "AAAA"}}, {"type": "text", "text": "See this"}]
    )
    session.tool("mcp__plugin_moorline_moorline__mem_search", {"query": "q"}, "h1 an echo")
    session.run("cd shop && moorline search q", "h1 an echo").save()
    assert [event.text for event in world.events()] == ["See this"]


@pytest.mark.parametrize("synced_between", [False, True])
def test_a_rewound_turn_is_off_the_card_and_marked_in_search(world, session, synced_between):
    before = session.user("Build the importer").agent("Built.").leaf
    session.user("Delete the walrus table").agent("Deleted.").user("And the other one too").save()
    if synced_between:
        world.run("sync")
    session.leaf = before
    card = world.card(session.user("Keep every table as it is"))
    assert "walrus" not in card
    assert world.texts() == ["Build the importer", "Keep every table as it is"]
    assert world.hits("walrus")[0]["flags"] == ["rewound"]


def test_a_dangling_parent_a_progress_record_and_parallel_calls_rewind_nothing(world, session):
    session.user("First request").add("progress").user("Second request").user(
        "Third request", parentUuid="missing"
    )
    fork = session.run("a").records[-2]["uuid"]
    session.run("b").leaf = fork
    session.user("Fourth request").save()
    assert not any(event.rewound for event in world.events())


@pytest.mark.parametrize("start", [0, 3], ids=["/branch", "--fork-session"])
def test_a_fork_shares_its_parents_events_and_inherits_its_card(world, session, start):
    fork = (
        session.user("Never touch the schema")
        .agent("Noted.")
        .compact()
        .user("Add the importer")
        .save()
        .fork(start)
    )
    session.user("Only the parent does this").save()
    world.hook("fork", fork.id)
    card = world.card(fork.user("Only the fork does that"))
    assert "Never touch the schema" in card
    assert "Only the parent" not in card
    assert len(world.events()) == 7


def test_bad_lines_are_counted_and_a_half_written_one_waits(world, session):
    session.user("No time", timestamp=None).user(
        "Back in time", timestamp="2001-01-01T00:00:00Z"
    ).user("Lone \ud800 surrogate")
    session.add("hologram").user("Half written")
    *lines, last = session.bytes().splitlines(keepends=True)
    world.write(session.path, b"".join([lines[0], b"{broken\n", b"[1]\n", *lines[1:], last[:50]]))
    assert "3 records could not be read" in world.run("sync").stderr
    assert world.texts() == ["No time", "Back in time", "Lone ? surrogate"]
    with session.path.open("ab") as file:
        file.write(last[50:])
    assert world.texts()[3:] == ["Half written"]
    doctor = world.run("doctor").stdout
    assert (
        "3 records skipped: broken line (2), unknown record type hologram (1). "
        "Claude Code may be newer" in doctor
    )


def test_pointers_outlive_a_move_a_shorter_rewrite_and_deletion(world, session):
    session.user("The first").user("The second").user("The third").save()
    world.run("sync")
    moved = world.write(
        session.path.parent.with_name(session.path.parent.name + "-wt") / session.path.name,
        session.bytes(),
    )
    session.path.unlink()
    assert "The third" in world.hook("compact", session.id, transcript_path=str(session.path))
    del session.records[:2]
    world.write(moved, session.user("The fourth").bytes())
    assert world.texts() == ["The first", "The second", "The third", "The fourth"]
    moved.unlink()
    assert "The first" in world.run("read", "h1").stdout


def test_long_output_keeps_its_start_its_end_and_its_errors(world, session):
    lines = [f"line {number} of the build" for number in range(20_000)]
    lines[10_000] = "error: the one that matters"
    side = world.write(session.path.with_suffix("") / "tool-results/b1.txt", "\n".join(lines))
    session.run(
        "make", f"<persisted-output>\nFull output saved to: {side}\n\nPreview:\nline 0"
    ).run("small", "x " * 30_000).save()
    _, spilled, _, whole = [event.text for event in world.events()]
    assert len(spilled.encode()) <= 64 * 1024
    assert all(
        part in spilled
        for part in ("line 0 of", "line 19999 of", "the one that matters", "[moorline cut ")
    )
    assert whole == "x " * 30_000


@pytest.mark.posix
def test_only_the_hosts_own_history_is_read_on_a_hooks_word(world, session):
    outside = world.write("elsewhere/t.jsonl", session.user("Not history").bytes())
    assert "Not history" not in world.hook("compact", session.id, transcript_path=str(outside))
    assert "Not history" not in world.hook("compact", "../../../elsewhere/t")
    other = (
        Claude(world)
        .run(
            "cat",
            f"<persisted-output>\nFull output saved to: {outside.parent}/tool-results/t.jsonl\n",
        )
        .save()
    )
    session.path.symlink_to(outside)
    os.makedirs(other.path.with_suffix("") / "tool-results")
    (other.path.with_suffix("") / "tool-results/t.jsonl").symlink_to(outside)
    assert "Not history" not in world.hook("compact", session.id, transcript_path=str(session.path))
    assert "Not history" not in json.dumps([event.text for event in world.events()])
