"""Each signal of the ranking has a case: two histories that differ in that signal alone.

The hit that mentions the pier must score higher in the first history than in the second.
"""

import pytest

from tests.support.script import project_with

ASK, FILLER = "user: Go on.", "agent: Fine."
WORDS = "The walrus is at the pier."
HIT, OTHER_WORD = f"agent: {WORDS}", "agent: The tusk is long."


def paragraphs(*openings):
    """Returns a message in which each opening begins a passage of its own."""
    return "agent: " + "\n\n".join(f"{opening} {'So it goes on. ' * 13}" for opening in openings)


SIGNALS = {
    "the passage holds more of the words": (
        [ASK, "agent: The walrus tusk is at the pier.", "agent: The seal is long."],
        [ASK, "agent: The walrus seal is at the pier.", OTHER_WORD],
    ),
    "the next passage holds the other word": (
        [ASK, paragraphs(WORDS, "A tusk.", "A seal.")],
        [ASK, paragraphs(WORDS, "A seal.", "A tusk.")],
    ),
    "its turn holds the other word": (
        [ASK, HIT, OTHER_WORD, ASK, FILLER],
        [ASK, HIT, FILLER, ASK, OTHER_WORD],
    ),
    "its session holds the other word": (
        [ASK, HIT, ASK, OTHER_WORD],
        [ASK, HIT, ASK, FILLER, "session", ASK, OTHER_WORD, ASK, FILLER],
    ),
    "it answers a prompt that holds the other word": (
        ["user: The tusk is long.", FILLER, HIT],
        [ASK, OTHER_WORD, HIT],
    ),
    "the turn before holds the other word": (
        [ASK, OTHER_WORD, FILLER, FILLER, ASK, HIT],
        [ASK, OTHER_WORD, ASK, FILLER, ASK, HIT],
    ),
    "the other word was said just before": (
        [ASK, FILLER, OTHER_WORD, HIT],
        [ASK, OTHER_WORD, FILLER, HIT],
    ),
    "it opens its message": (
        [ASK, paragraphs(WORDS, "A seal.")],
        [ASK, paragraphs("A seal.", WORDS)],
    ),
    "it closes its turn": ([ASK, FILLER, HIT], [ASK, HIT, FILLER]),
    "its message is shorter": (
        [ASK, paragraphs(WORDS, "A seal.")],
        [ASK, paragraphs(WORDS, "A seal.", "A gull.", "A crab.")],
    ),
    "it is not a subagent's": ([ASK, *[FILLER] * 6, HIT], [ASK, FILLER, f"subagent: {WORDS}"]),
    "the user said it": ([f"user: {WORDS}", FILLER, FILLER], [ASK, HIT, FILLER]),
    "it is in a summary": ([ASK, f"summary: {WORDS}", FILLER], [ASK, FILLER, HIT, FILLER]),
    "it is not in a plan": ([ASK, HIT, FILLER, FILLER], [ASK, f"proposal: {WORDS}", FILLER]),
    "it is not the host's notice": ([ASK, HIT, FILLER], [ASK, f"notice: {WORDS}", FILLER]),
    "it is a command and not output": ([ASK, f"command: {WORDS}"], [ASK, f"output: {WORDS}"]),
    "its output is shorter": ([ASK, f"output: {WORDS}"], [ASK, f"output: {WORDS} {'and ' * 900}"]),
    "no better hit is output too": (
        [ASK, f"output: {WORDS}", "output: A seal swam by."],
        [ASK, f"output: {WORDS}", "output: A walrus swam by."],
    ),
    "it is more than a scrap": ([ASK, f"{HIT} It has lain there all day."], [ASK, HIT]),
    "it names something in code": (
        [ASK, "agent: The walrus is at the `pier`."],
        [ASK, "agent: The walrus is at the (pier)."],
    ),
    "it gives a reason": (
        [ASK, "agent: The walrus left because the pier fell."],
        [ASK, "agent: The walrus left shortly the pier fell."],
    ),
    "it does not merely announce": (
        [ASK, "agent: We did find the walrus at the pier."],
        [ASK, "agent: Let me find the walrus at the pier."],
    ),
    "it was not rewound": (
        [ASK, FILLER, ASK, HIT, "user: Try again.", FILLER],
        [ASK, FILLER, ASK, HIT, "rewind", "user: Try again.", FILLER],
    ),
}


def score(world, script, query="walrus tusk"):
    with world.open(project_with(world, script)) as memory:
        (found,) = [hit for hit in memory.recall.search(query) if "pier" in hit.text]
    return round(found.score, 6)


@pytest.mark.parametrize("signal", SIGNALS)
def test_a_hit_scores_higher_when(world, signal):
    better, worse = SIGNALS[signal]
    assert score(world, better) > score(world, worse)


def test_a_hit_scores_highest_in_the_month_that_the_query_names_and_then_just_after_it(world):
    within, just_after, long_after = (
        score(world, [f"session: {day}", ASK, HIT], "walrus in March 2025")
        for day in ("2025-03-12", "2025-04-05", "2025-08-12")
    )
    assert within > just_after > long_after


def pointers(memory):
    return [hit.pointer for hit in memory.recall.search("walrus")]


def test_a_note_comes_before_history_that_holds_the_same_words(world):
    with world.open(project_with(world, [f"user: {WORDS}"])) as memory:
        memory.notes.save("Seals", "A walrus is no seal.")
        assert pointers(memory) == ["n1", "h1"]


def test_a_note_with_the_word_in_its_title_comes_before_a_newer_one(world):
    with world.open() as memory:
        memory.notes.save("The walrus", "It sleeps on ice.")
        memory.notes.save("Feeding times", "Bring clams for the walrus.")
        assert pointers(memory) == ["n1", "n2"]


def test_a_stale_note_comes_after_an_older_one(world):
    with world.open() as memory:
        memory.notes.save("Sleeping", "The walrus sleeps on ice.")
        memory.notes.save("Feeding times", "Bring clams for the walrus.", expires="2020-01-01")
        assert pointers(memory) == ["n1", "n2"]


def test_a_page_comes_after_an_older_note(world):
    with world.open() as memory:
        memory.notes.save("Sleeping", "The walrus sleeps on ice.")
        memory.notes.save("Feeding times", "Bring clams for the walrus.", type="page")
        assert pointers(memory) == ["n1", "n2"]
