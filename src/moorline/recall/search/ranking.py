"""This module scores passages by the query's terms in them, their turn and their session.

People ask in their own words, so the passage that answers often holds few of the terms, and follows
the one that holds most. The weights were fitted on questions about real coding sessions;
docs/benchmarks.md has the method.
"""

import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from moorline.recall.search.postings import Postings
from moorline.records import Filters
from moorline.store.index_reader import Candidate, Lookup
from moorline.text.dates import DAY
from moorline.text.passages import PASSAGE_BITS, PROSE_KINDS

# What it is worth to have all of the query's terms, by their rarity, in each of these places.
_OWN = 7.3
_PASSAGE_BEFORE, _PASSAGE_AFTER = 5.4, 4.3
_TURN = 4.2
_SESSION = 2.5
_PROMPT = 2.5
_TURN_BEFORE = 1.4
_JUST_BEFORE = 1.5
_IN_PERIOD = 8.0  # of a day or month that the query names
# What a passage is worth for where it stands.
_OPENS = 1.2
_CLOSES_TURN = 1.4
_PER_DOUBLING = -0.65  # of its message's length
_SUBAGENT = -1.0
_PRIOR = {"user": 1.0, "summary": 0.5, "plan": -0.9, "host": -1.4, "call": 0.0, "result": -0.8}

_POOL = 500  # events whose turn and session are looked up
_POOL_OF_TOOLS = 60
_SHORTLIST = 120
_KEYWORDS = 2  # more words than this are a question
_BEST_TURNS, _MESSAGES_PER_TURN = 10, 20
_PASSAGE_CHARS = 200
_REPORT_PASSAGES = 14  # any passage may answer in a report up to this long
_SCRAP_CHARS = 40  # "Done." says nothing of a subject that it does not name
_TYPICAL_TURN_EVENTS = 15
_TYPICAL_OUTPUT_CHARS = 600
_HALF_WAY_EVENTS = 6  # this far from a term, its nearness counts half

Turn = tuple[int, int]  # a session, and the id of the user's message


class Scored(NamedTuple):
    score: float
    event: int
    passage: int | None  # none for tool traffic, which is scored whole


