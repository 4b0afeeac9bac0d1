import pytest

DONE = "The function now handles small files by reading them whole"
DETAILS = "".join(f"- While allowing case {number} to stream as before\n" for number in range(20))
ROWS, OUTPUT = "| a.py | b |\n" * 30, "collected 12 items\n" * 30
RECAP = "You're adding retries to the export. Next: run the smoke test."


def ending_of(world, session):
    session.save()
    with world.open() as memory:
        return memory.history.sessions()[0].last_words.text


@pytest.mark.parametrize(
    "reply",
    [
        f"Fixed. {DONE}{', and with care' * 25}:\n\n{DETAILS}",
        f"All done. Here's a summary of what was changed:\n\n**{DONE}.**\n\n{DETAILS}",
        f"## Summary\n\n| File | Change |\n|---|---|\n{ROWS}\n{DONE}.",
        f"```\n{OUTPUT}```\n\n{DONE}.\n\n{DETAILS}",
    ],
    ids=["long sentence", "announcement", "table", "code"],
)
def test_the_ending_says_what_was_done(world, session, reply):
    ending = ending_of(world, session.user("Fix the reader").agent(reply))
    assert DONE in ending[:80]
    assert f'the agent said: "{ending[:70]}' in world.hook()


def test_a_closing_question_is_kept(world, session):
    session.user("Fix the reader").agent(f"{DONE}.\n\n{DETAILS}\nShall I push it?")
    assert ending_of(world, session).endswith("… Shall I push it?")


def test_the_hosts_recap_is_handed_off_until_the_talk_goes_on(world, session):
    session.user("Add retries").agent("Added.").add("system", subtype="away_summary")
    session.records[-1]["content"] = f"{RECAP} (disable recaps in /config)"
    session.save()
    assert f'h3 the host\'s recap: "{RECAP}"\n  h2 the agent said: "Added."' in world.hook()
    session.user("The smoke test passed").agent("Good.").save()
    assert "recap" not in world.hook()
