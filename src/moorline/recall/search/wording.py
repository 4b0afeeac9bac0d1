"""This module scores a passage by how it is worded, and by the sort of answer that is asked for.

Its cues are English. Other languages are ranked by the terms, and by where a passage stands.
"""

import math
import re
from itertools import pairwise

from moorline.records import Event
from moorline.text import narration, terms

_FULL_CHARS, _FULL = 200, 0.8  # a scrap seldom answers
_PER_DOUBLING = -1.0  # of a longer passage, which takes the room of others
_NAMES_SOMETHING = 0.85
_NARRATES = -2.8  # if all of it is narration
_GIVES_A_REASON = 0.3
_IN_THE_SAME_ORDER, _MOST_PAIRS = 0.5, 2  # for each pair of the query's words
_GAP_CHARS = 8  # between the two, room for an ending and a short word
# What it is worth to be the sort of answer that the question asks for.
_REASON_ASKED_FOR = 1.1
_CAUSE_ASKED_FOR = 1.6
_PLACE_ASKED_FOR = 2.0
_USER_ASKED_FOR = 1.8

_ASKS_WHY = re.compile(r"(?i)\b(?:why|caus(?:e[sd]?|ing)|reason|wrong)\b")
_ASKS_WHERE = re.compile(
    r"(?i)\bwhere\b|\b(?:which|what)(?:.s the)? (?:\w+ )?(?:file|branch|command|folder|directory)"
)
_ASKS_FOR_THE_USER = re.compile(
    r"(?i)\b(?:i (?:say|said|ask|asked|want|wanted|tell|told)|decided?|agreed?|settled? on)\b"
)
_REASON = re.compile(r"\b(?:because|since|so that|caused?|the (?:issue|problem|reason|fix)|but)\b")
_CAUSE = re.compile(
    r"root cause|found (?:it|the)\b"
    r"|the (?:real |actual )?(?:bug|issue|problem|cause|fix)(?: is| was|[:*])"
)
_PLACE = re.compile(r"\w/[\w.-]")


class Wording:
    def __init__(self, query: str) -> None:
        self._asks_why = bool(_ASKS_WHY.search(query))
        self._asks_where = bool(_ASKS_WHERE.search(query))
        self._asks_for_the_user = bool(_ASKS_FOR_THE_USER.search(query))
        self._pairs = _pairs(query)

    def score(self, event: Event, passage: str) -> float:
        lower = passage.lower()
        fullness = len(passage) / _FULL_CHARS
        score = _FULL * min(fullness, 1) + _PER_DOUBLING * math.log2(max(fullness, 1))
        score += _NAMES_SOMETHING * ("`" in passage)
        if event.speaker == "agent":
            score += _NARRATES * narration.share(passage)
        if _REASON.search(lower):
            score += _GIVES_A_REASON + _REASON_ASKED_FOR * self._asks_why
        if self._asks_why and _CAUSE.search(lower):
            score += _CAUSE_ASKED_FOR
        if self._asks_where and _PLACE.search(passage):
            score += _PLACE_ASKED_FOR
        if self._asks_for_the_user and event.speaker == "user":
            score += _USER_ASKED_FOR
        pairs = sum(_follows(lower, first, second) for first, second in self._pairs)
        return score + _IN_THE_SAME_ORDER * min(pairs, _MOST_PAIRS)


def _pairs(query: str) -> set[tuple[str, str]]:
    """Returns the stems that follow each other, once the commonest words are left out."""
    words = [word for word in terms.words(query.lower()) if word not in terms.STOP_WORDS]
    return set(pairwise(map(terms.stem, words[: terms.MOST_TERMS])))


def _follows(text: str, first: str, second: str) -> bool:
    """Tells whether the second stem comes close after the first, as in "rotate the keys"."""
    return any(second in rest[: _GAP_CHARS + len(second)] for rest in text.split(first)[1:])
