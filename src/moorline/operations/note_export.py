"""This module writes notes into a folder that other people write to as well."""

import re
from pathlib import Path

from moorline import files
from moorline.curate import forgotten_text, markdown, portable_links
from moorline.errors import Invalid
from moorline.gateway.door import Access
from moorline.operations import catch_up
from moorline.operations.note_import import copies
from moorline.records import Note
from moorline.text import literals


class Exported(list[Path]):
    """These are the files that now hold the notes.

    `left` are those that hold something which this store lacks, each with the reason.
    `removed` are those of forgotten notes.
    """

    def __init__(self) -> None:
        super().__init__()
        self.left: list[tuple[Path, str]] = []
        self.removed: list[Path] = []


class Export:
    """A file is overwritten only if all that it says is in one of its note's revisions."""

    def __init__(self, access: Access, folder: Path, *, personal: bool) -> None:
        self._access, self._folder = access, folder
        self._store = access.personal if personal else access.notes
        sources = catch_up.sources(access, only=[], index_seconds=0)
        self._archive = sources.archive
        self._notes = (sources.personal if personal else sources.notes).all(inactive=True)
        self._uuids = {note.pointer: note.uuid for note in self._notes}
        self._traces = access.notes.traces() + access.personal.traces()

    def run(self) -> Exported:
        exported = Exported()
        self._folder.mkdir(parents=True, exist_ok=True)
        for note in self._notes:
            path = self._folder / f"{note.uuid}.md"
            if reason := self._write(path, note):
                exported.left.append((path, reason))
            else:
                exported.append(path)
        for path in sorted(self._folder.glob("*.md")):
            if not re.fullmatch(markdown.UUID, path.stem) or path.is_symlink():
                continue
            if self._is_forgotten(path.stem):
                path.unlink()
                exported.removed.append(path)
            else:
                markdown.erase_from(path, self._without_literals, self._is_forgotten_event)
        return exported

    def _write(self, path: Path, note: Note) -> str:
        """Bring a file up to date, or say why it is left."""
        if path.is_symlink():  # in a shared folder, it could lead to any file of the user's
            return "it is a link"
        text = markdown.dumps(self._portable(note))
        if path.exists():
            try:
                on_disk = files.read_text(path)
                if on_disk == text:
                    return ""
                found, remarks = markdown.load(path)
            except Invalid as error:
                return error.cause
            revisions = list(map(self._portable, self._store.revisions(note.number)))
            if found.updated <= note.updated:  # a newer file may have a new value in that place
                self._traces += forgotten_text.traces_in(self._without_forgotten(found), revisions)
            said = self._comparable(self._without_forgotten(found))
            known = list(map(self._comparable, revisions))
            if not copies(said, known):
                if found.updated > note.updated:
                    return f"it is newer than {note.pointer}"
                return f"it has changes that {note.pointer} lacks"
            if remarks or markdown.has_comments(on_disk):
                if copies(said, known[-1:]):
                    return ""
                return f"it is older than {note.pointer}, but has lines that a note cannot hold"
        files.replace(path, text.encode(), 0o644)
        return ""

    def _portable(self, note: Note) -> Note:
        return note._replace(
            content=portable_links.exported(note.content, self._uuids, self._archive),
            superseded_by=self._uuids.get(note.superseded_by, ""),
        )

    def _comparable(self, note: Note) -> Note:
        """A link's target may have been forgotten, or have arrived, since a file was written."""
        content = portable_links.resolvable(note.content, self._uuids.values(), self._archive)
        return note._replace(content=content)

    def _without_forgotten(self, note: Note) -> Note:
        """Returns a file's note, less what was erased or redacted from its stored revisions."""
        quotes = tuple(item for item in note.evidence if not self._is_forgotten_event(item.key))
        cleaned = note._replace(evidence=quotes).with_text(self._without_literals)
        return cleaned.with_text(self._access.gate.redact)

    def _without_literals(self, text: str) -> str:
        return literals.erase(text, self._traces)

    def _is_forgotten_event(self, key: str) -> bool:
        if not re.fullmatch(markdown.EVENT_KEY, key):
            return False
        return bool(self._access.notes.with_tombstones("event", [int(key, 16)]))

    def _is_forgotten(self, uuid: str) -> bool:
        stores = (self._access.notes, self._access.personal)
        if any(store.by_uuid(uuid) for store in stores):
            return False
        kinds = ("note", "cleared note")
        return any(store.with_tombstones(kind, [uuid]) for store in stores for kind in kinds)
