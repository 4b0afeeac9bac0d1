"""The user's own past compactions, run again: what the summary kept, and what the card would have added."""

import re
from typing import NamedTuple

from moorline.recall import briefing
from moorline.recall.resolve import Resolver
from moorline.recall.sources import Sources
from moorline.records import Event, Session
from moorline.text import dates, names
from moorline.text.budget import fingerprint, size

_NEXT_EVENTS = 60  # about forty messages
_EARLIER_EVENTS = 3_000
_WORDS_CHARS, _SHORTEST_MESSAGE = 120, 20


class Replayed(NamedTuple):
    """A needed name occurred before the compaction, and the user or a tool call used it soon after."""

    session: str
    host: str
    pointer: str
    date: str
    needed: int
    needed_in_summary: int
    needed_with_card: int
    needed_resolved: int  # explained by one `resolve`, from an event before the compaction
    messages: int
    messages_in_summary: int
    messages_with_card: int
    card_bytes: int
    summary: str
    card: str


def replay(sources: Sources, policy: str, limit: int) -> list[Replayed]:
    found: dict[int, Replayed] = {}
    for session in sources.archive.sessions():
        outline = sources.archive.outline(session.id)
        for position in reversed(range(len(outline))):
            if len(found) == limit:
                return list(found.values())
            if outline[position][2] == "compaction" and outline[position][0] not in found and position:
                found[outline[position][0]] = _replayed(sources, policy, session, outline, position)
    return list(found.values())


def _names(events: list[Event]) -> set[str]:
    return {name.rpartition("/")[2] for event in events for name in names.mentions(event.text)}


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _replayed(
    sources: Sources, policy: str, session: Session, outline: list[tuple[int, str, str, int]], position: int
) -> Replayed:
    archive, ids = sources.archive, [id for id, *_ in outline]
    compaction, *after = archive.events(ids[position : position + _NEXT_EVENTS])
    said = archive.events(id for id, *label, _ in outline[:position] if label == ["user", "message"])
    kept = archive.kept_at(compaction.id)
    summary = next((event.text for event in after[:3] if event.kind == "summary"), "")
    alone = "\n".join([summary, *(event.text for event in said if fingerprint(event.text) in kept)])
    card = briefing.as_of(sources, policy, outline[: position + 1])
    used = _names([event for event in after if event.speaker == "user" or event.kind == "call"])
    needed = sorted(used & _names(archive.events(ids[max(position - _EARLIER_EVENTS, 0) : position])))
    openings = [_letters(event.text[:_WORDS_CHARS]) for event in said if len(event.text) >= _SHORTEST_MESSAGE]
    windows = (alone, f"{alone}\n{card}")
    in_summary, with_card = (sum(names.position_of(name, window) >= 0 for name in needed) for window in windows)
    quoted_by_host, quoted_with_card = (sum(map(_letters(window).__contains__, openings)) for window in windows)
    resolver, earlier = Resolver(sources), {f"h{id}" for id in ids[:position]}
    resolved = sum(any(hit.pointer in earlier for hit in resolver.resolve(name).hits) for name in needed)
    return Replayed(
        session.name,
        session.host,
        compaction.pointer,
        dates.iso(compaction.time),
        len(needed),
        in_summary,
        with_card,
        resolved,
        len(openings),
        quoted_by_host,
        quoted_with_card,
        size(card),
        summary,
        card,
    )
