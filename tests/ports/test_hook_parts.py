"""The card's two parts: which hook gives what."""

import json
import os
import subprocess
from unittest import mock

import pytest

from moorline import platforms
from moorline.hosts import HOSTS
from moorline.operations.hook import continuation, late_summary
from moorline.operations.hook.injection import Part, inject
from moorline.ports.mcp.calls import Tools
from tests.support.transcripts import Claude, Codex
from tests.support.world import REPOSITORY

HOST_PROCESS = 4242
FINDING = "The replica applies rows out of order, so a trigger cannot keep the totals right."
OPENING = "moorline memory for shop, after compaction 1"


def payload_of(world, transcript, source, **more):
    return {"source": source, "session_id": transcript.id, "cwd": str(world.project), **more}


def given(world, transcript, part, source="compact", process="", **more):
    host = HOSTS[transcript.save().host]
    with world.entered():
        os.environ["CLAUDE_PID"] = process
        return inject(host, host.request(payload_of(world, transcript, source, **more)), part)[0]


def context(world, **env):
    with world.entered(), mock.patch.object(platforms, "host_process", lambda: HOST_PROCESS):
        os.environ.update(CLAUDE_PROJECT_DIR=str(world.project), **env)
        text, failed = Tools().call("mem_context", {}, "claude-code", {})
    assert not failed, text
    return text


def discussed(transcript):
    transcript.user("Why not a trigger?").agent(FINDING)
    # A short reply would bring the finding along, as what it answers.
    transcript.user("On another matter, please list every one of the tables that a refund touches.")
    transcript.agent("Orders and payments.")
    return transcript.user("Write the migration for the second one.").agent("Ready.")


def long_thread(world):
    thread = Codex(world)
    for turn in range(8):
        rows = [f"Depot {turn}-{row} loses parcel {turn * 977 + row}." for row in range(60)]
        thread.user(f"Check region {turn}.").agent(" ".join(rows))
    return thread.compact()


@pytest.mark.parametrize(("summary", "repeated"), [(FINDING, False), ("Work goes on.", True)])
def test_the_second_part_gives_what_the_summary_lacks(world, session, summary, repeated):
    assert given(world, discussed(session), Part.FIRST).startswith(f"{OPENING}, part 1 of 2")
    assert (FINDING in given(world, session.compact(summary), Part.SECOND)) == repeated


def test_the_second_part_answers_without_a_summary_that_never_comes(world, session, monkeypatch):
    monkeypatch.setattr(late_summary, "SUMMARY_WAIT_SECONDS", 0.05)
    second = given(world, discussed(session), Part.SECOND)
    assert second.startswith(f"{OPENING}, part 2 of 2")
    assert FINDING in second


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "fork"])
def test_the_second_part_is_silent_when_no_card_is_due(world, session, source):
    for transcript in (discussed(session), discussed(Codex(world))):
        assert "moorline memory for shop" in given(world, transcript, Part.FIRST, source)
        assert given(world, transcript, Part.SECOND, source) == ""


def test_a_subagent_gets_one_whole_card_from_the_first_hook(world, session):
    session.user("The parent's request").subagent("a1").user("Audit the walrus exports").save()
    card = given(world, session, Part.FIRST, agent_id="a1")
    assert ("walrus exports" in card, "part 1 of 2" in card) == (True, False)
    assert given(world, session, Part.SECOND, agent_id="a1") == ""


@pytest.mark.parametrize(
    ("logged", "due"),
    [
        ([], [True, True]),
        ([", part 1 of 2"], [False, True]),
        ([", part 2 of 2"], [True, False]),
        ([", part 2 of 2", ", part 1 of 2"], [False, False]),
        ([". A whole card."], [False, False]),
    ],
)
@pytest.mark.parametrize("source", ["compact", "resume"])
def test_codex_gets_each_part_once(world, logged, due, source):
    thread = long_thread(world)
    for ending in logged:
        thread.message("developer", OPENING + ending)
    texts = [given(world, thread, part, source) for part in (Part.FIRST, Part.SECOND)]
    assert [OPENING in text for text in texts] == due


