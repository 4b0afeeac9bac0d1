"""What has outlived the policy's retention periods."""

from typing import NamedTuple

from moorline.recall import links
from moorline.records import Note
from moorline.store.archive import Archive
from moorline.store.intake import Intake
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
    """A constraint does its work from the index without ever being read, so it is spared like a pinned note."""
    cutoff = dates.iso(max(now - days * dates.DAY, 1))
    exposed = (
        [note for note in store.all() if not note.pinned and note.type != "constraint"]
        if days
        else []
    )
    return [note for note in exposed if max(note.updated, note.last_read) < cutoff]


def old_events(
    archive: Archive, stores: list[NoteStore], days: int, now: float
) -> tuple[list[int], int]:
    """The events to erase, and how many more were spared because a note cites them."""
    intake = Intake(archive)
    if not (old := intake.older_than(now - days * dates.DAY) if days else []):
        return [], 0
    notes = [note for store in stores for note in store.all(inactive=True)]
    cited = set(
        intake.with_keys(int(item.key, 16) for note in notes for item in note.evidence if item.key)
    )
    cited.update(
        int(target[1:])
        for note in notes
        for target in links.targets(note.content)
        if target[0] == "h"
    )
    return [id for id in old if id not in cited], len(cited.intersection(old))
