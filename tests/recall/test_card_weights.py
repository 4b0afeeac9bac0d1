"""Each weight of the card has a case: two conversations that differ in that weight alone.

The segment that mentions the pier must be worth more in the first than in the second.
"""

import pytest

from moorline.recall.injected.card import conversation, settled, worth
from moorline.recall.injected.card.selection import Selection
from tests.support.script import project_with

ASK, DONE, WORK = "user: Go on.", "agent: All of it is done.", "command: make"
WORDS = "The walrus sleeps at the pier" + ", and then it swims round the bay" * 4
SAID = f"agent: {WORDS}."
AROUND = "The tide came in over the rocks" + ", and went out again over the sand" * 5


def between(text, speaker="agent"):
    return f"{speaker}: {AROUND}.\n\n{AROUND} twice.\n\n{text}\n\n{AROUND} thrice.\n\n{AROUND}!"


PLAIN = [ASK, between(f"{WORDS}.")]
REMARK = [ASK, SAID, WORK, DONE, ASK]
SHORT_CODE = [ASK, between(f"```\n{WORDS}.\n```")]
WEIGHTS = {
    'the user says "never"': (
        ["user: Never feed the walrus at the pier."],
        ["user: Today feed the walrus at the pier."],
    ),
    "the user typed it": ([f"user: {WORDS}."], [between(f"{WORDS}.", "user")]),
    "it names a pull request": ([ASK, between(f"{WORDS}, see #412.")], PLAIN),
    "it names an address": ([ASK, between(f"{WORDS}, on localhost:3000.")], PLAIN),
    "it tells of a dead end": ([ASK, between(f"{WORDS}, and a fence didn't help.")], PLAIN),
    "it puts work off": ([ASK, between(f"{WORDS}, and its gate is untested.")], PLAIN),
    "it quotes a command": ([ASK, between(f"{WORDS}, after `make tide`.")], PLAIN),
    "its long code is commands": (
        [ASK, between(f"```\ndocker run pier\n{WORDS} {AROUND}.\n```")],
        [ASK, between(f"```\nwalrus run pier\n{WORDS} {AROUND}.\n```")],
    ),
    "no commit message has repeated it": (
        [ASK, SAID, ASK, 'command: git commit -m "Mend the gate"', DONE],
        [ASK, SAID, ASK, f'command: git commit -m "{WORDS}"', DONE],
    ),
    "it opens or ends a report": ([ASK, SAID], PLAIN),
    "it is a report and not a remark": (PLAIN, [*PLAIN, WORK, DONE, ASK]),
    "no report has summed it up yet": ([ASK, SAID, WORK], REMARK),
    "it is the agent's and not a notice": (REMARK, [ASK, f"notice: {WORDS}."]),
    "its plan has not been replaced": (
        [ASK, f"plan: {WORDS}."],
        [ASK, f"plan: {WORDS}.", ASK, f"plan: {AROUND}."],
    ),
    "it is not narration": (
        [ASK, f"agent: {AROUND}.\n\nWe did see. {WORDS}.", WORK, DONE, ASK],
        [ASK, f"agent: {AROUND}.\n\nLet me see if {WORDS}.", WORK, DONE, ASK],
    ),
    "it is prose and not code": (PLAIN, SHORT_CODE),
    "its code is short": (SHORT_CODE, [ASK, between(f"```\n{WORDS} {AROUND}.\n```")]),
    "it is prose and not a table's row": (
        PLAIN,
        [
            ASK,
            between(
                f"| Who | What |\n| --- | --- |\n| one | {WORDS} |" + f"\n| two | {AROUND} |" * 2
            ),
        ],
    ),
    "it is a full thought": ([ASK, SAID], [ASK, "agent: The walrus sleeps at the pier."]),
}


def messages(world, script):
    with world.open(project_with(world, script)) as memory:
        events = list(memory.history.events())
    found = conversation.messages_in(events)
    settled.mark(found, events)
    return found


def worth_of_the_pier(world, script):
    segments = [segment for message in messages(world, script) for segment in message.segments]
    return max(worth.of(segment) for segment in segments if "pier" in segment.thought.text)


@pytest.mark.parametrize("weight", WEIGHTS)
def test_a_segment_is_worth_more_when(world, weight):
    better, worse = WEIGHTS[weight]
    assert worth_of_the_pier(world, better) > worth_of_the_pier(world, worse)


def test_the_users_words_keep_their_worth_when_they_are_written_down(world):
    said, commit = f"user: {WORDS}.", f'command: git commit -m "{WORDS}"'
    assert worth_of_the_pier(world, [said, commit]) == worth_of_the_pier(world, [said, WORK])


@pytest.mark.parametrize(
    ("path", "error", "expected"),
    [
        ("design.md", False, [False, True]),
        ("design.md", True, [False] * 2),
        ("a.py", False, [False] * 2),
    ],
)
def test_only_a_document_that_was_then_saved_settles_talk(world, session, path, error, expected):
    session.user("How should it work?").agent(f"{WORDS}.")
    written = {"file_path": f"{world.project}/{path}", "content": WORDS}
    session.tool("Write", written, "File created", error=error).agent(f"{WORDS} again.").save()
    found = conversation.messages_in(world.events())
    settled.mark(found, world.events())
    assert [message.segments[0].is_written_down for message in found] == [*expected, False]


def test_an_older_message_counts_for_less_though_less_so_beside_a_summary(world):
    old, _ = found = messages(world, [f"user: {WORDS}.", between("Fine.")])
    alone, beside = (worth.recency(found, beside_summary=flag)[old] for flag in (False, True))
    assert alone < beside < 0.99


def shows_the_pier(world, script, summary=""):
    groups = Selection(messages(world, script), 9_000, summary, set()).fill()
    return any("pier" in segment.thought.text for group in groups for segment in group)


def test_narration_is_left_out_even_when_there_is_room(world):
    said, narrated = WEIGHTS["it is not narration"]
    assert shows_the_pier(world, said)
    assert not shows_the_pier(world, narrated)


def test_a_short_remark_is_worth_its_room_only_when_there_is_no_summary(world):
    remark = [ASK, f"agent: {AROUND}.\n\n```\npier = walrus.dive()\n```", WORK, DONE, ASK]
    assert shows_the_pier(world, remark)
    assert not shows_the_pier(world, remark, "Invoices were exported.")


def test_the_users_rule_is_left_out_when_the_summary_has_nearly_all_of_it(world):
    rule = "Never feed the walrus clams, mussels, herring or squid at the northern pier"
    script = [f"user: {rule} tonight.", DONE, ASK]
    assert shows_the_pier(world, script, "Invoices were exported.")
    assert not shows_the_pier(world, script, rule)
