"""This module merges two stores of notes, once the events that they cite are here."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from moorline.curate import note_merge
from moorline.curate.note_merge import Outcome, Revision
from moorline.gateway import note_writer
from moorline.pointer import Pointer, event_pointer
from moorline.records import Evidence, Note
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore


class Side(NamedTuple):
    """A side is the stores that one machine's links lead into. `notes` is being merged."""

    notes: NoteStore
    personal: NoteStore | None
    archive: Archive | None

    def lasting_name(self, pointer: str) -> str | None:
        """Returns what a pointer's target is called on any machine."""
        _, letter, number = Pointer.parse(pointer)
        if letter == "h":
            keys = Intake(self.archive).keys([number]) if self.archive else []
            return f"h{keys[0]}" if keys else None
        store = self._store(letter)
        note = store.get(number) if store else None
        return f"{letter}{note.uuid}" if note else None

    def pointer(self, lasting_name: str) -> str | None:
        letter, name = lasting_name[0], lasting_name[1:]
        if letter == "h":
            ids = Intake(self.archive).with_keys([int(name)]) if self.archive else []
            return event_pointer(ids[0]) if ids else None
        store = self._store(letter)
        note = store.by_uuid(name) if store else None
        return note.pointer if note else None

    def _store(self, letter: str) -> NoteStore | None:
        if letter == self.notes.prefix:
            return self.notes
        return self.personal if letter == "p" else None


class Destination(NamedTuple):
    """A destination is where one of the other machine's projects is, here."""

    project: str
    archive: Archive | None


def merge(
    ours: Side, theirs: Side, destinations: Mapping[str, Destination], clean: Callable[[str], str]
) -> Outcome:
    """Merges their notes into ours. `destinations` are by the other machine's project ids."""
    # `project new` took these to another project, and an older backup must not mix them in again.
    moved = {uuid for uuid in ours.notes.tombstones("moved note") if not ours.notes.by_uuid(uuid)}
    incoming = [note for note in theirs.notes.every_revision() if note.uuid not in moved]
    pointers = {}  # here, by lasting name
    for uuid in dict.fromkeys(note.uuid for note in incoming):
        known = ours.notes.by_uuid(uuid)
        pointers[ours.notes.prefix + uuid] = known.pointer if known else ours.notes.next_pointer()

    def our_pointer(their_pointer: str) -> str | None:
        name = theirs.lasting_name(their_pointer)
        return name and (pointers.get(name) or ours.pointer(name))

    def name_if_here(their_pointer: str) -> str | None:
        return theirs.lasting_name(their_pointer) if our_pointer(their_pointer) else None

    translated = []
    for note in incoming:
        cleaned = note.with_text(clean)
        here = note_merge.relinked(cleaned, our_pointer)._replace(
            pointer=pointers[ours.notes.prefix + note.uuid],
            evidence=tuple(_repointed(item, destinations) for item in cleaned.evidence),
            last_read="",
        )
        placeless = note_merge.placeless(cleaned, name_if_here)
        translated.append(Revision(here, theirs.notes.actor_of(note), placeless))
    own = [_revision(note, ours, clean) for note in ours.notes.every_revision()]
    outcome = note_merge.merge(own, translated)
    note_writer.take_in(ours.notes, outcome.histories)
    return outcome


def _revision(note: Note, side: Side, clean: Callable[[str], str]) -> Revision:
    placeless = note_merge.placeless(note.with_text(clean), side.lasting_name)
    return Revision(note, side.notes.actor_of(note), placeless)


def _repointed(item: Evidence, destinations: Mapping[str, Destination]) -> Evidence:
    project, archive = destinations.get(item.project) or (item.project, None)
    event = archive.by_key(int(item.key, 16)) if archive and item.key else None
    return item._replace(project=project, pointer=event.pointer if event else "")
