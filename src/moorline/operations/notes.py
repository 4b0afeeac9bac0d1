"""Writing and listing notes."""

import builtins
from collections.abc import Sequence

from moorline.errors import Conflict, Invalid, NotFound, Refused
from moorline.gateway import admission, pointers
from moorline.operations import catching_up
from moorline.operations.base import Operations, operation
from moorline.records import Evidence, Note
from moorline.store.notes import NoteStore, number, stored_fields
from moorline.text import dates


class Notes(Operations):
    """`memory.notes`. Each change adds a revision and returns it; `change` is "unchanged" if there was none to add."""

    @operation
    def save(
        self,
        title: str,
        content: str,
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
        """Save a note. A known `topic_key` updates that note, and an exact repeat is not stored twice.

        `revision` makes such an update conditional, as in `update`.
        """
        access = self._access
        store = admission.store_for(access, scope)
        blank = Note(
            title,
            content,
            type,
            scope,
            topic_key,
            stale_when=stale_when,
            expires=expires,
            pinned=pinned,
        )
        note = self._filled(blank._replace(author=access.actor), evidence, files)
        replaced = self._changeable(supersedes) if supersedes else None
        if replaced and replaced[0] is not store:
            raise Invalid(
                "A note can supersede only one of the same scope", "Retract the old one instead"
            )
        if pinned and scope == "personal":
            admission.confirm_personal_pin(access)
        with store.transaction():
            old = store.by_topic(note.topic_key) or store.repeat_of(note)
            if old and note.topic_key and old.topic_key not in ("", note.topic_key):
                old = None
            saved = (
                self._over(store, old, note, bool(type), revision)
                if old
                else self._put(store, note, "saved")
            )
            if replaced and replaced[1].pointer != saved.pointer:
                self._put(
                    store,
                    replaced[1]._replace(status="superseded", superseded_by=saved.pointer),
                    "superseded",
                )
        return saved

    def _filled(
        self, note: Note, evidence: Sequence[str | Evidence] | None, files: Sequence[str] | None
    ) -> Note:
        evidence = [evidence] if isinstance(evidence, str) else evidence
        if evidence:  # refuse what is too large or holds a credential before any searching
            quotes = tuple(Evidence(item) if isinstance(item, str) else item for item in evidence)
            admission.admit(self._access, note._replace(evidence=quotes))
            archive = catching_up.sources(self._access).archive
            note = note._replace(evidence=admission.checked(self._access, archive, evidence))
        elif evidence is not None:
            note = note._replace(evidence=())
        if files and note.scope == "personal":
            raise Invalid(
                "A personal note cannot depend on a project's files", "Use an expiry date instead"
            )
        if files is not None:
            note = note._replace(
                files=tuple(map(self._access.watch.dependency, dict.fromkeys(files)))
            )
        return admission.admit(self._access, note)

    def _over(
        self, store: NoteStore, old: Note, new: Note, typed: bool, revision: int | None
    ) -> Note:
        """Save onto an existing note. Its evidence and expiry were for the old wording, and go if that changes."""
        _check_revision(old, revision)
        same = (old.title, old.content) == (new.title, new.content)
        merged = old._replace(
            title=new.title,
            content=new.content,
            type=new.type if typed else old.type,
            topic_key=new.topic_key or old.topic_key,
            evidence=tuple(dict.fromkeys(old.evidence + new.evidence)) if same else new.evidence,
            files=new.files or old.files,
            expires=new.expires or (old.expires if same else ""),
            stale_when=new.stale_when or old.stale_when,
            pinned=old.pinned or new.pinned,
        )
        if merged == old:
            return self._access.watch.flagged(old)._replace(change="unchanged")
        admission.check_author(self._access, old)
        return self._reworded(store, merged)

    def _reworded(self, store: NoteStore, note: Note) -> Note:
        expires = note.expires
        note = self._access.watch.verified(note)._replace(
            author=self._access.actor, expires=expires
        )
        return self._put(store, admission.admit(self._access, note), "updated")

    def _put(self, store: NoteStore, note: Note, change: str) -> Note:
        with store.transaction():  # the log line is written first, so that no change goes unlogged
            saved = store.put(admission.stamped(note), change)
            self._access.audit.log(change, pointer=saved.pointer, revision=saved.revision)
        return self._access.watch.flagged(saved)

    def _changeable(
        self, pointer: str | int, revision: int | None = None
    ) -> tuple[NoteStore, Note]:
        store, note = pointers.note(self._access, pointer)
        admission.check_author(self._access, note)
        _check_revision(note, revision)
        return store, note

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
        """Change the fields that are given. With `revision`, refuse if the note has moved on from it."""
        store, old = self._changeable(pointer, revision)
        given = {"title": title, "content": content, "type": type, "topic_key": topic_key}
        given |= {"expires": expires, "stale_when": stale_when}
        changes = {name: value for name, value in given.items() if value is not None}
        note = self._filled(old._replace(**changes), evidence, files)  # type: ignore[arg-type]
        if note == old:
            return self._access.watch.flagged(old)._replace(change="unchanged")
        if note.topic_key != old.topic_key and (other := store.by_topic(note.topic_key)):
            raise Invalid(
                f"{other.pointer} has that topic key", "Update that note, or choose another key"
            )
        return self._reworded(store, note)

    def _set(self, store: NoteStore, old: Note, new: Note, change: str) -> Note:
        if stored_fields(new) == stored_fields(old):
            return self._access.watch.flagged(old)._replace(change="unchanged")
        return self._put(store, new, change)

    @operation
    def verify(self, pointer: str | int) -> Note:
        """Say that the note still holds, which clears its stale flag."""
        store, note = self._changeable(pointer)
        return self._set(store, note, self._access.watch.verified(note), "verified")

    @operation
    def pin(self, pointer: str | int) -> Note:
        """Keep a note in the index. That gives it no authority."""
        store, note = self._changeable(pointer)
        if note.scope == "personal" and not note.pinned:
            admission.confirm_personal_pin(self._access)
        return self._set(store, note, note._replace(pinned=True), "pinned")

    @operation
    def unpin(self, pointer: str | int) -> Note:
        store, note = self._changeable(pointer)
        return self._set(store, note, note._replace(pinned=False), "unpinned")

    @operation
    def retract(self, pointer: str | int, *, revision: int | None = None) -> Note:
        """Take a note out of the index and of search. `revert` brings it back."""
        store, note = self._changeable(pointer, revision)
        return self._set(store, note, note._replace(status="retracted"), "retracted")

    @operation
    def revert(self, pointer: str | int, to: int | None = None) -> Note:
        """Restore revision `to`, by default the one before the current, as a new revision."""
        store, note = self._changeable(pointer)
        wanted = note.revision - 1 if to is None else to
        old = next(
            (old for old in store.revisions(number(note.pointer)) if old.revision == wanted), None
        )
        if not old:
            raise NotFound(
                f"{note.pointer} has no revision {wanted}", f"It is at revision {note.revision}"
            )
        if old.scope == "personal" and old.pinned and not note.pinned:
            admission.confirm_personal_pin(self._access)
        if self._access.actor == "agent" and old.author == "user":
            raise Refused(
                "authorship", f"The user wrote revision {wanted}", "Ask the user to revert it"
            )
        return self._set(store, note, old._replace(revision=note.revision), "reverted")

    @operation
    def get(self, pointer: str | int) -> Note:
        store, note = pointers.note(self._access, pointer)
        self._access.audit.log("read", pointer=note.pointer)
        store.mark_read(number(note.pointer), dates.now())
        return self._access.watch.flagged(note)

    @operation
    def revisions(self, pointer: str | int) -> builtins.list[Note]:
        store, note = pointers.note(self._access, pointer)
        self._access.audit.log("read", pointer=note.pointer)
        return store.revisions(number(note.pointer))

    @operation
    def list(
        self, *, scope: str = "", type: str = "", inactive: bool = False
    ) -> builtins.list[Note]:
        """The project's notes and the personal ones. `inactive` adds the retracted and superseded."""
        access = self._access
        stores = [admission.store_for(access, scope)] if scope else [access.notes, access.personal]
        notes = [
            note
            for store in stores
            for note in store.all(inactive=inactive)
            if type in ("", note.type)
        ]
        return [access.watch.flagged(note) for note in notes]


def _check_revision(note: Note, revision: int | None) -> None:
    if revision not in (None, note.revision):
        raise Conflict.over(note.pointer, note.revision, revision)
