"""This module tells whether what was said later closes an open end.

In doubt an end is closed, since a finished task that is listed as open misleads an agent.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from moorline.recall.open_ends.raised import Raised, is_request
from moorline.records import Event

# After so many more requests in its session, the talk has moved on. An offer lapses soonest.
_LAPSES_AFTER = {
    "asked": 0,
    "unfixed": 0,
    "offered": 2,
    "promised": 3,
    "unticked": 3,
    "deferred": 6,
}
_SAME_SUBJECT = 0.5  # the share of an end's words that a later line must hold
_ENOUGH_WORDS = 5  # so many in common suffice, however long the end
_READ_CHARS = 8_000  # of one message
# "Yes", "no", "do both" and "2" answer an offer without naming it.
_ASSENT = (
    r"\W*(?:(?:ok(?:ay)?|so|great|cool|then|please)\W+)*"
    r"(?:y|ye[sap]h?|yup|sure|ok(?:ay)?\W*$|go\b|do|let'?s (?:do|go)|continue|proceed|keep going"
    r"|carry on|sounds|agreed?|(?:fix|address|implement|apply) (?:it|them|all|th\w+|both)|both|all"
    r"|option|\d+|ja|oui|sí|sim|да)\b|\W*(?:はい|お願い|おねがい|進め|続け|やって|好|可以|继续)"
    r"|.{0,8}して(?:ください)?\W*$"
)
_REFUSAL = (
    r"\W*(?:no|nope|nah|not|don'?t|skip|leave|never ?mind|nein|non|нет)\b|\W*(?:いいえ|いや|不)"
)
_CHOICE = r"\b(?:instead|rather|only|let'?s|option)\b"  # the user picks another way
_RESUMPTION = (
    r"\W*(?:please )?(?:continue|resume|carry on|keep going|pick up)\b|\W*(?:続き|续|继续)"
)
_STILL_UNDONE = (
    r"\b(?:still (?:fail|broken|not|does|has|need|miss)|not yet|(?:have|has)(?: not|n't))"
)
# Whether a change is committed or pushed is for git to say, once the work has gone on.
_CHORE = r"\b(?:commit|push|merge|(?:open|create) (?:a|the) (?:pr|pull request))|コミット"
_CHORE_CHARS = 160  # a longer sentence is about more than that
_OF_CUES = """want like next step steps follow-up followup later yet still remaining remains left
    leave happy ready word say need needs deferred separate worth now also would could shall ll
    recommended suggested open question todo""".split()


class Later:
    """This is a message that may close an end which was raised before it."""

    def __init__(self, event: Event) -> None:
        self.event = event

    @cached_property
    def text(self) -> str:
        return self.event.text[:_READ_CHARS].casefold().replace("’", "'")

    def takes_up(self, words: set[str]) -> bool:
        """Tells whether one of its lines is on this subject, and does not call it undone."""
        needed = min(max(len(words) * _SAME_SUBJECT, min(len(words), 2)), _ENOUGH_WORDS)
        held = [word for word in words if word in self.text]
        if not held or len(held) < needed:
            return False
        return any(
            sum(_has(line, word) for word in held) >= needed and not re.search(_STILL_UNDONE, line)
            for line in self.text.splitlines()
        )


def _has(text: str, stem: str) -> bool:
    """A stem must start a word, except in a script that has no spaces."""
    return stem in text and (
        not stem.isascii() or bool(re.search(rf"(?<![a-z]){re.escape(stem)}", text))
    )


def subject(raised: Raised) -> set[str]:
    from moorline.text import stances  # late, since a search would wait for its patterns

    return set(map(stances.plain, stances.of(raised.text))) - set(map(stances.stem, _OF_CUES))


def is_closed(raised: Raised, in_session: Sequence[Later], elsewhere: Sequence[Later]) -> bool:
    """Both hold only the messages that follow it, the oldest first."""
    requests = [later for later in in_session if is_request(later.event)]
    if raised.kind == "interrupted":
        in_session = []  # the agent's narration takes the request up, but did not finish it
        if elsewhere and re.match(_RESUMPTION, elsewhere[0].text):
            return True
    elif len(requests) > _LAPSES_AFTER[raised.kind] or _is_answered(raised, requests):
        return True
    if is_request(raised.event):  # the reply to "we can do that later" only repeats it
        in_session = in_session[in_session.index(requests[0]) :] if requests and in_session else []
    words = subject(raised)
    is_chore = len(raised.core) <= _CHORE_CHARS and re.search(_CHORE, raised.core.lower())
    return any(
        later.takes_up(words) or (is_chore and _reports_chore(later))
        for later in (*in_session, *elsewhere)
    )


def _is_answered(raised: Raised, requests: list[Later]) -> bool:
    from moorline.text import stances

    if not requests or raised.event.speaker != "agent":
        return False
    reply = requests[0].text
    if raised.kind == "offered":
        if re.match(_REFUSAL, reply) or re.search(_CHOICE, reply):
            return True
        if any(_has(reply, word) for word in subject(raised) - stances.EVERYDAY):
            return True
    return re.match(_ASSENT, reply) is not None


def _reports_chore(later: Later) -> bool:
    done = r"(?<!not )(?<!n't )\b(?:committed|pushed|merged)\b|/pull/\d|コミットしました"
    return later.event.speaker == "agent" and re.search(done, later.text) is not None
