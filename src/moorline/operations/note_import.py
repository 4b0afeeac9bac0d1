"""This module imports notes. A bad note never stops the rest, and an import can be rerun."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from moorline.curate import forgotten_text, markdown, portable_links
from moorline.errors import Conflict, Invalid, Refused
from moorline.gateway import note_checks, note_writer
from moorline.gateway.door import Access
from moorline.gateway.note_writer import NoteWrite
from moorline.operations import catch_up
from moorline.recall import evidence
from moorline.records import Evidence, Note
from moorline.store.notes import NoteStore
from moorline.text import literals
from moorline.text.budget import counted


class Imported(NamedTuple):
    added: tuple[str, ...]  # pointers
    updated: tuple[str, ...]
    unchanged: int
    refused: tuple[tuple[str, str], ...]  # what, and why
    elsewhere: dict[str, int]  # engram's other projects, with their counts of notes
    notices: tuple[str, ...] = ()  # what was imported differently from how it was written


class IncomingNote(NamedTuple):
    label: str
    load: Callable[[], Note | None]


class Import:
    """`from_anyone` is for files that need not be the user's own, as in a cloned repository.

    `is_named` says that the caller named the project or the note, and so means to undo a
    `forget project`.
    """

    def __init__(
        self, access: Access, *, from_anyone: bool = False, is_named: bool = False
    ) -> None:
        self._may_bring_back = is_named and access.actor == "user"
        self._access, self._from_anyone = access, from_anyone
        self._archive = catch_up.sources(access).archive
        self._added: list[str] = []
        self._updated: list[str] = []
        self._unchanged = 0
        self._refused: list[tuple[str, str]] = []
        self._reserved: dict[str, str] = {}  # pointers by UUID
        self.notices: list[str] = []

    def run(self, entries: Iterable[IncomingNote]) -> Imported:
        loaded = self._loaded(entries)
        if self._from_anyone:
            loaded = self._vouched_for(loaded)
        self._reserve_pointers([note for _, note in loaded])
        for label, note in loaded:
            try:
                self._take(note)
            except (Invalid, Refused, Conflict) as error:
                self._refuse(label, error)
        redact = self._access.gate.redact
        refused = tuple((redact(label), redact(reason)) for label, reason in self._refused)
        notices = tuple(map(redact, self.notices))
        return Imported(
            tuple(self._added), tuple(self._updated), self._unchanged, refused, {}, notices
        )

    def _loaded(self, entries: Iterable[IncomingNote]) -> list[tuple[str, Note]]:
        loaded = []
        for label, load in entries:
            try:
                if note := load():
                    loaded.append((label, note))
            except Invalid as error:
                self._refused.append((label, str(error)))
        return loaded

    def _refuse(self, label: str, error: Invalid | Refused | Conflict) -> None:
        self._refused.append((label, str(error)))
        rule = error.rule if isinstance(error, Refused) else "input"
        self._access.audit.log("refused", request="import", rule=rule, cause=error.cause)

    def _claims_authority(self, note: Note) -> bool:
        if note.scope != "personal" and note.author != "user":
            return False
        known = note_checks.store_for(self._access, note.scope).by_uuid(note.uuid)
        return not known or _said(known) != _said(self._localised(note, known))

    def _vouched_for(self, loaded: list[tuple[str, Note]]) -> list[tuple[str, Note]]:
        """A file may say that the user wrote it, or that every project should see it."""
        claiming = [label for label, note in loaded if self._claims_authority(note)]
        if not claiming:
            return loaded
        question = (
            f"{counted(len(claiming), 'file')} ({', '.join(claiming[:5])}) claim to be your own "
            "words, or to be for every project. Are they yours?"
        )
        try:
            self._access.gate.confirm("Importing notes as the user's own or as personal", question)
        except Refused as refusal:
            return self._without_claims(loaded, set(claiming), refusal)
        return loaded

    def _without_claims(
        self, loaded: list[tuple[str, Note]], claiming: set[str], refusal: Refused
    ) -> list[tuple[str, Note]]:
        kept = []
        for label, note in loaded:
            if label not in claiming:
                kept.append((label, note))
            elif note.scope == "personal":
                self._refuse(label, refusal)
            else:
                self.notices.append(f"{label}: `author: user` was not confirmed, and was dropped")
                kept.append((label, note._replace(author="import")))
        return kept

    def _reserve_pointers(self, notes: list[Note]) -> None:
        """Notes may refer to each other in a circle, so those referred to get pointers first."""
        text = "\n".join(f"{note.content} {note.superseded_by}" for note in notes)
        referred, store = set(re.findall(markdown.UUID, text)), self._access.notes
        for note in notes:
            if note.uuid in referred and note.scope == "project" and not store.by_uuid(note.uuid):
                self._reserved[note.uuid] = store.next_pointer()

    def _take(self, note: Note) -> None:
        access = self._access
        store = note_checks.store_for(access, note.scope)
        if store.with_tombstones("note", [note.uuid]):
            remedy = "Delete it at its source, or save it as a new note"
            raise Refused("forgotten", "This note was forgotten", remedy)
        old = store.by_uuid(note.uuid)
        is_cleared = not old and store.with_tombstones("cleared note", [note.uuid])
        if is_cleared and not self._may_bring_back:
            remedy = "To bring it back, the user imports again with `--project` and its name"
            raise Refused("forgotten", "This note was forgotten with its project", remedy)
        note = self._completed(note_checks.admit(access, self._localised(note, old)))
        revisions = store.revisions(old.number) if old else []
        note = note.with_text(
            partial(literals.erase, traces=forgotten_text.traces_in(note, revisions))
        )
        if old and copies(note, revisions):
            self._unchanged += 1
            return
        if old and note.updated and old.updated > note.updated:
            cause = f"{old.pointer} was changed here after this copy was made"
            raise Conflict(cause, f"Edit {old.pointer} to hold both, delete the file, and export")
        if access.actor == "agent" and note.author == "user":
            note = note._replace(author="import")
        if old:
            note = note._replace(revision=old.revision, created=old.created)
        keeps_date = bool(note.updated) and (not old or note.updated > old.updated)
        with store.transaction():
            note = self._with_topic_settled(store, note)
            saved = note_writer.commit(
                access, NoteWrite(note, note_writer.IMPORTED, keeps_date=keeps_date)
            )
        (self._updated if old else self._added).append(saved.pointer)

    def _with_topic_settled(self, store: NoteStore, note: Note) -> Note:
        """A topic has one note: the user's, or else the newer."""
        rival = store.by_topic(note.topic_key)
        if not rival or note.status != "active" or rival.pointer == note.pointer:
            return note
        if rival.author == "user" or (note.updated and note.updated < rival.updated):
            return note._replace(status="superseded", superseded_by=rival.pointer)
        note = note._replace(pointer=note.pointer or store.next_pointer())
        replaced = rival._replace(status="superseded", superseded_by=note.pointer)
        note_writer.commit(self._access, NoteWrite(replaced, "superseded"))
        return note

    def _localised(self, note: Note, old: Note | None) -> Note:
        """What a file names by UUID or key gets the pointer that it has here."""
        store = note_checks.store_for(self._access, note.scope)

        def pointer(uuid: str) -> str:
            known = store.by_uuid(uuid)
            return known.pointer if known else self._reserved.get(uuid, "")

        content = portable_links.imported(note.content, pointer, self._archive, old)
        return note._replace(
            content=content, superseded_by=pointer(note.superseded_by), pointer=pointer(note.uuid)
        )

    def _completed(self, note: Note) -> Note:
        files = []
        for path, digest in note.files:
            files.append((path, digest) if digest else self._access.staleness.dependency(path))
        return note._replace(evidence=tuple(map(self._verified, note.evidence)), files=tuple(files))

    def _verified(self, item: Evidence) -> Evidence:
        """A teammate's quote is kept, but is nobody's words until history here bears it out."""
        event = evidence.source_of(self._archive, item)
        cited = evidence.cite(item.quote, event, item.project) if event else None
        return cited or evidence.find(self._archive, item.quote, self._access.project.id) or item


def copies(note: Note, revisions: list[Note]) -> bool:
    """Says whether it is the current revision, or a copy of an earlier one."""
    candidates = [old for old in revisions[:-1] if note.updated <= old.updated] + revisions[-1:]
    return any(_said(note) == _said(old) and note.verified <= old.verified for old in candidates)


def _said(note: Note) -> tuple[object, ...]:
    """Returns what a note says, apart from its bookkeeping."""
    quotes = [item.quote for item in note.evidence]
    wording = (note.title, note.content, note.type, note.topic_key, quotes, note.stale_when)
    return (*wording, note.files, note.expires, note.pinned, note.status)
