"""This module finds where in history a quote was said."""

import re
from collections.abc import Iterable

from moorline.records import Event, Evidence, Note
from moorline.store.views import ArchiveView
from moorline.text import passages, pastes, sentences, terms
from moorline.text.budget import size

_LONGEST_WIDENING = 1_500
_WHOLE_CHARS = 500
_SHORT_BYTES = 400  # any word of so short a message may negate any other
_CANDIDATES = 200
_RECENT = 300  # the newest events, which the index may not have reached


def said_by_user(event: Event) -> bool:
    return event.speaker == "user" and event.kind == "message" and not event.rewound


def cite(quote: str, event: Event, project: str) -> Evidence | None:
    """Returns evidence if `event` holds the quote, with any words that could negate the user's."""
    if not (span := sentences.locate(quote, event.text)):
        return None
    speaker: str = "rewound" if event.rewound else event.speaker
    if said_by_user(event):
        if typed := _as_typed(quote, event.text):
            return Evidence(typed, event.pointer, "user", project, f"{event.key:x}")
        speaker = "paste"
    return Evidence(
        " ".join(event.text[span[0] : span[1]].split()),
        event.pointer,
        speaker,
        project,
        f"{event.key:x}",
    )


def _as_typed(quote: str, message: str) -> str:
    """Returns the quote with its surroundings, or nothing if it is from a paste or a log."""
    for part in pastes.parts(message):
        text = message[part.start : part.end]
        if part.form != "typed" or not (span := sentences.locate(quote, text)):
            continue
        if size(text) <= _SHORT_BYTES:
            return " ".join(text.split())
        if len(whole := sentences.widen(text, *span)) <= len(quote) + _LONGEST_WIDENING:
            return whole
    return ""


def of_event(event: Event, project: str) -> Evidence:
    """Returns evidence for a bare pointer: all of a short event, or how a longer one opens."""
    opening = event.text
    if len(opening) > _WHOLE_CHARS:
        opening = passages.split(opening)[0]
    return cite(opening, event, project) or Evidence(
        "(no text)", event.pointer, event.speaker, project, f"{event.key:x}"
    )


def find(archive: ArchiveView, quote: str, project: str) -> Evidence | None:
    """Prefers the user's own message, since an agent often repeats what it was told."""
    longest = max(re.findall(r"\w+", quote), key=len, default="")
    inner = terms.phrase(" ".join(quote.split()[1:-1]) or quote)  # the outer words may be cut short

    def candidates() -> Iterable[Event]:
        for id in archive.said_with(longest):
            yield from filter(said_by_user, archive.events([id]))
        ids = archive.lookup.matching(inner, _CANDIDATES) if inner else []
        last = archive.span()[1]
        yield from sorted(
            archive.events([*ids, *range(last, last - _RECENT, -1)]),
            key=lambda event: event.rewound,
        )

    return next(filter(None, (cite(quote, event, project) for event in candidates())), None)


def source_of(archive: ArchiveView, evidence: Evidence) -> Event | None:
    """Finds the event behind evidence by its key, since a rebuilt archive has other pointers."""
    return archive.by_key(int(evidence.key, 16)) if evidence.key else None


def repointed(archive: ArchiveView, note: Note) -> Note:
    """Returns the note with each quote's pointer in this archive, or with none if it is absent."""
    sources = [source_of(archive, item) for item in note.evidence]
    pairs = zip(note.evidence, sources, strict=True)
    return note._replace(
        evidence=tuple(
            item._replace(pointer=event.pointer if event else "") for item, event in pairs
        )
    )
