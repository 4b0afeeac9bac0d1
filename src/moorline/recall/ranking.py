"""Keyword ranking whose cost does not grow with the archive.

FTS5's own BM25 scores every row that holds any word of the query, which for a common word is most
of them. Here FTS5 only says which rows hold a term, up to a cap, and the scoring is done on the
best of those.
"""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

from moorline.records import Filters
from moorline.store.lookup import Candidate, Lookup
from moorline.text.dates import DAY
from moorline.text.terms import Term

# A term in more events than this is common: it ranks what rarer terms find, and its newest events.
CAP = 1_500
_POOL = 800
_TYPICAL_CHARS = 600  # an event of this size is neither helped nor hurt by its length
_LENGTH = 0.25
# An answer often lacks the words of the question just before it. Offsets are from the event that
# holds the term.
_NEARBY = {1: 0.7, -1: 0.5, 2: 0.5, -2: 0.35, 3: 0.25, -3: 0.25}
_SESSION = 1.0  # how much it counts that the other terms occur elsewhere in an event's session
_SATURATION = 0.5
_PERIOD = 2.0
_PRIOR = {
    "message": 1.0,
    "plan": 0.9,
    "call": 0.85,
    "summary": 0.7,
    "result": 0.7,
    "compaction": 0.0,
}
_SUBAGENT = 0.6


class Postings(NamedTuple):
    term: Term
    weight: float
    events: set[int]


def postings(
    index: Lookup, terms: list[Term], filters: Filters, span: tuple[int, int]
) -> list[Postings]:
    """For each term, its inverse document frequency and the events known to hold it."""
    total = max(span[1] - span[0] + 1, 1)
    required = "".join(f" AND {term.match}" for term in terms if term.required)
    found: list[Postings] = []
    rare: list[Postings] = []
    common: list[Postings] = []
    for term in terms:
        events = index.matching(term.match + required, CAP, filters)
        # A common term is taken to be as dense overall as it is in the newest events.
        count = len(events) if len(events) < CAP else CAP * total / (span[1] - events[-1] + 1)
        found.append(
            Postings(term, math.log(1 + (max(total - count, 0) + 1) / (count + 0.5)), set(events))
        )
        if events:
            (rare if len(events) < CAP else common).append(found[-1])
    any_rare = " OR ".join(entry.term.match for entry in rare)
    for entry in common if rare else ():
        entry.events.update(
            index.matching(f"{entry.term.match} AND ({any_rare}){required}", CAP * 2, filters)
        )
    common.sort(key=lambda entry: -entry.weight)
    for together in (
        common[:count] for count in sorted({2, 3, len(common)}) if 1 < count <= len(common)
    ):
        events = index.matching(
            " AND ".join(entry.term.match for entry in together) + required, CAP // 4, filters
        )
        for entry in together:
            entry.events.update(events)
    return found


def scores(
    index: Lookup, found: list[Postings], periods: list[tuple[float, float]]
) -> dict[int, float]:
    """A score for the best events among those that hold at least one term."""
    own: dict[int, float] = defaultdict(float)
    for _, weight, events in found:
        for id in events:
            own[id] += weight
    best = heapq.nlargest(
        _POOL, own, key=lambda id: (own[id] + own.get(id - 1, 0) * _NEARBY[1], id)
    )
    pool = {candidate.id: candidate for candidate in index.candidates(best, Filters())}
    fit = {id: _length_factor(candidate.size) for id, candidate in pool.items()}
    bulk = _relative_lengths(
        index.session_lengths({candidate.session for candidate in pool.values()})
    )
    total: dict[int, float] = defaultdict(float)
    by_session: dict[int, float] = defaultdict(float)
    for _, weight, events in found:
        credit: dict[int, float] = {}
        times: dict[int, float] = defaultdict(float)
        for id in events & pool.keys():
            session = pool[id].session
            times[session] += fit[id]
            credit[id] = max(fit[id], credit.get(id, 0))
            for offset, share in _NEARBY.items():
                if (near := pool.get(id + offset)) and near.session == session:
                    credit[near.id] = max(share * fit[id], credit.get(near.id, 0))
        for id, share in credit.items():
            total[id] += weight * share
        for session, count in times.items():
            by_session[session] += weight * count / (count + _SATURATION * bulk[session])
    whole = sum(entry.weight for entry in found if entry.events)
    return {
        id: (
            total[id]
            + _SESSION * by_session[candidate.session]
            + _PERIOD * whole * _timely(candidate, periods)
        )
        * prior(candidate)
        for id, candidate in pool.items()
    }


def _relative_lengths(lengths: dict[int, int]) -> dict[int, float]:
    """BM25's allowance for length, with sessions as the documents."""
    mean = sum(lengths.values()) / max(len(lengths), 1)
    return {session: 0.25 + 0.75 * length / mean for session, length in lengths.items()}


def _length_factor(size: int) -> float:
    """A long text holds any word by chance."""
    return 1 / (1 - _LENGTH + _LENGTH * math.sqrt(size / _TYPICAL_CHARS))


def prior(candidate: Candidate) -> float:
    return _PRIOR[candidate.kind] * (_SUBAGENT if candidate.subagent else 1)


def _timely(candidate: Candidate, periods: list[tuple[float, float]]) -> float:
    """1 within a period that the query names, and less for ten days after it, when it is still
    being talked of.
    """
    begun = [end for start, end in periods if candidate.time >= start - DAY]
    return max(1 - max(candidate.time - max(begun), 0) / (10 * DAY), 0) if begun else 0
