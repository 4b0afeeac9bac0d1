"""Relay is the last resort: it reads the archive in shards, matching more loosely than an index.

Each pass leaves a line in the tried-log, such as `loose h1-h4000 refundledger`. Given that log
again, a later call skips what it covers, so a search can be resumed, or shared between agents,
without doing anything twice.
"""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from moorline.errors import Invalid
from moorline.pointer import Pointer
from moorline.recall import search
from moorline.recall.names.resolve import EXCERPT_BYTES
from moorline.recall.sources import Sources, event_hit
from moorline.records import Event, Filters, Hit
from moorline.text import spelling, terms

_SHARD = 1_000
_HITS = 3
_WINDOW = 600
Ranges = list[tuple[int, int]]


class Relay(NamedTuple):
    """`complete` is True when there is a citation, or when every pass has covered the whole
    archive.
    """

    query: str
    hits: tuple[Hit, ...]
    tried: tuple[str, ...]
    complete: bool
    gap: str = ""  # why history was incomplete, if it was


def relay(sources: Sources, query: str, tried: Sequence[str], seconds: float) -> Relay:
    deadline = time.monotonic() + seconds
    words = [terms.folded(word) for term in terms.parse(query) for word in _words(term.text)]
    words = list(dict.fromkeys(words))
    if not words:
        raise Invalid("The query has no letters or digits", "Give a name or a few words")
    subject = "+".join(words)
    covered, others = _read_log(tried, subject)
    hits, finished = _scan(sources, words, covered, deadline)
    if not hits:
        hits = _by_search(sources, query)
    log = []
    for label, ranges in covered.items():
        log += [f"{label} h{first}-h{last} {subject}" for first, last in _merged(ranges)]
    return Relay(query, tuple(hits), (*others, *log), bool(hits) or finished, sources.gap)


def _by_search(sources: Sources, query: str) -> list[Hit]:
    """Search respells words one by one, and looks in notes, so it may find what a scan did not."""
    results = search.answer(sources, query, _HITS, Filters())
    flags = tuple(f"without {word}" for word in results.unmatched[:_HITS])
    return [hit._replace(rung="search", flags=(*hit.flags, *flags)) for hit in results.hits]


def _scan(
    sources: Sources, words: list[str], covered: dict[str, Ranges], deadline: float
) -> tuple[list[Hit], bool]:
    """Returns the first hits, and whether every pass finished. `covered` grows as it goes."""
    started = False
    for label, find in _passes(words):
        for first, last in _shards(sources.archive.span(), covered.setdefault(label, [])):
            if started and time.monotonic() >= deadline:  # every call gets through one shard
                return [], False
            started = True
            hits = _hits_in(sources.archive.between(first, last), find, label)
            if len(hits) == _HITS:  # the rest of the shard was not read
                first = Pointer.parse(hits[-1].pointer).number
            covered[label].append((first, last))
            if hits:
                return hits, False
    return [], True


def _hits_in(events: list[Event], find: Callable[[str], int], label: str) -> list[Hit]:
    hits = []
    for event in reversed(events):
        position = find(terms.folded(event.text))
        if position >= 0:
            excerpt = terms.around(event.text, position, EXCERPT_BYTES)
            hits.append(event_hit(event, excerpt, rung=label))
            if len(hits) == _HITS:
                break
    return hits


def _words(text: str) -> list[str]:
    return terms.parts(text) if text.isascii() else re.findall(r"[^\W_]+", text)


def _read_log(tried: Sequence[str], subject: str) -> tuple[dict[str, Ranges], list[str]]:
    covered: dict[str, Ranges] = {}
    others = []
    for line in dict.fromkeys(tried):
        entry = re.fullmatch(r"(loose|near|fuzzy) h(\d{1,18})-h(\d{1,18}) (\S+)", line.strip())
        if entry and entry[4] == subject:
            covered.setdefault(entry[1], []).append((int(entry[2]), int(entry[3])))
        else:
            others.append(line)
    return covered, others


def _merged(ranges: Ranges) -> Ranges:
    merged: Ranges = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged


def _shards(span: tuple[int, int], covered: Ranges) -> Iterator[tuple[int, int]]:
    """Yields what is not yet covered, newest first."""
    lowest, top = max(span[0], 1), span[1]
    for first, last in reversed([(0, lowest - 1), *_merged(covered)]):
        floor = max(last + 1, lowest)
        for end in range(top, floor - 1, -_SHARD):
            yield max(end - _SHARD + 1, floor), end
        top = min(top, first - 1)


def _passes(words: list[str]) -> Iterator[tuple[str, Callable[[str], int]]]:
    """Yields ways to find the words in folded text, each looser than the last."""
    joined = re.compile(r"[\W_]{0,3}".join(map(re.escape, words)))
    yield "loose", lambda text: match.start() if (match := joined.search(text)) else -1
    if len(words) > 1:
        yield "near", lambda text: _together([terms.stem(word) for word in words], text)
    if len(whole := "".join(words)) >= 6:
        yield "fuzzy", lambda text: spelling.position_in(whole, text)


def _together(stems: list[str], text: str) -> int:
    if all(stem in text for stem in stems):
        for anchor in re.finditer(re.escape(max(stems, key=len)), text):
            window = text[max(anchor.start() - _WINDOW // 2, 0) : anchor.end() + _WINDOW // 2]
            if all(stem in window for stem in stems):
                return anchor.start()
    return -1
