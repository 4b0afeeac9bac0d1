"""This module measures by their words whether two texts say the same, or opposite things."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from math import ceil
from typing import NamedTuple

from moorline.text import terms

_NEGATION = re.compile(r"(?i)\b(?:not|no|never|without|avoid|cannot|dont|\w+n['’]t)\b|[不别勿禁]")
_OF_RULES = frozenset("always avoid cannot don dont must never please without".split())
_SAME_SUBJECT = 0.6  # the share of the shorter statement's words that the other has too
_COMPARED = 20  # earlier statements, for each of a statement's rarest words


class Statement(NamedTuple):
    words: frozenset[str]
    denies: bool
    numbers: frozenset[str] = frozenset()
    opening: str = ""  # the first of its words


def share_in_common(one: Set[str], other: Set[str]) -> float:
    """Returns the share of all their words that both sets hold, from 0 to 1."""
    if one == other:
        return 1.0
    return len(one & other) / len(one | other)


def statement(text: str) -> Statement:
    found = re.findall(rf"[{terms.CJK}]|\w+", terms.folded(text))
    informative = [word for word in found if word not in terms.STOP_WORDS and word not in _OF_RULES]
    numbers = frozenset(re.findall(r"\d+", text))
    stems = list(map(terms.stem, informative))
    return Statement(frozenset(stems), bool(_NEGATION.search(text)), numbers, "".join(stems[:1]))


def repeats(one: Statement, other: Statement, share: float) -> bool:
    """One word swapped for another ("tabs" for "spaces") may be the point; a word added is not."""
    if (one.denies, one.numbers) != (other.denies, other.numbers):
        return False
    is_within = one.words <= other.words or other.words <= one.words
    return is_within and bool(one.words) and share_in_common(one.words, other.words) >= share


def contradicts(one: Statement, other: Statement) -> bool:
    """One denies what the other says, or they are alike but for one word or number."""
    shared = one.words & other.words
    if len(shared) < 2 or len(shared) < _SAME_SUBJECT * min(len(one.words), len(other.words)):
        return False
    own, others = one.words - shared, other.words - shared
    if one.denies != other.denies:
        # "Use tabs" and "never use spaces" agree.
        return not (own and others) or len(shared) >= 2 * max(len(own), len(others)) + 1
    is_numbering = one.numbers != other.numbers and len(shared) < 3  # step 1, and step 2
    is_swap = len(own) == len(others) == 1 and one.opening == other.opening
    return is_swap and not one.denies and not is_numbering


def likely_pairs(statements: Sequence[Statement]) -> Iterator[tuple[int, int]]:
    """Yields the places of those that share a rare word, the earlier first, in linear time."""
    counts = Counter(word for one in statements for word in one.words)
    holders: dict[str, list[int]] = defaultdict(list)
    for place, one in enumerate(statements):
        # If enough of its words are shared, then one of these is.
        enough = len(one.words) - ceil(_SAME_SUBJECT * len(one.words)) + 1
        rarest = sorted(one.words, key=lambda word: (counts[word], word))[: min(enough + 1, 6)]
        earlier = {other for word in rarest for other in holders[word][-_COMPARED:]}
        yield from ((other, place) for other in sorted(earlier))
        for word in rarest:
            holders[word].append(place)
