"""This module turns scored passages into hits: the best of each event, and nothing twice."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import accumulate

from moorline.recall.search.ranking import Scored
from moorline.recall.search.wording import Wording
from moorline.recall.sources import event_hit
from moorline.records import Event, Hit
from moorline.store.views import ArchiveView
from moorline.text import likeness, narration, passages, sentences, terms
from moorline.text.budget import one_line, size

EXCERPT_BYTES = 320  # of tool traffic
_PER_EVENT = 4
_BYTES_PER_HIT = 290
_FEWEST_HITS = 10
_LABEL_BYTES, _HEADING_BYTES = 20, 85  # what showing a hit takes, and its session
_READ_PER_HIT = 7  # passages whose text is looked at, since some repeat others
# Such a link says the name twice.
_LINK_TO_FILE = re.compile(r"(\[[^\]]{1,200}\.\w{1,5}(?::\d+)?\])\(/[^) ]{1,400}\)")
_CUTS_IN_A_ROW = re.compile(r"…(?: …)+")
_MORE_OUTPUT = -1.5  # for each better hit that is tool traffic too
_REWOUND = -3.0
_REPEATS = 0.6  # the share of the shorter passage's words that the other has too
_FEWEST_WORDS = 8
_ALIKE_OUTPUT = 0.85


@dataclass
class _Chosen:
    event: Event
    score: float
    texts: dict[int, str] = field(default_factory=dict)  # by the passage's number
    repeated: bool = False

    def hit(self) -> Hit:
        hit = event_hit(self.event, joined(self.event, self.texts), self.score)
        return hit._replace(flags=(*hit.flags, "repeated")) if self.repeated else hit


def joined(event: Event, texts: dict[int, str]) -> str:
    """Returns some passages of an event on one line, with each cut marked."""
    if event.kind not in passages.PROSE_KINDS:
        return texts[0]
    pieces, expected = [], 0
    for number in sorted(texts):
        if number != expected:
            pieces.append(" … ")
        pieces.append(texts[number])
        expected = number + 1
    if expected < len(passages.split(event.text)):
        pieces.append(" …")
    return _LINK_TO_FILE.sub(r"\1(…)", _CUTS_IN_A_ROW.sub("…", one_line("".join(pieces))))


def hits(
    archive: ArchiveView, ranked: list[Scored], query: str, words: list[str], limit: int
) -> list[Hit]:
    """Returns the best passages that fit the room which `limit` hits are given."""
    chosen: dict[int, _Chosen] = {}
    shown: list[tuple[_Chosen, set[str]]] = []
    room = max(limit, _FEWEST_HITS) * _BYTES_PER_HIT
    read = _with_text(archive, ranked[: (limit + 4) * _READ_PER_HIT], Wording(query))
    for score, event, number, text in read:
        entry = chosen.get(event.id) or _Chosen(event, score)
        if number in entry.texts or len(entry.texts) >= _PER_EVENT:
            continue
        if event.kind not in passages.PROSE_KINDS:
            text = terms.excerpt(text, words, EXCERPT_BYTES)
        elif event.speaker == "agent":
            text = _without_steps(text, words)
        bag = _words_in(event, text)
        if twin := next((one for one, old in shown if _repeats(event, bag, one.event, old)), None):
            twin.repeated = twin.repeated or twin.event is not event
            continue
        if not entry.texts:
            if len(chosen) == limit:
                break
            is_new_session = all(one.event.session != event.session for one in chosen.values())
            room -= _LABEL_BYTES + _HEADING_BYTES * is_new_session
        added = {number: text} | _introduced(event, number, text) | _qualifiers(event, number)
        room -= size(joined(event, added))
        if room < 0 and chosen:
            break
        entry.texts |= added
        chosen[event.id] = entry
        shown.append((entry, bag))
    return [entry.hit() for entry in chosen.values()]


def _without_steps(text: str, words: list[str]) -> str:
    """Cuts "Let me check the tests.", unless the passage would lose a word that was asked for."""
    rest = narration.without_steps(text)
    if rest == text:
        return text
    before, after = terms.folded(text), terms.folded(rest)
    if any(stem in before and stem not in after for stem in map(terms.stem, words)):
        return text
    return rest


def _introduced(event: Event, number: int, text: str) -> dict[int, str]:
    """A passage that ends in a colon says little without the next."""
    if event.kind not in passages.PROSE_KINDS or not text.rstrip("*\n ").endswith((":", "：")):
        return {}
    return dict(enumerate(passages.split(event.text)[number + 1 : number + 2], number + 1))


def _qualifiers(event: Event, number: int) -> dict[int, str]:
    """Returns the passages that hold the lead-in of the user's words, and what answers them."""
    if event.speaker != "user" or event.kind != "message":
        return {}
    texts = passages.split(event.text)
    ends = list(accumulate(map(len, texts)))
    start = ends[number] - len(texts[number].lstrip())
    end = start + len(texts[number].strip())
    first, last = sentences.surroundings(event.text, start, end)
    first += len(event.text[first:]) - len(event.text[first:].lstrip())
    numbers = [bisect_right(ends, place) for place in (first, last - 1)]
    return {other: texts[other] for other in numbers if 0 <= other < len(texts)}


def _with_text(
    archive: ArchiveView, ranked: list[Scored], wording: Wording
) -> list[tuple[float, Event, int, str]]:
    events = {event.id: event for event in archive.events({one.event for one in ranked})}
    read = []
    outputs = 0
    for score, id, number in ranked:
        if not (event := events.get(id)) or event.kind == "compaction":
            continue
        score += _REWOUND * event.rewound
        if number is None:
            read.append((score + _MORE_OUTPUT * min(outputs, 4), event, 0, event.text))
            outputs += 1
            continue
        for text in passages.split(event.text)[number : number + 1]:
            read.append((score + wording.score(event, text), event, number, text))
    return sorted(read, key=lambda one: -one[0])


def _words_in(event: Event, text: str) -> set[str]:
    """Output differs in line numbers and timings from one run to the next."""
    if event.kind == "result":
        return set(re.findall(r"[^\W\d]+", text.lower()))
    return set(terms.words(text.lower()))


def _repeats(event: Event, bag: set[str], earlier: Event, earlier_bag: set[str]) -> bool:
    if event.kind in passages.PROSE_KINDS and earlier.kind in passages.PROSE_KINDS:
        if bag == earlier_bag:
            return event.speaker == earlier.speaker or len(bag) >= _FEWEST_WORDS
        # A "not" or another number may be the whole point.
        differing = " ".join(bag ^ earlier_bag)
        if len(bag ^ earlier_bag) <= 2 and re.search(r"\d|\b(?:no|not|never|t)\b", differing):
            return False
        is_long = min(len(bag), len(earlier_bag)) >= _FEWEST_WORDS + 2
        return is_long and len(bag & earlier_bag) > _REPEATS * min(len(bag), len(earlier_bag))
    is_like = (event.kind, event.status) == (earlier.kind, earlier.status)
    return is_like and likeness.share_in_common(bag, earlier_bag) >= _ALIKE_OUTPUT
