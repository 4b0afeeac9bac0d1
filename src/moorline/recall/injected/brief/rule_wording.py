"""This module words a rule as a line of the brief, and says what the line is worth."""

import math
import re
from collections import Counter

from moorline.pointer import event_pointer
from moorline.recall.injected.brief import history
from moorline.recall.injected.brief.history import History
from moorline.recall.injected.brief.line import Line
from moorline.recall.injected.brief.rule_groups import NAMES_ITS_TASK, Key, Said, session_count
from moorline.text import rule_cues, stances
from moorline.text.budget import quoted

# What one clause is worth by its wording, and what adds to that or takes from it.
WORTH_OF_SORT = {
    "lasting": 3.0,
    "surroundings": 3.0,
    "habit": 1.5,
    "absolute": 2.5,
    "firm": 1.25,
    "request": 0.0,
}
CORRECTS = 1.0  # it stopped the agent, or says that this was said before
OF_PRACTICE = 1.0  # it is about how the work is done
REFUSES = 0.75  # it forbids something, in answer to what the agent did or proposed
NORMATIVE = 1.0  # it says what is right in general
RIDES = 0.5  # it came with a request for something else
POINTS_AT_THE_TASK = -1.0  # "this", "it" or "these" mean something that a new session cannot see
RECURS = 2.0  # for each doubling of the sessions in which it was said
FADES = 0.01  # for each later session, while a clause that was said once has never been shown

_TYPICAL = 6.0  # so that among many wordings, the usual one outweighs a firmer one
_BARE = 3.0  # "keep going" says less than "keep going until done"
_CUT_SHORT = 1.0  # a wording that ends its sentence has lost no condition
_UNTYPED = 10.0
_POINTS = re.compile(
    r"(?i)\b(?:this(?! (?:repo|project|machine|vm|codebase))|these|those|it|them|that$|above|now"
    r"(?! on))\b|#\d|この|その|これ|这个"
)


def worth_of(said: Said) -> float:
    worth = WORTH_OF_SORT[said.finding.sort]
    if said.occasion == "correction":
        worth += CORRECTS
    if any(stances.plain(term) in stances.PRACTICE for term in said.terms):
        worth += OF_PRACTICE
    forbids = any(term.startswith(stances.AGAINST) for term in said.terms)
    if forbids and said.finding.sort == "firm" and said.occasion != "opening":
        worth += REFUSES
    if rule_cues.NORMATIVE.search(said.finding.text):
        worth += NORMATIVE
    if said.finding.sort == "absolute" and said.rides_on:
        worth += RIDES
    if _POINTS.search(said.finding.text.rstrip("….?! ").partition(", ")[0]):
        worth += POINTS_AT_THE_TASK
    return worth


def line_for(past: History, key: Key, group: list[Said]) -> Line:
    findings = [said.finding for said in group]
    spellings = Counter(word for said in group for word in set(said.finding.text.lower().split()))
    shown = max(
        reversed(group),
        key=lambda said: _clarity(said, key) + _typicality(said, spellings, len(group)),
    )
    id, sessions = history.id_of(group[0].name), session_count(group)
    worth = max(map(worth_of, group)) + RECURS * math.log2(sessions) + RIDES * (len(group) > 1)
    where = f"({event_pointer(shown.finding.event)})"
    if sessions > 1:
        about = f"in {sessions} sessions{history.latest(findings)}"
        reason = f"You said this, or something like it, in {sessions} sessions."
        if shown.is_plain and not shown.rides_on and shown.occasion == "later":
            about = f"having to ask after the agent had finished, {about}"
    else:
        about, reason = _said_once(shown, len(group))
        about += f",{history.day(findings[-1])}"
        if not past.was_shown(id):
            worth -= FADES * past.age(findings[-1])
    return Line(
        id=id,
        kind="surroundings" if shown.finding.sort == "surroundings" else "rule",
        text=f"The user, {about.rstrip(',')} {where}: {quoted(shown.finding.text)}",
        reason=reason,
        statement=shown.finding.text.strip("… "),
        quotes=history.quotes(shown.finding, findings),
        sessions=sessions,
        last=findings[-1].time,
        worth=worth,
        aliases=[history.alias_of(name) for name in (" ".join(key), *(one.name for one in group))],
        terms=list(key),
        repeated=past.repeats(id, findings),
    )


def _said_once(said: Said, times: int) -> tuple[str, str]:
    """Returns how a line of one session is introduced to the agent, and explained to the user."""
    if times > 1:
        return f"{times} times in one session", f"You said this {times} times in one session."
    if said.occasion == "correction":
        return "correcting the agent", "You stopped or corrected the agent with this."
    if said.finding.sort == "surroundings":
        return "once", "You told the agent this about its surroundings."
    return "once", "You said this as something that goes on holding."


def _clarity(said: Said, key: Key) -> float:
    """The best wording to show is typed, firm, and has little in it but the rule."""
    beside_the_point = len(set(said.terms) - set(key))
    allowance = 1 if said.is_plain else 6
    words = said.finding.text.strip("… ")
    is_bare = words.isascii() and len(words.split()) < 3
    clarity = worth_of(said) - 0.5 * max(beside_the_point - allowance, 0)
    if is_bare:
        clarity -= _BARE
    if said.finding.text.endswith("…"):
        clarity -= _CUT_SHORT
    if NAMES_ITS_TASK.search(words):
        clarity -= _BARE
    if not said.is_typed:
        clarity -= _UNTYPED
    return clarity


def _typicality(said: Said, spellings: Counter[str], wordings: int) -> float:
    """A wording with a slip of the finger, or a word of one occasion, is less typical."""
    words = said.finding.text.lower().strip("… ").split()
    return _TYPICAL * sum(spellings[word] for word in words) / len(words) / wordings