class Ranking:
    """`nearness` is how near in meaning each event is to the query, already weighted."""

    def __init__(
        self,
        index: Lookup,
        found: list[Postings],
        periods: list[tuple[float, float]],
        nearness: Mapping[int, float],
    ) -> None:
        self._index, self._periods, self._nearness = index, periods, nearness
        found = [entry for entry in found if entry.passages or entry.events]
        whole = sum(entry.weight for entry in found)
        self._found = [entry._replace(weight=entry.weight / whole) for entry in found]
        self._in_passage: dict[int, float] = defaultdict(float)
        self._in_message: dict[int, float] = defaultdict(float)
        self._in_event: dict[int, float] = defaultdict(float)
        self._counts: list[Counter[int]] = []  # for each term, its passages in each message
        for _, weight, passages, events in self._found:
            self._counts.append(Counter(row >> PASSAGE_BITS for row in passages))
            _credit(self._in_passage, passages, weight)
            _credit(self._in_message, self._counts[-1], weight)
            _credit(self._in_event, events, weight)
        self._messages = [sorted(counts) for counts in self._counts]
        self._pool = self._pooled()
        self._ends = index.turn_ends({candidate.turn for candidate in self._pool.values()})
        self._in_turn, self._in_session = self._surroundings()
        self._in_turn_before = {
            (session, self._ends[turn]): share for (session, turn), share in self._in_turn.items()
        }

    def _pooled(self) -> dict[int, Candidate]:
        messages = _highest(self._in_message, self._in_message, _POOL)
        others = self._in_event.keys() - self._in_message.keys()
        tools = _highest(others, self._in_event, _POOL_OF_TOOLS)
        candidates = self._index.candidates({*messages, *tools, *self._nearness}, Filters())
        return {candidate.id: candidate for candidate in candidates}

    def _surroundings(self) -> tuple[dict[Turn, float], dict[int, float]]:
        """Scores by BM25, once with turns as the documents and once with sessions."""
        lengths = self._index.session_lengths({one.session for one in self._pool.values()})
        typical = sum(lengths.values()) / max(len(lengths), 1)
        in_turn: dict[Turn, float] = defaultdict(float)
        in_session: dict[int, float] = defaultdict(float)
        pooled = set(self._pool)
        for entry, counts in zip(self._found, self._counts, strict=True):
            by_turn: dict[Turn, int] = defaultdict(int)
            by_session: dict[int, int] = defaultdict(int)
            for id in pooled.intersection(entry.events) | pooled.intersection(counts):
                candidate = self._pool[id]
                by_turn[candidate.session, candidate.turn] += counts.get(id, 1)
                by_session[candidate.session] += counts.get(id, 1)
            for turn, count in by_turn.items():
                length = (self._ends[turn[1]] - turn[1]) / _TYPICAL_TURN_EVENTS
                in_turn[turn] += entry.weight * _saturated(count, math.sqrt(length))
            for session, count in by_session.items():
                in_session[session] += entry.weight * _saturated(count, lengths[session] / typical)
        return in_turn, in_session

    def best(self, *, with_unmatched: bool) -> list[Scored]:
        """Returns the best first. `with_unmatched` adds passages and messages with no term.

        Even then, a query of which history holds two words or fewer gets only what holds them.
        """
        asked = sum(entry.term.share for entry in self._found)
        with_unmatched = with_unmatched and asked > _KEYWORDS
        shortlist = heapq.nlargest(_SHORTLIST, self._pool.values(), key=self._at_a_glance)
        candidates = {candidate.id: candidate for candidate in shortlist}
        if with_unmatched:
            for session, turn in heapq.nlargest(_BEST_TURNS, self._in_turn, key=self._context):
                said = self._index.messages_in(session, turn, self._ends[turn], _MESSAGES_PER_TURN)
                candidates |= {message.id: message for message in said if not _is_scrap(message)}
        closing = self._index.closing(id for id, one in candidates.items() if one.kind == "message")
        matched: dict[int, set[int]] = defaultdict(set)
        for row in self._in_passage:
            if row >> PASSAGE_BITS in candidates:
                matched[row >> PASSAGE_BITS].add(row % (1 << PASSAGE_BITS))
        scored = []
        for id, candidate in candidates.items():
            base = self._of_event(candidate) + _CLOSES_TURN * (id in closing)
            if candidate.kind not in PROSE_KINDS:
                scored.append(Scored(base + self._of_tool_traffic(candidate), id, None))
                continue
            base += _PER_DOUBLING * math.log2(max(candidate.size / _PASSAGE_CHARS, 1))
            numbers = {0, *matched[id], *(number + 1 for number in matched[id])}
            length = candidate.size // _PASSAGE_CHARS + 1
            if with_unmatched and length <= _REPORT_PASSAGES:
                numbers.update(range(length))
            for number in numbers:
                scored.append(Scored(base + self._of_passage(candidate, number), id, number))
        return sorted(scored, key=lambda one: (-one.score, -one.event, one.passage))

    def _at_a_glance(self, candidate: Candidate) -> tuple[float, int]:
        id = candidate.id
        own = _OWN * (self._in_message.get(id) or self._in_event.get(id, 0))
        own *= _length_factor(candidate.size) ** 0.5
        around = self._context((candidate.session, candidate.turn)) + self._timely(candidate)
        return own + around + self._nearness.get(id, 0), id

    def _context(self, turn: Turn) -> float:
        return _TURN * self._in_turn.get(turn, 0) + _SESSION * self._in_session.get(turn[0], 0)

    def _of_event(self, candidate: Candidate) -> float:
        id, turn = candidate.id, (candidate.session, candidate.turn)
        score = self._context(turn) + _TURN_BEFORE * self._in_turn_before.get(turn, 0)
        if candidate.turn != id:
            score += _PROMPT * self._in_message.get(candidate.turn, 0)
        for entry, messages in zip(self._found, self._messages, strict=True):
            place = bisect_left(messages, id)
            if place:
                score += _JUST_BEFORE * entry.weight * _near(id - messages[place - 1])
        role = candidate.speaker if candidate.kind == "message" else candidate.kind
        score += _PRIOR.get(role, 0) + _SUBAGENT * candidate.subagent
        return score + self._timely(candidate) + self._nearness.get(id, 0)

    def _of_passage(self, candidate: Candidate, number: int) -> float:
        row = (candidate.id << PASSAGE_BITS) + number
        score = _OWN * self._in_passage.get(row, 0) + _OPENS * (number == 0)
        if candidate.id not in self._in_message:  # a phrase that runs over two passages
            score += _OWN * self._in_event.get(candidate.id, 0)
        if row - 1 in self._in_passage or row + 1 in self._in_passage:
            score += self._of_neighbours(row)
        return score

    def _of_neighbours(self, row: int) -> float:
        """Scores the terms that a passage lacks, and that the one before or after it holds."""
        score = 0.0
        for _, weight, passages, _ in self._found:
            if row in passages:
                continue
            if row - 1 in passages:
                score += _PASSAGE_BEFORE * weight
            elif row + 1 in passages:
                score += _PASSAGE_AFTER * weight
        return score

    def _of_tool_traffic(self, candidate: Candidate) -> float:
        return _OWN * self._in_event.get(candidate.id, 0) * _length_factor(candidate.size)

    def _timely(self, candidate: Candidate) -> float:
        """A period is still talked of for ten days after it."""
        if not self._periods:
            return 0
        begun = [end for start, end in self._periods if candidate.time >= start - DAY]
        if not begun:
            return 0
        return _IN_PERIOD * max(1 - max(candidate.time - max(begun), 0) / (10 * DAY), 0)


def _is_scrap(message: Candidate) -> bool:
    """The user's "yes" may be the whole answer, so only the agent's words are scraps."""
    return message.speaker == "agent" and message.size < _SCRAP_CHARS


def _highest(ids: Iterable[int], shares: dict[int, float], most: int) -> list[int]:
    """Returns the highest scores, and of equals the newest."""
    return sorted(sorted(ids), key=shares.__getitem__)[-most:]


def _credit(shares: dict[int, float], rows: set[int] | Counter[int], weight: float) -> None:
    for row in rows:
        shares[row] += weight


def _saturated(count: int, relative_length: float) -> float:
    return count / (count + 0.25 + 0.75 * relative_length)


def _near(distance: int) -> float:
    return _HALF_WAY_EVENTS / (_HALF_WAY_EVENTS + distance)


def _length_factor(size: int) -> float:
    """A long text holds any word by chance."""
    return min(1 / (0.75 + 0.25 * math.sqrt(size / _TYPICAL_OUTPUT_CHARS)), 1)
