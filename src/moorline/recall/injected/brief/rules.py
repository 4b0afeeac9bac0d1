"""The user's lines: what they have said in several sessions, or once with structure behind it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from moorline.recall.injected.brief import history
from moorline.recall.injected.brief.history import History, sessions_in
from moorline.recall.injected.brief.line import Line
from moorline.store.findings import Finding
from moorline.text import likeness, rule_cues, stances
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
ENOUGH_ONCE = 3.0  # for a clause that was said in one session only
RECURS = 2.0  # for each doubling of the sessions in which it was said
FADES = 0.01  # for each later session, while a clause that was said once has never been shown

_MOST_SAID_ONCE = 8
_NEAR = 3  # two terms are a pair if at most this far apart
_MOST_TERMS = 12
_PAIR_SHARE = 0.4  # of a plain request's terms, for a pair of them to stand for it
_SAME_WORDING = 0.7  # the share of their terms that two wordings have in common
_TYPICAL = 6.0  # so that among many wordings, the usual one outweighs a firmer one
_BARE = 3.0  # "keep going" says less than "keep going until done"
_CUT_SHORT = 1.0  # a wording that ends its sentence has lost no condition
_UNTYPED = 10.0
_OPENINGS = 0.5  # a request that opens this share of its sessions is a task
_FEWEST_FOR_A_DESTINATION = 3  # two requests about one place may be one piece of work
_DESTINATION = re.compile(r"\b(?:in|into|under|to) ((?:[a-z]+ ){0,2}[A-Z][a-z]+(?: [a-z]+)?)\W*$")
_NAMES_ITS_TASK = re.compile(r"\w/\w|\d{2}")  # a branch, a path or a number
_POINTS = re.compile(
    r"(?i)\b(?:this(?! (?:repo|project|machine|vm|codebase))|these|those|it|them|that$|above|now"
    r"(?! on))\b|#\d|この|その|これ|这个"
)


class Said(NamedTuple):
    finding: Finding
    terms: list[str]
    occasion: str  # opening, correction or later
    rides_on: str  # a hash of whatever else its message says; empty if it says nothing else
    is_typed: bool  # False in a long text, which may have been prepared or pasted

    @classmethod
    def of(cls, finding: Finding) -> "Said":
        occasion, rides_on, is_typed = finding.detail.split()
        return cls(finding, finding.key.split(), occasion, rides_on.strip("-"), is_typed == "1")

    @property
    def is_plain(self) -> bool:
        return self.finding.sort == "request"

    @property
    def name(self) -> str:
        return f"{self.finding.event_key} {self.finding.key}"


Key = tuple[str, ...]


def lines(past: History) -> list[Line]:
    everything = list(map(Said.of, past.findings.of_kind("direction")))
    later_words = _LaterWords(everything)
    candidates = [said for said in everything if said.finding.sort != "statement"]
    taken: set[str] = set()
    found: list[Line] = []
    for key, group in _groups(candidates):
        group = later_words.still_standing(key, _without_pastes(group))
        if sum(said.name in taken for said in group) * 2 < len(group) and _is_a_rule(key, group):
            line = _line(past, key, group)
            if not _restates(line, found):
                found.append(line)
            taken.update(said.name for said in group)
    unused = [said for said in reversed(candidates) if said.name not in taken and said.is_typed]
    return found + _said_once_lines(past, unused, later_words, found)


def _said_once_lines(
    past: History, unused: list[Said], later_words: "_LaterWords", recurring: list[Line]
) -> list[Line]:
    enough = [said for said in unused if _worth(said) >= ENOUGH_ONCE and _says_something(said)]
    possible = [(_line(past, tuple(sorted(said.terms)), [said]), said) for said in enough]
    once: list[Line] = []
    for line, said in sorted(possible, key=lambda pair: -pair[0].worth):
        is_standing = later_words.still_standing(tuple(line.terms), [said])
        if is_standing and not _restates(line, recurring + once):
            once.append(line)
        if len(once) == _MOST_SAID_ONCE:
            break
    return once


def _without_pastes(group: list[Said]) -> list[Said]:
    """A sentence of a long text counts only beside the same words typed by the user."""
    typed = [said for said in group if said.is_typed]
    kept = []
    for said in group:
        if said.is_typed or any(_is_same_wording(said, one) for one in typed):
            kept.append(said)
    return kept


def _restates(line: Line, others: list[Line]) -> bool:
    terms = set(stances.of(line.statement))
    for other in others:
        if terms.issuperset(other.terms) and len(terms) <= 2 * len(other.terms) + 1:
            return True
        shared = terms.intersection(stances.of(other.statement))
        if line.sessions == 1 and len(shared) >= max(2, len(terms) / 2):
            return True
    return False


def _groups(candidates: list[Said]) -> list[tuple[Key, list[Said]]]:
    """Returns the clauses that share each pair of terms, the pair of most sessions first."""
    groups: dict[Key, list[Said]] = defaultdict(list)
    for said in candidates:
        for key in _keys(said):
            groups[key].append(said)
    recurring = [(key, group) for key, group in groups.items() if len(group) > 1]
    return sorted(recurring, key=lambda item: (-_sessions(item[1]), -len(item[1]), item[0]))


def _keys(said: Said) -> Iterator[Key]:
    terms = said.terms[:_MOST_TERMS]
    for term in terms:
        is_forbidden_tool = term.startswith(stances.AGAINST) and len(terms) <= 3
        if (
            (is_forbidden_tool and stances.plain(term) not in stances.EVERYDAY)
            or term.startswith("/")
            or (term in stances.PRACTICE and _is_qualified_rider(said))
        ):
            yield (term,)
    if said.is_plain and _PAIR_SHARE * len(terms) > 2:
        yield tuple(sorted(terms))
        return
    for (place, one), (other_place, other) in combinations(enumerate(terms), 2):
        if other_place - place <= _NEAR and stances.distinctive([one, other]):
            yield tuple(sorted([one, other]))


def _is_qualified_rider(said: Said) -> bool:
    """Such as "…, do individual commits", which shares only one word with another wording."""
    return (
        bool(said.rides_on) and len(said.terms) == 2 and len(stances.distinctive(said.terms)) == 1
    )


def _sessions(group: list[Said]) -> int:
    return sessions_in([said.finding for said in group])


def _is_a_rule(key: Key, group: list[Said]) -> bool:
    """A request that is merely made often is no rule."""
    if _occasions(group) < 2:
        return False
    is_practice = any(stances.plain(term) in stances.PRACTICE for term in key)
    if _sessions(group) == 1:
        return is_practice and all(said.rides_on for said in group)
    firm = [said for said in group if not said.is_plain]
    if len(key) == 1 and stances.is_address(key[0]):
        return True
    if len(firm) * 2 >= len(group):
        return True
    if _names_a_destination(key, group):
        return True
    wordings = {said.finding.text for said in group}
    if len(wordings) > 1 and all(map(_NAMES_ITS_TASK.search, wordings)):
        return False
    tasks = [said for said in group if said.occasion == "opening" and not said.rides_on]
    if len(tasks) >= _OPENINGS * len(group):
        return False
    if is_practice:
        return True
    riders = [said for said in group if said.rides_on or said.occasion == "correction"]
    return any(_is_same_wording(one, other) for one, other in combinations(riders[-6:], 2))


def _names_a_destination(key: Key, group: list[Said]) -> bool:
    """Such as "… in the Troy project", at the end of requests that are otherwise different."""
    naming = []
    for said in group:
        destination = _DESTINATION.search(said.finding.text)
        if destination and set(key) == set(stances.of(destination[1])):
            naming.append(said)
    wordings = {said.finding.key for said in naming}
    return min(_sessions(naming), len(wordings)) >= _FEWEST_FOR_A_DESTINATION


def _occasions(group: list[Said]) -> int:
    """The clauses of a message that is sent again ride on the same request, and count once."""
    return len({said.rides_on or said.finding.event for said in group})


def _is_same_wording(one: Said, other: Said) -> bool:
    first, second = set(one.terms), set(other.terms)
    is_alike = likeness.share_in_common(first, second) >= _SAME_WORDING
    is_telling = len(stances.distinctive(first & second)) >= 2
    return is_alike and is_telling and one.finding.session != other.finding.session


def _says_something(said: Said) -> bool:
    return len(said.terms) >= 2 and bool(stances.distinctive(said.terms))


def _worth(said: Said) -> float:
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


class _LaterWords:
    """Finds where the user took something back. Only what was said since then still counts."""

    def __init__(self, everything: list[Said]) -> None:
        self._holding: dict[str, list[Said]] = defaultdict(list)
        for said in everything:
            is_firm = said.finding.sort not in ("request", "statement")
            if said.is_typed and (is_firm or rule_cues.WITHDRAWS.search(said.finding.text)):
                for term in said.terms:
                    self._holding[term].append(said)

    def still_standing(self, key: Key, group: list[Said]) -> list[Said]:
        if not group:
            return []
        own = {said.finding.event for said in group}
        reversed_at = 0.0
        for term in stances.distinctive(key) or key:
            for said in reversed(self._holding[stances.opposite(term)]):
                if said.finding.time <= max(reversed_at, group[0].finding.time):
                    break
                if said.finding.event not in own and _reverses(said, key, term):
                    reversed_at = said.finding.time
        return [said for said in group if said.finding.time >= reversed_at]


def _reverses(later: Said, key: Key, term: str) -> bool:
    subjects = set(map(stances.plain, key))
    shared = subjects & set(map(stances.plain, later.terms))
    if len(shared) >= min(2, len(subjects)):
        return True
    subject = stances.plain(term)
    if len(key) > 3 or subject in stances.PRACTICE or subject in stances.EVERYDAY:
        return False
    return len(later.terms) <= 2 or bool(rule_cues.WITHDRAWS.search(later.finding.text))


def _line(past: History, key: Key, group: list[Said]) -> Line:
    findings = [said.finding for said in group]
    spellings = Counter(word for said in group for word in set(said.finding.text.lower().split()))
    shown = max(
        reversed(group),
        key=lambda said: _clarity(said, key) + _typicality(said, spellings, len(group)),
    )
    id, sessions = history.id_of(group[0].name), _sessions(group)
    worth = max(map(_worth, group)) + RECURS * math.log2(sessions) + RIDES * (len(group) > 1)
    where = f"(h{shown.finding.event})"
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
    clarity = _worth(said) - 0.5 * max(beside_the_point - allowance, 0)
    if is_bare:
        clarity -= _BARE
    if said.finding.text.endswith("…"):
        clarity -= _CUT_SHORT
    if _NAMES_ITS_TASK.search(words):
        clarity -= _BARE
    if not said.is_typed:
        clarity -= _UNTYPED
    return clarity


def _typicality(said: Said, spellings: Counter[str], wordings: int) -> float:
    """A wording with a slip of the finger, or a word of one occasion, is less typical."""
    words = said.finding.text.lower().strip("… ").split()
    return _TYPICAL * sum(spellings[word] for word in words) / len(words) / wordings
