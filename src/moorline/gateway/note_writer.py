"""This module is the one way in which a note changes.

No caller has a check of its own to remember.
"""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from moorline.errors import Conflict, Invalid, MoorlineError, Refused
from moorline.gateway import authorship, note_checks, retractions
from moorline.gateway.door import Access
from moorline.records import Note
from moorline.store.database import Witness
from moorline.store.notes import NoteStore, stored_fields
from moorline.text import dates

UNCHANGED = "unchanged"
IMPORTED = "imported"


class NoteWrite(NamedTuple):
    """A write holds a note as it should be.

    With a pointer, it revises the revision that it was read at.
    """

    note: Note
    verb: str  # for the revision and the audit log: saved, retracted, imported…
    confirmed: bool = False  # the user has just seen this change and agreed to it
    keeps_date: bool = False  # `updated` comes from the copy that is being imported


def commit(access: Access, change: NoteWrite) -> Note:
    """Apply rules 5, 6, 9 and 10 to a change, and store it.

    Changes that must stand or fall together are committed inside one `store.transaction()`.
    """
    note = change.note
    if note.is_granted:
        cause = f"{note.pointer} belongs to another project"
        raise Refused("binding", cause, "NoteWrite it from there")
    store = note_checks.store_for(access, note.scope)
    current = store.get(note.number) if note.pointer else None
    # A note that a newer pattern would refuse can still be retracted or unpinned.
    if not current or note_checks.text_of(current) != note_checks.text_of(note):
        note = note_checks.admit(access, note)
    if current and stored_fields(note) == stored_fields(current):
        _check_revision(current, note)
        return current._replace(change=UNCHANGED)
    if not change.confirmed:
        authorship.check(access, store, current, note)
        if access.actor == "agent" or (change.verb == IMPORTED and note.author != "user"):
            retractions.check(access, current, note)
    if current:  # the store checks it again, under its lock
        _check_revision(current, note)
    actor = "user" if change.confirmed else access.actor
    with store.transaction():
        _check_topic(store, note)
        saved = store.put(_stamped(note, change.keeps_date), change.verb, actor)
        store.tell(_logger(access, saved))
    return saved


def _logger(access: Access, saved: Note) -> Witness:
    """The line is written just before the commit, so that no change goes unlogged.

    A change that is taken back sooner is logged without its pointer, which was never issued.
    """

    def committing() -> None:
        access.audit.log(
            saved.change,
            pointer=saved.pointer,
            revision=saved.revision,
            origin=saved.origin,
            folder=access.tree.root,
        )

    def rolled_back(error: BaseException) -> None:
        if isinstance(error, Refused):  # the gate logs those
            return
        cause = error.cause if isinstance(error, MoorlineError) else "It was interrupted"
        with suppress(MoorlineError):  # the first failure matters more
            access.audit.log("refused", request=saved.change, rule="rolled back", cause=cause)

    return Witness(committing, rolled_back)


def take_in(store: NoteStore, histories: Sequence[Sequence[tuple[Note, str]]]) -> None:
    """Store revisions that the user's other machine wrote, as it wrote them.

    They passed its gateway, and the caller has applied this one's tombstones and secret patterns.
    The caller logs them once its transaction holds.
    """
    store.put_all(histories)


def _check_revision(current: Note, note: Note) -> None:
    if current.revision != note.revision:
        raise Conflict.over(note.pointer, current.revision, note.revision)


def _check_topic(store: NoteStore, note: Note) -> None:
    """SQLite holds this too, but cannot say which note is in the way."""
    holder = store.by_topic(note.topic_key)
    if holder and note.status == "active" and holder.pointer != note.pointer:
        remedy = "Update or retract that note, or choose another key"
        raise Invalid(f"{holder.pointer} has that topic key", remedy)


def _stamped(note: Note, keeps_date: bool) -> Note:
    now = dates.now()
    return note._replace(
        uuid=note.uuid or str(uuid.uuid4()),
        created=note.created or now,
        updated=note.updated if keeps_date else now,
        verified=note.verified or dates.today(),
    )
