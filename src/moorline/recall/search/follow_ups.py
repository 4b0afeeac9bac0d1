"""This module finds what became of a hit: how an error ended, and what later reversed a choice.

Each is quoted with a plain label, and the reader judges.
"""

import heapq
import re

from moorline.pointer import event_ids
from moorline.recall.search import excerpts
from moorline.recall.search.postings import Postings
from moorline.recall.sources import event_hit
from moorline.records import Event, Filters, Hit
from moorline.store.views import ArchiveView
from moorline.text import outputs, passages, terms
from moorline.text.passages import PASSAGE_BITS

ENDED, LATER = "how it ended", "later"
_LEADING_HITS = 3
_ASKS_FOR_A_FIX = re.compile(r"(?i)\b(?:fix|solve|resolve|workaround|get a?round)")
_NOT_YET = re.compile(
    r"(?i)\b(?:still|again|same (?:error|problem)|(?:did|does)n.?t (?:work|help))"
)
_TURNS_FOLLOWED = 5
# As a verb that opens a clause, so that "the revert button" is none.
_TAKES_BACK = re.compile(
    r"(?i)(?:^|[.,;:!—-] |\b(?:let['’]?s|please|just|actually|now|we|i|so|and|ve|should|to) )"
    r"(?:revert|undo|undid|scrap|abandon|ditch|drop|roll(?:ed)? back|back(?:ed)? out|go back"
    r"|went back|switch|stop using|forget|don.?t use)|changed my mind|after all|取消|撤回|改用|やめ"
)
_PREFERS = re.compile(r"(?i)\binstead\b|\bno longer\b")  # an agent says these all day
_OPENS_WITH_NO = re.compile(
    r"(?i)\W*(?:no(?:pe)?[,.!](?!.{0,20}\b(?:fine|ok|good)\b)|revert|undo|scrap|never mind)"
)
_TYPED_CHARS = 400  # a longer message of the user's is likely to be a paste
_MOST_ROWS, _READ = 300, 40  # of each sort of likely passage, those looked up and those read
_TURNS_NEAR = 3
# Shares of the query's terms, by rarity: for a hit to be about it, and for a follow-up to be.
_ON_SUBJECT, _SAME_SUBJECT = 0.5, 0.8
_OPENING_CHARS = 240


def added(archive: ArchiveView, hits: list[Hit], query: str, found: list[Postings]) -> list[Hit]:
    """Returns `hits`, with a follow-up moved or put right after the one that it follows."""
    events = archive.events(event_ids(hit.pointer for hit in hits[:_LEADING_HITS]))
    for hit, event in zip(hits, events, strict=False):
        is_error = _is_failure(event) or (event.speaker == "user" and _ASKS_FOR_A_FIX.search(query))
        follow_ups = (
            _ending(archive, event, found) if is_error else _reversal(archive, event, found)
        )
        if not follow_ups:
            continue
        known = {other.pointer: other for other in hits}
        follow_ups = [
            _merged(follow_up, known.get(follow_up.pointer), hit.score) for follow_up in follow_ups
        ]
        hits = [other for other in hits if other.pointer not in {one.pointer for one in follow_ups}]
        place = hits.index(hit) + 1
        return [*hits[:place], *follow_ups, *hits[place:]]
    return hits


def _merged(follow_up: Hit, as_found: Hit | None, score: float) -> Hit:
    if as_found and len(as_found.text) > len(follow_up.text):
        follow_up = follow_up._replace(text=as_found.text)
    return follow_up._replace(score=score)


def _is_failure(event: Event) -> bool:
    return event.action == "run" and event.kind == "result" and not outputs.is_clean(event)


def _held_by(event: Event, found: list[Postings]) -> list[Postings]:
    """Returns the query's terms that an event holds, the rarest first."""
    first_row = event.id << PASSAGE_BITS
    rows = range(first_row, first_row + len(passages.split(event.text)))
    held = [one for one in found if event.id in one.events or not one.passages.isdisjoint(rows)]
    return sorted(held, key=lambda one: -one.weight)


def _ending(archive: ArchiveView, error: Event, found: list[Postings]) -> list[Hit]:
    """Returns the agent's first and last words after the error last appeared in its session."""
    held = _held_by(error, found)
    if not held:
        return []
    every_term = " AND ".join(one.term.match for one in held)
    again = archive.events(archive.lookup.matching(every_term, 20, Filters(session=error.session)))
    last = max((one.id for one in again if _is_failure(one)), default=error.id)
    following = _until_settled(archive, max(last, error.id))
    said = [one for one in following if one.speaker == "agent" and one.kind == "message"]
    done = [one for one in following if one.kind == "call" and one.action in ("edit", "run")]
    shown = {one.id: one for one in said[:1] + said[-1:]}
    if len(said) < 2:
        shown |= {one.id: one for one in done[:1]}
    return [_opening(shown[id], ENDED) for id in sorted(shown)]


