"""This module writes and lists notes."""

import builtins
from collections.abc import Sequence

from moorline.errors import Invalid, NotFound
from moorline.gateway import note_checks, note_writer, pointers
from moorline.operations import catch_up, note_credentials
from moorline.operations.base import Operations, operation
from moorline.records import Evidence, Note
from moorline.store.notes import NoteStore
from moorline.store.views import NotesView
from moorline.text import dates
from moorline.text.budget import one_line, quoted

_LIKE_NOTES = 2


class Notes(Operations):
    """A program reaches these operations as `memory.notes`.

    Each change adds a revision and returns it; `change` is "unchanged" if there was none to add.
    """

    @operation
    def save(
        self,
        title: str,
        content: str | None = None,
        *,
        type: str = "",
        scope: str = "project",
        topic_key: str = "",
        evidence: Sequence[str | Evidence] = (),
        files: Sequence[str] = (),
        expires: str = "",
        stale_when: str = "",
        pinned: bool = False,
        supersedes: str | int = "",
        revision: int | None = None,
    ) -> Note:
        """Save a note. With no `content`, the title is all of it.

        A known `topic_key` updates that note, and an exact repeat is not stored twice.

        `revision` makes such an update conditional, as in `update`.
        """
        access = self._access
        blank = Note(
            title,
            _given(content, title),
            type,
            note_checks.scope_named(scope),
            topic_key,
            stale_when=stale_when,
            expires=expires,
            pinned=pinned,
            author=access.actor,
        )
        note = self._filled(blank, evidence, files)
        replaced = self._read(supersedes) if supersedes else None
        if replaced and replaced.scope != note.scope:
            remedy = "Retract the old one instead"
            raise Invalid("A note can supersede only one of the same scope", remedy)
        store = note_checks.store_for(access, note.scope)
        with store.transaction():
            if old := _same_note(store, note):
                saved = self._save_over(_at(old, revision), note, keeps_type=not type)
            else:
                saved = self._commit(note, "saved")
            if replaced and replaced.pointer != saved.pointer:
                gone = replaced._replace(status="superseded", superseded_by=saved.pointer)
                self._commit(gone, "superseded")
        return saved

    @operation
    def advice(self, note: Note) -> builtins.list[str]:
        """Returns what whoever has just saved a note should know about it."""
        from moorline.recall import similar_notes

        said = []
        if note.scope == "personal" and not note.pinned:
            said.append(
                "It can be searched for, and is injected only once the user runs "
                f"`moorline note pin {note.pointer}`."
            )
        store = NotesView(note_checks.store_for(self._access, note.scope))
        for other in similar_notes.contradicted_by(note, store)[:_LIKE_NOTES]:
            said.append(
                f"It may contradict {other.pointer}, {quoted(other.content, 160)}. "
                "If so, one of them should be retracted."
            )
        return said

    def _filled(
        self, note: Note, evidence: Sequence[str | Evidence] | None, files: Sequence[str] | None
    ) -> Note:
        note_credentials.refuse_repeated(self._access, note)
        evidence = [evidence] if isinstance(evidence, str) else evidence
        if evidence:  # refuse what is too large or holds a credential before any searching
            quotes = tuple(Evidence(item) if isinstance(item, str) else item for item in evidence)
            note_checks.admit(self._access, note._replace(evidence=quotes))
            archive = catch_up.sources(self._access).archive
            note = note._replace(evidence=note_checks.checked(self._access, archive, evidence))
        elif evidence is not None:
            note = note._replace(evidence=())
        if files and note.scope == "personal":
            raise Invalid(
                "A personal note cannot depend on a project's files", "Use an expiry date instead"
            )
        if files is not None:
            note = note._replace(
                files=tuple(map(self._access.staleness.dependency, dict.fromkeys(files)))
            )
        return note_checks.admit(self._access, note)

    def _save_over(self, old: Note, new: Note, *, keeps_type: bool) -> Note:
        """Save onto an existing note.

        Its evidence and expiry were for the old wording, and go if that changes.
        """
        same = (old.title, old.content) == (new.title, new.content)
        merged = old._replace(
            title=new.title,
            content=new.content,
            type=old.type if keeps_type else new.type,
            topic_key=new.topic_key or old.topic_key,
            evidence=tuple(dict.fromkeys(old.evidence + new.evidence)) if same else new.evidence,
            files=new.files or old.files,
            expires=new.expires or (old.expires if same else ""),
            stale_when=new.stale_when or old.stale_when,
            pinned=old.pinned or new.pinned,
        )
        return self._reword(old, merged)

    def _reword(self, old: Note, new: Note) -> Note:
        """Whoever changes a note becomes its author.

        New wording or evidence also verifies it. Filing it under another key or type does not.
        """
        if new != old:
            new = new._replace(author=self._access.actor)
        if (new.title, new.content, new.evidence) != (old.title, old.content, old.evidence):
            new = self._access.staleness.verified(new)._replace(expires=new.expires)
        elif new.files != old.files:  # they were given again, as they are today
            new = new._replace(verified=dates.today())
        return self._commit(new, "updated")

    def _commit(self, note: Note, verb: str) -> Note:
        return self._access.staleness.flagged(
            note_writer.commit(self._access, note_writer.NoteWrite(note, verb))
        )

    def _read(self, pointer: str | int, revision: int | None = None) -> Note:
        return _at(pointers.note(self._access, pointer)[1], revision)

    @operation
    def update(
        self,
        pointer: str | int,
        *,
        revision: int | None = None,
        title: str | None = None,
        content: str | None = None,
        type: str | None = None,
        topic_key: str | None = None,
        evidence: Sequence[str | Evidence] | None = None,
        files: Sequence[str] | None = None,
        expires: str | None = None,
        stale_when: str | None = None,
    ) -> Note:
        """Change the fields that are given.

        With `revision`, refuse if the note has moved on from it.
        """
        old = self._read(pointer, revision)
        if content is None and one_line(old.content) == old.title:
            content = title  # or a one-line note would keep its old wording under the new
        changed = old._replace(
            title=_given(title, old.title),
            content=_given(content, old.content),
            type=_given(type, old.type),
            topic_key=_given(topic_key, old.topic_key),
            expires=_given(expires, old.expires),
            stale_when=_given(stale_when, old.stale_when),
        )
        return self._reword(old, self._filled(changed, evidence, files))

    @operation
    def verify(self, pointer: str | int, *, revision: int | None = None) -> Note:
        """Say that the note still holds, which clears its stale flag."""
        return self._commit(
            self._access.staleness.verified(self._read(pointer, revision)), "verified"
        )

    @operation
    def pin(self, pointer: str | int) -> Note:
        """Keep a note in the index. That gives it no authority."""
        return self._commit(self._read(pointer)._replace(pinned=True), "pinned")

    @operation
    def unpin(self, pointer: str | int) -> Note:
        return self._commit(self._read(pointer)._replace(pinned=False), "unpinned")

    @operation
    def retract(self, pointer: str | int, *, revision: int | None = None) -> Note:
        """Take a note out of the index and of search. `revert` brings it back."""
        note = self._read(pointer, revision)
        return self._commit(note._replace(status="retracted"), "retracted")

    @operation
    def revert(
        self, pointer: str | int, to: int | None = None, *, revision: int | None = None
    ) -> Note:
        """Restore revision `to`, by default the one before the current, as a new revision."""
        store, note = pointers.note(self._access, pointer)
        wanted = note.revision - 1 if to is None else to
        for old in store.revisions(note.number):
            if old.revision == wanted:
                return self._commit(old._replace(revision=_at(note, revision).revision), "reverted")
        remedy = f"It is at revision {note.revision}"
        raise NotFound(f"{note.pointer} has no revision {wanted}", remedy)

    @operation
    def get(self, pointer: str | int) -> Note:
        store, note = pointers.note(self._access, pointer)
        self._access.audit.log("read", pointer=note.pointer)
        store.mark_read(note.number, dates.now())
        return self._access.staleness.flagged(note)

    @operation
    def revisions(self, pointer: str | int) -> builtins.list[Note]:
        store, note = pointers.note(self._access, pointer)
        self._access.audit.log("read", what="revisions", pointer=note.pointer)
        return store.revisions(note.number)

    @operation
    def list(
        self, *, scope: str = "", type: str = "", inactive: bool = False
    ) -> builtins.list[Note]:
        """Lists the project's notes and the personal ones.

        `inactive` adds the retracted and superseded.
        """
        access = self._access
        stores = (
            [note_checks.store_for(access, note_checks.scope_named(scope))]
            if scope
            else [access.notes, access.personal]
        )
        notes = [
            note
            for store in stores
            for note in store.all(inactive=inactive)
            if type in ("", note.type)
        ]
        return [access.staleness.flagged(note) for note in notes]


def _at(note: Note, revision: int | None) -> Note:
    """Returns the note as the caller saw it. The writer changes only the last revision."""
    return note if revision is None else note._replace(revision=revision)


def _given(value: str | None, otherwise: str) -> str:
    return otherwise if value is None else value


def _same_note(store: NoteStore, note: Note) -> Note | None:
    """Finds the note with its topic key, or else an exact repeat that has no other key."""
    old = store.by_topic(note.topic_key) or store.repeat_of(note)
    if old and note.topic_key and old.topic_key not in ("", note.topic_key):
        return None
    return old
