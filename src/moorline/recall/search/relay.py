"""Relay finishes the loose scan that search only has time to begin, in shards.

Each pass leaves a line in the tried-log, such as `loose h1-h4000 refundledger`. Given that log
again, a later call skips what it covers, so a search can be resumed, or shared between agents,
without doing anything twice.
"""

import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from moorline.errors import Invalid
from moorline.pointer import Pointer
from moorline.recall import search
from moorline.recall.search import scan
from moorline.recall.sources import Sources
from moorline.records import Filters, Hit

_SHARD = 1_000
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
    words = scan.words_of(query)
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
    results = search.answer(sources, query, scan.HITS, Filters(), scans=False)
    flags = tuple(f"without {word}" for word in results.unmatched[: scan.HITS])
    return [hit._replace(rung="search", flags=(*hit.flags, *flags)) for hit in results.hits]


def _scan(
    sources: Sources, words: list[str], covered: dict[str, Ranges], deadline: float
) -> tuple[list[Hit], bool]:
    """Returns the first hits, and whether every pass finished. `covered` grows as it goes."""
    started = False
    for label, find in scan.passes(words):
        for first, last in _shards(sources.archive.span(), covered.setdefault(label, [])):
            if started and time.monotonic() >= deadline:  # every call gets through one shard
                return [], False
            started = True
            hits = scan.hits_in(sources.archive.between(first, last), find, label)
            if len(hits) == scan.HITS:  # the rest of the shard was not read
                first = Pointer.parse(hits[-1].pointer).number
            covered[label].append((first, last))
            if hits:
                return hits, False
    return [], True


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
