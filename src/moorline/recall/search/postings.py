"""This module finds the passages and events that hold each term, at a bounded cost.

FTS5's own BM25 scores every row that holds any word of the query, which for a common word is most
of them. Here FTS5 only says which rows hold a term, up to a cap.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from moorline.records import Filters
from moorline.store.index_reader import Lookup
from moorline.text.passages import PASSAGE_BITS
from moorline.text.terms import Term

# A term in more rows than its cap is common: it ranks what rarer terms find, and its newest rows.
CAP = 1_200
_RAREST = 8  # of the rare terms, those whose older rows are looked through for the common ones
_EVENTS_PER_PASSAGE = 0.25  # tool traffic is looked at less: it seldom holds the answer


class Postings(NamedTuple):
    term: Term
    weight: float  # its rarity
    passages: set[int]
    events: set[int]  # of every kind, tool traffic too


def of(index: Lookup, terms: list[Term], filters: Filters, span: tuple[int, int]) -> list[Postings]:
    required = "".join(f" AND {term.match}" for term in terms if term.required)
    newest_passages = [index.passages(term.match, CAP, filters) for term in terms]
    weights = [_rarity(rows, index.passage_count(), span) for rows in newest_passages]
    matches = [term.match for term in terms]
    event_cap = int(CAP * _EVENTS_PER_PASSAGE)

    def events_with(match: str, limit: int) -> list[int]:
        return index.matching(match + required, limit, filters)

    def passages_with(match: str, limit: int) -> list[int]:
        return index.passages(match, limit, filters)

    newest_events = [events_with(match, event_cap) for match in matches]
    passages = _completed(newest_passages, matches, weights, passages_with, CAP)
    events = _completed(newest_events, matches, weights, events_with, event_cap)
    if required:  # a phrase may run from one passage into the next
        allowed = set(index.matching(required.removeprefix(" AND "), CAP, filters))
        passages = [{row for row in rows if row >> PASSAGE_BITS in allowed} for rows in passages]
    shares = [weight * term.share for weight, term in zip(weights, terms, strict=True)]
    return list(map(Postings, terms, shares, passages, events))


def _rarity(rows: list[int], total: int, span: tuple[int, int]) -> float:
    """A common term is taken to be as dense overall as it is in the newest events."""
    count: float = len(rows)
    if count == CAP:
        count *= (span[1] - span[0] + 1) / (span[1] - (rows[-1] >> PASSAGE_BITS) + 1)
    return math.log(1 + (max(total - count, 0) + 1) / (count + 2))


def _completed(
    newest: list[list[int]],
    matches: list[str],
    weights: list[float],
    find: Callable[[str, int], list[int]],
    cap: int,
) -> list[set[int]]:
    """Gives each common term the older rows that hold a rare term, or other common ones, too."""
    found = list(map(set, newest))
    rarest_first = sorted(range(len(matches)), key=lambda place: -weights[place])
    common = [place for place in rarest_first if len(newest[place]) == cap]
    rare = [matches[place] for place in rarest_first if 0 < len(newest[place]) < cap]
    any_rare = " OR ".join(rare[:_RAREST])
    for place in common if rare else ():
        found[place].update(find(f"{matches[place]} AND ({any_rare})", cap * 2))
    for count in sorted({2, 3, len(common)}.intersection(range(2, len(common) + 1))):
        rows = find(" AND ".join(matches[place] for place in common[:count]), cap // 4)
        if not rows:
            break
        for place in common[:count]:
            found[place].update(rows)
    return found
