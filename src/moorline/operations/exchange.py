"""This module exports and imports notes. Each import passes the writer, and is labelled."""

import os
from collections import Counter
from functools import partial
from pathlib import Path

from moorline.curate import engram, markdown
from moorline.curate.identity import identity
from moorline.errors import Invalid, NotFound
from moorline.hosts import HOSTS
from moorline.operations.base import Operations, operation
from moorline.operations.note_export import Export, Exported
from moorline.operations.note_import import Import, Imported, IncomingNote
from moorline.records import Note
from moorline.text.budget import quoted


class Exchange(Operations):
    """These are `memory.exchange`. A bad note never stops the rest, and imports can be rerun."""

    @operation
    def export_markdown(self, folder: str | Path, *, personal: bool = False) -> Exported:
        """Write each note's current revision.

        Retracted ones go too, so that a retraction reaches the team. A newer or edited file is
        left, and what was forgotten is taken out. The result is a list of the notes' files.
        """
        exported = Export(self._access, Path(folder), personal=personal).run()
        self._access.audit.log("export", what="notes", notes=len(exported))
        return exported

    @operation
    def import_markdown(self, path: str | Path, *, project: str | None = None) -> Imported:
        """Imports a Markdown note, or a folder of them. A README there is passed over.

        A note that went with `forget project` returns only if the user names its file, or names
        this project as `project`.
        """
        root, found = Path(path), _markdown_files(Path(path))
        job = Import(self._access, from_anyone=True, is_named=self._is_named(root, project))

        def load(file: Path, label: str) -> Note:
            note, remarks = markdown.load(file)
            if remarks:
                job.notices.append(f"{label}: {'; '.join(remarks)}")
            return note if note.uuid else note._replace(uuid=self._identity_of(file, note, found))

        labels = {
            file: file.relative_to(root).as_posix() if root.is_dir() else file.name
            for file in found
        }
        return job.run(
            IncomingNote(label, partial(load, file, label)) for file, label in labels.items()
        )

    def _is_named(self, path: Path, project: str | None) -> bool:
        name = self._access.project.name
        if project is not None and project.lower() != name.lower():
            raise Invalid(f"This project is {name}", "Run this in the other project's folder")
        return project is not None or not path.is_dir()

    def _identity_of(self, file: Path, note: Note, batch: list[Path]) -> str:
        """A file with no id is known by its path. Notes format 1 knew it by its name alone."""
        access, by_name = self._access, identity(file.stem)
        store = access.personal if note.scope == "personal" else access.notes
        if any(store.with_tombstones(kind, [by_name]) for kind in ("note", "cleared note")):
            return by_name
        if earlier := store.by_uuid(by_name):
            contents = [old.content for old in store.revisions(earlier.number)]
            namesakes = [other for other in batch if other.stem == file.stem]
            if note.content in contents or (namesakes == [file] and note.title == earlier.title):
                return by_name
        place = file.resolve()
        if place.is_relative_to(access.folder):
            place = place.relative_to(access.folder)
        return identity("file", place.as_posix())

    @operation
    def import_claude_memory(
        self, folder: str | Path | None = None, *, project: str | None = None
    ) -> Imported:
        """Imports Claude Code's auto memory, by default this project's."""
        roots = self._access.project.folders
        own = [host.own_notes(root) for host in HOSTS.values() for root in roots]
        source = Path(folder) if folder else max(filter(None, own), key=Path.exists)
        found = _markdown_files(source)
        entries = [
            IncomingNote(file.name, partial(markdown.load_auto_memory, file)) for file in found
        ]
        return Import(self._access, is_named=self._is_named(source, project)).run(entries)

    @operation
    def import_engram(
        self, path: str | Path | None = None, *, project: str | None = None
    ) -> Imported:
        """Imports engram's `project`: by default the one that ran here, or has this name."""
        rows, folders = engram.read(Path(path) if path else engram.default_path())
        names = {row["project"] for row in rows}
        if project is None:
            wanted = {name for name in names if self._ran_here(name, folders.get(name, set()))}
        else:
            wanted = {name for name in names if name.lower() == project.lower()}
        entries, elsewhere = [], Counter[str]()
        for row in rows:
            if row["project"] in wanted or (not row["project"] and engram.is_personal(row)):
                title = quoted(self._access.cleaner.text(str(row.get("title") or "")), 60)
                entries.append(
                    IncomingNote(f"#{row.get('id')} {title}", partial(engram.note_of, row))
                )
            else:
                elsewhere[row["project"]] += 1
        job = Import(self._access, is_named=project is not None)
        return job.run(entries)._replace(elsewhere=dict(elsewhere))

    def _ran_here(self, name: str, folders: set[str]) -> bool:
        access = self._access
        roots = {access.binding.root_of(folder) for folder in folders if os.path.isdir(folder)}
        if roots:
            return not roots.isdisjoint(access.project.folders)
        own_names = [access.project.name, *map(os.path.basename, access.project.folders)]
        return name.lower() in map(str.lower, own_names)


def _markdown_files(path: Path) -> list[Path]:
    if not path.exists():
        raise NotFound(f"There is no {path}", "Name a folder of Markdown notes")
    if not path.is_dir():
        return [path]
    # A link in a shared folder could lead to any file of the user's.
    found = [file for file in path.rglob("*") if file.suffix.lower() in markdown.SUFFIXES]
    found = [file for file in found if file.is_file() and not file.is_symlink()]
    return sorted(file for file in found if file.stem.lower() != "readme")
