"""This module tracks where a forgotten string stood, if it is too easy to guess to keep a hash.

A place is an event, a fact or a note's revision, and is called the owner of its gaps. When an older
copy of it arrives, what stands in those gaps is the string, and is erased again.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from moorline.ingest.batches import Storable
from moorline.records import Event, RawEvent, SessionFact
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore
from moorline.text import gaps, literals
from moorline.text.budget import fingerprint
from moorline.text.literals import MARK, Trace

Owned = tuple[str, Sequence[str]]  # an owner, and the texts of its fields


def of_event(key: int) -> str:
    return f"event {key}"


def of_fact(session: str, fact: SessionFact) -> list[str]:
    """A fork states it at the same time in another session, and some hosts state it at any time."""
    return [f"fact {fact.name} in {session}", f"fact {fact.name} at {fact.time}"]


def texts_of(event: Event | RawEvent) -> list[str]:
    return [event.text, event.tool, event.record, *event.paths]


def of_note(uuid: str) -> str:
    """Returns the start of the names of its revisions."""
    return f"note {uuid} "


def within(notes: NoteStore | None, archive: Archive | None) -> Iterator[Owned]:
    """Gives every revision and event."""
    if notes:
        seen: Counter[str] = Counter()  # revisions have other numbers on another machine
        for note in notes.every_revision():
            moment = of_note(note.uuid) + note.updated
            seen[moment] += 1
            yield f"{moment} {seen[moment]}", note.texts()
    if archive:
        for event in archive:
            yield of_event(event.key), texts_of(event)


def facts_within(archive: Archive) -> Iterator[Owned]:
    for session, fact in Intake(archive).every_fact():
        for owner in of_fact(session, fact):
            yield owner, [fact.value]


def gaps_among(erased: Iterable[Owned]) -> dict[str, list[str]]:
    """Returns, by owner, the number of each field that has erasures, and where they stand."""
    found: dict[str, list[str]] = {}
    for owner, texts in erased:
        for field, text in enumerate(texts):
            if MARK in text:
                found.setdefault(owner, []).append(f"{field} {gaps.describe(text)}")
    return found


def strings_in(store: NoteStore, owner: str, texts: Sequence[str]) -> set[str]:
    """Returns the forgotten strings that this copy of a place still holds."""
    strings = set()
    for row in store.gaps(owner):
        field, _, description = row.partition(" ")
        if int(field) < len(texts):
            for content in gaps.contents(texts[int(field)], description):
                if not _is_erased(content):
                    strings.add(content)
    return strings


def _is_erased(content: str) -> bool:
    is_marked = content.startswith(MARK) and content.endswith(MARK)
    return is_marked or content.startswith("[redacted") or len(content) < literals.SHORTEST


def traces_of(strings: Iterable[str]) -> list[Trace]:
    salt, traces = os.urandom(8).hex(), []
    for string in strings:
        traces += [trace._replace(guessable=True) for trace in literals.traces_of(string, salt)]
    return traces


def emptied(store: NoteStore, session: str, items: list[Storable]) -> list[Storable]:
    """Returns what was read of a transcript, without the strings that stand in its gaps."""
    result: list[Storable] = []
    fingerprints = {}
    for item in items:
        if isinstance(item, SessionFact):
            result.append(emptied_fact(store, session, item))
        elif isinstance(item, RawEvent):
            event = _emptied_event(store, item)
            if event.text != item.text:
                fingerprints[fingerprint(item.text)] = fingerprint(event.text)
            kept = tuple(fingerprints.get(message, message) for message in event.kept)
            result.append(event._replace(kept=kept))
        else:
            result.append(item)
    return result


def emptied_fact(store: NoteStore, session: str, fact: SessionFact) -> SessionFact:
    """A session's other titles may fit the same gap, so what stands there goes only here."""
    strings: set[str] = set()
    for owner in of_fact(session, fact):
        strings.update(filter(literals.is_guessable, strings_in(store, owner, [fact.value])))
    return fact._replace(value=literals.erase(fact.value, traces_of(strings)))


def _emptied_event(store: NoteStore, event: RawEvent) -> RawEvent:
    owner = of_event(event.key)
    if not store.gaps(owner):
        return event
    traces = traces_of(strings_in(store, owner, texts_of(event)))
    text, tool, record, *paths = (literals.erase(text, traces) for text in texts_of(event))
    if not any(MARK in field for field in (text, tool, record, *paths)):
        # The text around the gap has changed, so the string could be anywhere.
        return event._replace(text=MARK, paths=())
    return event._replace(text=text, tool=tool, record=record, paths=tuple(paths))
