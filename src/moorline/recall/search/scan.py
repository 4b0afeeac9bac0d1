"""This module matches more loosely than an index can, by reading events.

Search does so briefly when a word is in no index. Relay does so until the archive ends.
"""

import re
import time
from collections.abc import Callable, Iterable, Iterator

from moorline.recall.search.excerpts import EXCERPT_BYTES
from moorline.recall.search.query import Query
from moorline.recall.sources import event_hit
from moorline.records import Event, Filters, Hit
from moorline.store.views import ArchiveView
from moorline.text import spelling, terms

HITS = 3
_WINDOW = 600
_BATCH = 500
_SECONDS = 1.5  # that a search spends on reading
_SHORTEST_SOUGHT = 4  # fewer letters are inside some word by chance
_SHORTEST_FUZZY = 10  # for one word, since a shorter one is as near to other words as to itself
_SHORTEST_FUZZY_NAME = 6
_WORDS_OF_A_NAME = 2
Find = Callable[[str], int]


def briefly(archive: ArchiveView, asked: Query, filters: Filters) -> tuple[list[Hit], bool]:
    """Returns loose hits for a query with unmatched words, and whether there was time to look.

    A longer query is looked for only in the events that hold its other words.
    """
    words = words_of(" ".join(term.text for term in asked.terms))
    if len("".join(words)) < _SHORTEST_SOUGHT:
        return [], True
    held = " AND ".join(term.match for term in asked.terms if term.text not in asked.unmatched)
    batches: Iterable[list[Event]] = _newest_first(archive)
    if held and len(asked.terms) > _WORDS_OF_A_NAME:
        batches = [archive.events(sorted(archive.lookup.matching(held, _BATCH, filters)))]
    deadline, ways = time.monotonic() + _SECONDS, list(passes(words))
    for events in batches:
        if time.monotonic() > deadline:
            return [], False
        if filters != Filters():
            passing = archive.lookup.among((event.id for event in events), filters)
            events = [event for event in events if event.id in passing]
        for label, find in ways:
            if hits := hits_in(events, find, label):
                return [hit._replace(flags=(*hit.flags, "loose match")) for hit in hits], True
    return [], True


def _newest_first(archive: ArchiveView) -> Iterator[list[Event]]:
    lowest, highest = archive.span()
    for last in range(highest, lowest - 1, -_BATCH):
        yield archive.between(last - _BATCH + 1, last)


def words_of(query: str) -> list[str]:
    words = [terms.folded(word) for term in terms.parse(query) for word in _words(term.text)]
    return list(dict.fromkeys(words))


def _words(text: str) -> list[str]:
    return terms.parts(text) if text.isascii() else re.findall(r"[^\W_]+", text)


def hits_in(events: list[Event], find: Find, label: str) -> list[Hit]:
    hits = []
    for event in reversed(events):
        position = find(terms.folded(event.text))
        if position >= 0:
            excerpt = terms.around(event.text, position, EXCERPT_BYTES)
            hits.append(event_hit(event, excerpt, rung=label))
            if len(hits) == HITS:
                break
    return hits


def passes(words: list[str]) -> Iterator[tuple[str, Find]]:
    """Yields ways to find the words in folded text, each looser than the last."""
    joined = re.compile(r"[\W_]{0,3}".join(map(re.escape, words)))
    yield "loose", lambda text: match.start() if (match := joined.search(text)) else -1
    if len(words) > 1:
        yield "near", lambda text: _together([terms.stem(word) for word in words], text)
    whole = "".join(words)
    if len(whole) >= (_SHORTEST_FUZZY_NAME if len(words) > 1 else _SHORTEST_FUZZY):
        yield "fuzzy", lambda text: spelling.position_in(whole, text)


def _together(stems: list[str], text: str) -> int:
    if all(stem in text for stem in stems):
        for anchor in re.finditer(re.escape(max(stems, key=len)), text):
            window = text[max(anchor.start() - _WINDOW // 2, 0) : anchor.end() + _WINDOW // 2]
            if all(stem in window for stem in stems):
                return anchor.start()
    return -1