def test_a_second_part_that_had_nothing_to_add_is_not_owed_later(world):
    thread = (
        long_thread(world).message("developer", f"{OPENING}, part 1 of 2").agent("Carrying on.")
    )
    assert given(world, thread, Part.SECOND, "resume") == ""


def test_the_policy_caps_the_card_and_can_drop_the_compact_instructions(world):
    thread = long_thread(world)
    assert "## Compact Instructions" in given(world, thread, Part.FIRST)
    world.policy("card_bytes = 4000\ncompact_instructions = false")
    card = given(world, thread, Part.FIRST) + given(world, thread, Part.SECOND)
    assert 2_000 < len(card.encode()) <= 4_000
    assert "Compact Instructions" not in card


@pytest.mark.parametrize("card_bytes", [2_499, 16_385])
def test_a_failure_is_reported_by_the_first_part_only(world, card_bytes):
    world.policy(f"card_bytes = {card_bytes}")
    assert "card_bytes must be from 2,500" in world.run("hook", "codex", "--part", "1").stdout
    assert world.run("hook", "codex", "--part=2").stdout == "{}\n"


def test_an_unknown_part_is_named_and_does_not_block_the_host(world):
    assert "Give --part 1, --part 2 or neither" in world.run("hook", "codex", "--part", "3").stdout


def continuing(world, earlier):
    prompt = (
        "Implement the following plan:\n\nAdd a ledger.\n\nIf "
        "you need specific details from before "
        f"exiting plan mode (like exact code snippets), read the full transcript at: {earlier.path}"
    )
    return Claude(world).user(prompt, origin={"kind": "auto-continuation"})


def test_a_continuation_gets_the_earlier_card_once_and_again_on_demand(world, session):
    later = continuing(world, discussed(session).save())
    assert FINDING in given(world, later, Part.SECOND, "clear")
    assert FINDING not in given(world, later, Part.FIRST, "clear", process=str(HOST_PROCESS))
    assert FINDING in context(world)


def test_a_continuations_first_card_reaches_back_from_a_cold_archive(world, session):
    assert FINDING in given(world, continuing(world, discussed(session).save()), Part.ONLY)


def test_a_cleared_session_that_stays_empty_gets_no_card(world, session, monkeypatch):
    monkeypatch.setattr(continuation, "FIRST_PROMPT_WAIT_SECONDS", 0.05)
    discussed(session).save()
    assert given(world, Claude(world), Part.SECOND, "clear") == ""


@pytest.mark.parametrize("sign", ["its own hook", "the other's hook", "its environment"])
def test_a_session_with_no_transcript_gets_a_list_and_not_anothers_card(world, session, sign):
    discussed(session).compact().save()
    env = {}
    if sign == "its own hook":
        world.hook("startup", "new", env={"CLAUDE_PID": str(HOST_PROCESS)})
    elif sign == "the other's hook":
        given(world, session, Part.FIRST, "resume", process="1")
    else:
        env["CLAUDE_CODE_SESSION_ID"] = "new"
    text = context(world, **env)
    assert (
        f'Others are live here; for the card of one:\n  mem_context(session_id="{session.id}")'
        in text
    )
    assert OPENING not in text


def replies_of_plugin(world, transcript):
    """Run each hook that the plugin declares, as its host would after a compaction."""
    plugin = REPOSITORY / "adapters/plugin"
    groups = json.loads((plugin / transcript.host / "hooks.json").read_text())["hooks"][
        "SessionStart"
    ]
    env = {**world.env, "PLUGIN_ROOT": str(plugin), "CLAUDE_PLUGIN_ROOT": str(plugin)}
    payload = json.dumps(payload_of(world, transcript.save(), "compact"))
    commands = [hook["command"] for group in groups for hook in group["hooks"]]
    return [
        json.loads(
            subprocess.check_output(["sh", "-c", command], input=payload, env=env, text=True)
        )
        for command in commands
    ]


@pytest.mark.posix
def test_the_launcher_reports_a_missing_package_once(world, session):
    (world.root / "bin/moorline").unlink()
    first, second = replies_of_plugin(world, session)
    assert ("It is not installed" in first["systemMessage"], second) == (True, {})
