"""This module finds what has outlived the policy's retention periods."""

from typing import NamedTuple

from moorline.pointer import event_ids
from moorline.recall import links
from moorline.records import Note
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore
from moorline.text import dates


class Sweep(NamedTuple):
    """A period of 0 days means that none is set."""

    note_days: int
    history_days: int
    notes: tuple[Note, ...]
    events: int
    cited_events: int  # as old, but spared
    applied: bool


def unused_notes(store: NoteStore, days: int, now: float) -> list[Note]:
    """A constraint does its work from the index without ever being read, so it is spared."""
    if not days:
        return []
    cutoff = dates.iso(max(now - days * dates.DAY, 1))
    unused = []
    for note in store.all():
        is_spared = note.pinned or note.type == "constraint"
        if not is_spared and max(note.updated, note.last_read) < cutoff:
            unused.append(note)
    return unused


def cited_events(store: NoteStore, archive: Archive | None) -> set[int]:
    """Returns the keys of the events that a store's notes quote, or link to in `archive`."""
    current = {note.pointer: note for note in store.every_revision()}
    keys: set[int] = set()
    linked: list[int] = []
    for note in current.values():
        keys.update(int(item.key, 16) for item in note.evidence if item.key)
        linked += event_ids(links.targets(note.content))
    if archive:
        keys.update(Intake(archive).keys(linked))
    return keys
