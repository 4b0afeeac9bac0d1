"""This module groups the user's clauses by their terms, and tells which groups are rules."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from moorline.recall.injected.brief.history import sessions_in
from moorline.store.findings import Finding
from moorline.text import likeness, stances

_NEAR = 3  # two terms are a pair if at most this far apart
_MOST_TERMS = 12
_PAIR_SHARE = 0.4  # of a plain request's terms, for a pair of them to stand for it
_SAME_WORDING = 0.7  # the share of their terms that two wordings have in common
_OPENINGS = 0.5  # a request that opens this share of its sessions is a task
_FEWEST_FOR_A_DESTINATION = 3  # two requests about one place may be one piece of work
_DESTINATION = re.compile(r"\b(?:in|into|under|to) ((?:[a-z]+ ){0,2}[A-Z][a-z]+(?: [a-z]+)?)\W*$")
NAMES_ITS_TASK = re.compile(r"\w/\w|\d{2}")  # a branch, a path or a number

Key = tuple[str, ...]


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


def groups_of(candidates: list[Said]) -> list[tuple[Key, list[Said]]]:
    """Returns the clauses that share each pair of terms, the pair of most sessions first."""
    groups: dict[Key, list[Said]] = defaultdict(list)
    for said in candidates:
        for key in _keys(said):
            groups[key].append(said)
    recurring = [(key, group) for key, group in groups.items() if len(group) > 1]
    return sorted(recurring, key=lambda item: (-session_count(item[1]), -len(item[1]), item[0]))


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
    """Tells a clause like "…, do individual commits", which shares one word with other wordings."""
    return (
        bool(said.rides_on) and len(said.terms) == 2 and len(stances.distinctive(said.terms)) == 1
    )


def without_pastes(group: list[Said]) -> list[Said]:
    """A sentence of a long text counts only beside the same words typed by the user."""
    typed = [said for said in group if said.is_typed]
    kept = []
    for said in group:
        if said.is_typed or any(_is_same_wording(said, one) for one in typed):
            kept.append(said)
    return kept


def session_count(group: list[Said]) -> int:
    return sessions_in([said.finding for said in group])


def is_a_rule(key: Key, group: list[Said]) -> bool:
    """A request that is merely made often is no rule."""
    if _occasions(group) < 2:
        return False
    is_practice = any(stances.plain(term) in stances.PRACTICE for term in key)
    if session_count(group) == 1:
        return is_practice and all(said.rides_on for said in group)
    firm = [said for said in group if not said.is_plain]
    if len(key) == 1 and stances.is_address(key[0]):
        return True
    if len(firm) * 2 >= len(group):
        return True
    if _names_a_destination(key, group):
        return True
    wordings = {said.finding.text for said in group}
    if len(wordings) > 1 and all(map(NAMES_ITS_TASK.search, wordings)):
        return False
    tasks = [said for said in group if said.occasion == "opening" and not said.rides_on]
    if len(tasks) >= _OPENINGS * len(group):
        return False
    if is_practice:
        return True
    riders = [said for said in group if said.rides_on or said.occasion == "correction"]
    return any(_is_same_wording(one, other) for one, other in combinations(riders[-6:], 2))


def _names_a_destination(key: Key, group: list[Said]) -> bool:
    """Tells whether different requests end in one place, such as "… in the Troy project"."""
    naming = []
    for said in group:
        destination = _DESTINATION.search(said.finding.text)
        if destination and set(key) == set(stances.of(destination[1])):
            naming.append(said)
    wordings = {said.finding.key for said in naming}
    return min(session_count(naming), len(wordings)) >= _FEWEST_FOR_A_DESTINATION


def _occasions(group: list[Said]) -> int:
    """The clauses of a message that is sent again ride on the same request, and count once."""
    return len({said.rides_on or said.finding.event for said in group})


def _is_same_wording(one: Said, other: Said) -> bool:
    first, second = set(one.terms), set(other.terms)
    is_alike = likeness.share_in_common(first, second) >= _SAME_WORDING
    is_distinctive = len(stances.distinctive(first & second)) >= 2
    return is_alike and is_distinctive and one.finding.session != other.finding.session