def _until_settled(archive: ArchiveView, id: int) -> list[Event]:
    """Returns the rest of the turn; or the last of the turns that the user opened with "still"."""
    turn: list[Event] = []
    turns = 0
    for event in archive.neighbours(id, 0, 60 * _TURNS_FOLLOWED)[1:]:
        if event.speaker == "user":
            turns += 1
            if turns > _TURNS_FOLLOWED or not _NOT_YET.search(event.text[:_OPENING_CHARS]):
                return turn
            turn = []
        elif not event.rewound:
            turn.append(event)
    return turn if len(turn) < 60 * _TURNS_FOLLOWED else []


def _reversal(archive: ArchiveView, choice: Event, found: list[Postings]) -> list[Hit]:
    held = _held_by(choice, found) if choice.kind in ("message", "plan") else []
    whole = sum(one.weight for one in found if one.passages)
    if not held or sum(one.weight for one in held) < _ON_SUBJECT * whole:
        return []
    rows = _likely_reversals(archive, choice, held, whole)
    events = {event.id: event for event in archive.events({row >> PASSAGE_BITS for row in rows})}
    for row in rows:
        id, number = divmod(row, 1 << PASSAGE_BITS)
        later = events.get(id)
        if not later or later.rewound or (later.time, id) <= (choice.time, choice.id):
            continue
        text = "".join(passages.split(later.text)[number : number + 1])
        share = sum(one.weight for one in held if row in one.passages) / whole
        if _reverses(later, text, share) and (
            later.session == choice.session or share >= _SAME_SUBJECT
        ):
            return [_labelled(later, excerpts.joined(later, {number: text}), LATER)]
    reply = archive.neighbours(choice.id, 0, 1)[1:]
    return [_opening(one, LATER) for one in reply if _is_a_no(one)]


def _likely_reversals(
    archive: ArchiveView, choice: Event, held: list[Postings], whole: float
) -> list[int]:
    """Returns later passages that hold nearly all of the query, the last archived first.

    The user reverses a choice in few words, so soon after it one of its terms will do.
    """
    start, end = (id << PASSAGE_BITS for id in (choice.id + 1, _end_of_turns(archive, choice)))
    soon = {row for one in held for row in one.passages if start <= row < end}
    after = Filters(kind="message", since=choice.time)
    likely = set()
    for rows in (soon, _holding(held, _SAME_SUBJECT * whole)):
        newest = heapq.nlargest(_MOST_ROWS, rows)
        said = archive.lookup.among({row >> PASSAGE_BITS for row in newest}, after)
        likely.update([row for row in newest if row >> PASSAGE_BITS in said][:_READ])
    return sorted(likely, reverse=True)


def _holding(held: list[Postings], least: float) -> set[int]:
    """Returns the passages whose terms weigh at least so much."""
    spare = sum(one.weight for one in held) - least
    if spare < 0:
        return set()
    needed = [one.passages for one in held if one.weight > spare]
    rows = set.intersection(*needed) if needed else set().union(*(one.passages for one in held))
    if len(needed) == len(held):
        return rows
    return {
        row for row in rows if sum(one.weight for one in held if row not in one.passages) <= spare
    }


def _end_of_turns(archive: ArchiveView, choice: Event) -> int:
    end = choice.id
    for _ in range(_TURNS_NEAR + 1):
        end = archive.lookup.turn_ends([end])[end]
    return end


def _reverses(later: Event, text: str, share: float) -> bool:
    if later.speaker == "user" and len(later.text) <= _TYPED_CHARS:
        return bool(_TAKES_BACK.search(text) or (share >= _ON_SUBJECT and _PREFERS.search(text)))
    return later.speaker == "agent" and share >= _ON_SUBJECT and bool(_TAKES_BACK.search(text))


def _is_a_no(event: Event) -> bool:
    return event.speaker == "user" and not event.rewound and bool(_OPENS_WITH_NO.match(event.text))


def _opening(event: Event, label: str) -> Hit:
    if event.kind == "call":
        return _labelled(event, terms.around(event.text, 0, excerpts.EXCERPT_BYTES), label)
    texts: dict[int, str] = {}
    for number, text in enumerate(passages.split(event.text)):
        if sum(map(len, texts.values())) < _OPENING_CHARS:
            texts[number] = text
    return _labelled(event, excerpts.joined(event, texts), label)


def _labelled(event: Event, text: str, label: str) -> Hit:
    hit = event_hit(event, text)
    return hit._replace(flags=(*hit.flags, label))
