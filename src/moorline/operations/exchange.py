"""Notes in and out. Whatever comes in passes the writer, and is labelled as imported."""

import os
from collections import Counter
from functools import partial
from pathlib import Path

from moorline import files
from moorline.curate import engram, markdown, portable_links
from moorline.errors import NotFound
from moorline.hosts import HOSTS
from moorline.operations import catching_up
from moorline.operations.base import Operations, operation
from moorline.operations.importing import Entry, Import, Imported
from moorline.records import Note
from moorline.store.notes import number
from moorline.text.budget import quoted


class Exchange(Operations):
    """`memory.exchange`. One bad note never stops the rest, and an import can be run twice."""

    @operation
    def export_markdown(self, folder: str | Path, *, personal: bool = False) -> list[Path]:
        """Write each note's current revision.

        Retracted ones go too, so that a retraction reaches the team.
        """
        sources = catching_up.sources(self._access, only=[], index_seconds=0)
        notes = (sources.personal if personal else sources.notes).all(inactive=True)
        uuids = {note.pointer: note.uuid for note in notes}
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = []
        for note in notes:
            shared = note._replace(
                content=portable_links.exported(note.content, uuids, sources.archive),
                superseded_by=uuids.get(note.superseded_by, ""),
            )
            paths.append(Path(folder, f"{note.uuid}.md"))
            files.replace(paths[-1], markdown.dumps(shared).encode(), 0o644)
        self._access.audit.log("export", what="notes", notes=len(paths))
        return paths

    @operation
    def import_markdown(self, path: str | Path) -> Imported:
        """A Markdown note, or a folder of them. A README there is passed over."""
        root, found = Path(path), _markdown_files(Path(path))
        job = Import(self._access, from_anyone=True)

        def load(file: Path, label: str) -> Note:
            note, unknown = markdown.load(file)
            if unknown:
                job.notices.append(f"{label}: ignored {', '.join(unknown)}")
            return note if note.uuid else note._replace(uuid=self._identity_of(file, note, found))

        labels = {
            file: file.relative_to(root).as_posix() if root.is_dir() else file.name
            for file in found
        }
        return job.run(Entry(label, partial(load, file, label)) for file, label in labels.items())

    def _identity_of(self, file: Path, note: Note, batch: list[Path]) -> str:
        """A file with no id is known by its path. Notes format 1 knew it by its name alone."""
        access, by_name = self._access, markdown.identity(file.stem)
        store = access.personal if note.scope == "personal" else access.notes
        if store.with_tombstones("note", [by_name]):
            return by_name
        if earlier := store.by_uuid(by_name):
            contents = [old.content for old in store.revisions(number(earlier.pointer))]
            namesakes = [other for other in batch if other.stem == file.stem]
            if note.content in contents or (namesakes == [file] and note.title == earlier.title):
                return by_name
        place = file.resolve()
        if place.is_relative_to(access.folder):
            place = place.relative_to(access.folder)
        return markdown.identity("file", place.as_posix())

    @operation
    def import_claude_memory(self, folder: str | Path | None = None) -> Imported:
        """Claude Code's auto memory, by default this project's."""
        roots = self._access.project.folders
        own = [host.own_notes(root) for host in HOSTS.values() for root in roots]
        found = _markdown_files(Path(folder) if folder else max(filter(None, own), key=Path.exists))
        entries = [Entry(file.name, partial(markdown.load_auto_memory, file)) for file in found]
        return Import(self._access).run(entries)

    @operation
    def import_engram(
        self, path: str | Path | None = None, *, project: str | None = None
    ) -> Imported:
        """The notes of engram's `project`: by default the one that ran here, or has this name."""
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
                entries.append(Entry(f"#{row.get('id')} {title}", partial(engram.note_of, row)))
            else:
                elsewhere[row["project"]] += 1
        return Import(self._access).run(entries)._replace(elsewhere=dict(elsewhere))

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
    found = [file for file in path.rglob("*.[mM][dD]") if file.is_file() and not file.is_symlink()]
    return sorted(file for file in found if file.name.lower() != "readme.md")
