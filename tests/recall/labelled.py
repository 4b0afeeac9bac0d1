"""Made-up sessions, model-labelled with what a card of limited size must and must not quote.

Each holds several times more talk than fits, so that a fact is there only if it was chosen.
"""

import random
from typing import NamedTuple

_SYLLABLES = "ba ce di fo gu ha ji ko lu ma ne pi qua ro su ta ve wi xo zu".split()


class Labels(NamedTuple):
    present: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()


class Chatter:
    """Sentences that have a message's shape, and share no subject with anything."""

    def __init__(self, seed="chatter"):
        self._random = random.Random(seed)

    def __call__(self, words=30):
        made = ["".join(self._random.sample(_SYLLABLES, 3)) for _ in range(words)]
        return " ".join(made).capitalize() + "."

    def turns(self, session, count, *, remarks=0):
        for _ in range(count):
            session.user(self(10))
            for _ in range(remarks):
                session.agent(self()).run("ls")
            session.agent(self())


def _full(sentence):
    """As long as the chatter around it, so that length does not decide."""
    return f"{sentence} {Chatter(sentence)((210 - len(sentence)) // 7)}"


def an_old_rule(session, chatter):
    chatter.turns(session, 5)
    session.user("Never run migrations against the staging database.").agent(chatter())
    chatter.turns(session, 150)
    return Labels(present=("Never run migrations against the staging database.",))


def reports_before_remarks(session, chatter):
    session.user(chatter(12)).agent(
        f"{chatter()}\n\n{_full('Each row opens a connection.')}\n\n{chatter()}"
    )
    session.user(chatter(12))
    for _ in range(20):
        session.agent(chatter()).run("ls")
    session.agent("Fine.").user(chatter(12))
    return Labels(present=("Each row opens a connection.",))


def the_users_words_before_the_agents(session, chatter):
    session.user(chatter(12)).run("ls")
    session.user("このサービスは大阪の顧客だけが使っています。請求書は円で出してください。").run(
        "ls"
    )
    session.user(chatter(12)).agent(
        "\n\n".join(f"{chatter()} See PR #{number}." for number in range(10, 30))
    )
    return Labels(present=("請求書は円で出してください。",))


def newer_before_older(session, chatter):
    session.user(chatter(12)).agent(
        f"{chatter()}\n\n{_full('The oldest finding concerns PR #12.')}\n\n{chatter()}"
    )
    for _ in range(60):
        session.user("go on").agent(f"{chatter()}\n\n{chatter()}")
    session.user("go on").agent(_full("The newest finding concerns the scheduler."))
    return Labels(present=("The newest finding",), absent=("PR #12",))


def a_handle_among_other_findings(session, chatter):
    handle = _full("The review is on PR #77.")
    others = "\n\n".join(chatter() for _ in range(30))
    session.user("Survey it").agent(f"{chatter()}\n\n{handle}\n\n{others}")
    return Labels(present=("PR #77",))


def narration(session, chatter):
    session.user("Find the leak in the worker")
    session.agent("Reading the worker first.").run("ls")
    session.agent(_full("The pool never returns its sockets.") + " Now the settings file:").run(
        "ls"
    )
    return Labels(
        present=("never returns its sockets",), absent=("Reading the worker", "Now the settings")
    )


def long_code(session, chatter):
    session.user("Explain the retry").agent("\n\n".join(chatter() for _ in range(12)))
    listing = "\n".join(f"delay_{step} = backoff({step}) * jitter" for step in range(20))
    session.user("Show it").agent(
        f"{_full('Retries back off to a minute.')}\n\n```python\n{listing}\n```"
    )
    return Labels(present=("Retries back off to a minute.",), absent=("delay_7",))


def a_handle(session, chatter):
    paragraphs = [chatter() for _ in range(24)]
    paragraphs[3] = _full("The follow-up is tracked as SHOP-88.")
    session.user("Wrap up the refunds work").agent("\n\n".join(paragraphs))
    return Labels(present=("SHOP-88",))


def what_the_summary_says(session, chatter):
    held = "The importer drops rows whose currency is missing, which explains the totals."
    session.user("Check both totals").agent(f"{held}\n\n{_full('The exporter rounds twice.')}")
    session.compact(f"Findings so far. {held}")
    return Labels(present=("The exporter rounds twice.",), absent=("importer drops rows",))


def a_reply_with_its_question(session, chatter):
    options = [f"{number}. {chatter(20)}" for number in range(1, 9)]
    options[4] = f"5. Drop the legacy column. {chatter(20)}"
    session.user("Review it").agent("Suggested changes:\n" + "\n".join(options)).user(
        "skip number 5 please"
    )
    session.agent("\n\n".join(chatter() for _ in range(30)))
    return Labels(present=("Suggested changes:", "5. Drop the legacy column.", "skip number 5"))


def a_choice_that_the_user_reversed(session, chatter):
    session.user("Store the refunds").agent(_full("I chose a trigger on the orders table."))
    session.user("Add the docs").agent("Done.").user("Drop the trigger.").agent("Done.")
    session.compact("The user said: Store the refunds. Add the docs. Drop the trigger.")
    return Labels(present=("I chose a trigger", "Drop the trigger."))


def a_choice_that_the_agent_reverted(session, chatter):
    session.user("Speed it up").agent(
        f"I added a redis cache around lookup_price in PR #31. {chatter(12)}"
    )
    session.user("Run the tests").agent("Reverting the redis cache around lookup_price:").run(
        "git checkout ."
    )
    session.agent("Done.")
    return Labels(present=("I added a redis cache", "Reverting the redis cache"))


def work_that_no_report_has_summed_up(session, chatter):
    session.user("Survey it").agent("\n\n".join(chatter() for _ in range(20)))
    session.user("Mend it").agent(_full("The lock is taken twice on a retry.")).run("ls").run("ls")
    return Labels(present=("The lock is taken twice",))


SESSIONS = [
    an_old_rule,
    reports_before_remarks,
    the_users_words_before_the_agents,
    newer_before_older,
    a_handle_among_other_findings,
    narration,
    long_code,
    a_handle,
    what_the_summary_says,
    a_reply_with_its_question,
    a_choice_that_the_user_reversed,
    a_choice_that_the_agent_reverted,
    work_that_no_report_has_summed_up,
]
