"""Search shows the passages that answer, and spends no room on what says nothing."""

import pytest

from tests.support.script import project_with

ASK = "user: Go on."
FILL = "So it goes on. " * 13


def search(world, script, query):
    with world.open(project_with(world, script)) as memory:
        return memory.recall.search(query)


def score(world, line, query):
    (found,) = [hit for hit in search(world, [ASK, line], query) if "pier" in hit.text]
    return found.score


# Each case has a question, one with the same terms that asks for no such thing, and an answer.
SORTS_OF_ANSWER = {
    "a reason": ("why walrus", "how walrus", "agent: The walrus left because the pier fell."),
    "a cause": ("why walrus", "how walrus", "agent: Found it: the walrus broke the pier."),
    "a place": ("where is the walrus", "how is the walrus", "agent: The walrus is in sea/pier."),
    "the user's words": ("did I say walrus", "did it say walrus", "user: No walrus on the pier."),
}


@pytest.mark.parametrize("sort", SORTS_OF_ANSWER)
def test_a_passage_scores_higher_when_the_question_asks_for(world, sort):
    asking, other, answer = SORTS_OF_ANSWER[sort]
    assert score(world, answer, asking) > score(world, answer, other)
    plain = "agent: The walrus is at the pier."
    assert score(world, plain, asking) == score(world, plain, other)


# Each case has a better wording and a worse one.
WORDINGS = {
    "its words are in the query's order": (
        "The walrus tusk is at the pier.",
        "The tusk walrus is at the pier.",
    ),
    "it does not end in narration": (
        "The walrus is at the pier. We did look at it.",
        "The walrus is at the pier. Now update all it.",
    ),
    "it takes less room": (
        f"The walrus is at the pier. {'and ' * 44}\n\n{'or ' * 40}",
        f"The walrus is at the pier. {'and ' * 56}\n\n{'or ' * 24}",
    ),
}


@pytest.mark.parametrize("signal", WORDINGS)
def test_a_passage_scores_higher_when(world, signal):
    better, worse = (score(world, f"agent: {text}", "walrus tusk") for text in WORDINGS[signal])
    assert better > worse


def test_a_question_is_shown_a_part_of_a_report_that_holds_none_of_its_words(world):
    report = f"agent: The walrus broke its tusk at the pier. {FILL}\n\n{'Tides turn. ' * 17}\n\n"
    script = [ASK, report + "It slipped on wet kelp, late in the night. " * 4]
    assert "wet kelp" in search(world, script, "walrus tusk pier")[0].text
    assert "wet kelp" not in search(world, script, "walrus")[0].text


def test_an_announced_step_is_cut_and_the_cut_is_marked(world):
    said = "agent: The walrus is hurt. Let me read config.py first. I'll use a splint."
    (hit,) = search(world, [ASK, said], "walrus")
    assert hit.text == "The walrus is hurt. … I'll use a splint."


@pytest.mark.parametrize(
    "line",
    [
        "agent: It is late. Let me feed the walrus.",
        "agent: Let me feed the walrus.",
        "agent: The walrus is fed. Let me know if that was wrong.",
        "user: The walrus is hurt. Let me handle it myself.",
    ],
)
def test_words_that_were_asked_for_or_are_no_step_are_not_cut(world, line):
    (hit,) = search(world, [ASK, line], "walrus")
    assert hit.text == line.partition(": ")[2]


@pytest.mark.parametrize(
    "query", ["zanzibar", "zanzibar-ferry", "what do we know about zanzibar these days"]
)
def test_one_rare_word_in_one_event_is_one_hit(world, query):
    script = [
        "user: Book the zanzibar-ferry.",
        "agent: I have opened the timetable, and there are three sailings.",
        "agent: Done.",
    ]
    assert [hit.pointer for hit in search(world, script, query)] == ["h1"]


def test_a_question_gets_the_reply_to_its_words_but_no_bare_done(world):
    reply = "It sails at nine from the north quay, and takes two hours."
    script = ["user: Book the zanzibar ferry tickets.", f"agent: {reply}", "agent: Done."]
    hits = search(world, script, "zanzibar ferry tickets")
    assert [hit.text for hit in hits] == ["Book the zanzibar ferry tickets.", reply]


REPORT = (
    "The pool closed idle sockets after five seconds. I turned keep-alive off in the uploader, "
    "and all 41 tests now pass."
)


@pytest.mark.parametrize(
    "first_reply", ["Let me investigate.", "That is odd, as it passed before. I will look into it."]
)
def test_how_an_error_ended_is_the_closing_report(world, session, first_reply):
    session.user("Run the tests").run("npm test", "Error: ECONNRESET", 1).agent(first_reply)
    session.edit("a.js", "on", "off").run("npm test", "ok").agent(REPORT).save()
    endings = [hit["text"] for hit in world.hits("ECONNRESET") if "how it ended" in hit["flags"]]
    assert endings == [REPORT]


def test_narration_is_never_how_an_error_ended(world, session):
    session.user("Run the tests").run("npm test", "Error: ECONNRESET", 1)
    session.agent("Let me investigate.").run("cat a.js", "on").agent("Let me look again.").save()
    endings = [hit["text"] for hit in world.hits("ECONNRESET") if "how it ended" in hit["flags"]]
    assert not [text for text in endings if "Let me" in text]
