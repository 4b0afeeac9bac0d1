"""Notes in and out.

Whatever comes in passes the same checks as a saved note, and is labelled as imported.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from moorline import files
from moorline.curate import engram, markdown
from moorline.errors import Conflict, Invalid, NotFound, Refused
from moorline.gateway import admission
from moorline.hosts import HOSTS
from moorline.operations import catching_up
from moorline.operations.base import Operations, operation
from moorline.recall import evidence, links
from moorline.records import Evidence, Note
from moorline.store.notes import NoteStore, number
from moorline.store.views import ArchiveView
from moorline.text.budget import quoted


class Imported(NamedTuple):
    added: tuple[str, ...]  # pointers
    updated: tuple[str, ...]
    unchanged: int
    refused: tuple[tuple[str, str], ...]  # what, and why
    elsewhere: dict[str, int]  # engram's other projects, with their counts of notes


Entry = tuple[str, Callable[[], Note | None]]  # what to call it, and how to read it


class Exchange(Operations):
    """`memory.exchange`. One bad note never stops the rest, and an import can be run twice."""

    @operation
    def export_markdown(self, folder: str | Path, *, personal: bool = False) -> list[Path]:
        """Write each note's current revision.

        Retracted ones go too, so that a retraction reaches the team.
        """
        store = self._access.personal if personal else self._access.notes
        notes = store.all(inactive=True)
        uuids = {note.pointer: note.uuid for note in notes}
        Path(folder).mkdir(parents=True, exist_ok=True)
        paths = [Path(folder, f"{note.uuid}.md") for note in notes]
        for note, path in zip(notes, paths, strict=True):
            content = links.rewritten(note.content, lambda pointer: uuids.get(pointer, pointer))
            shared = note._replace(content=content, superseded_by=uuids.get(note.superseded_by, ""))
            files.replace(path, markdown.dumps(shared).encode(), 0o644)
        self._access.audit.log("export", what="notes", notes=len(paths))
        return paths

    @operation
    def import_markdown(self, path: str | Path) -> Imported:
        """A Markdown note, or a folder of them. A README there is passed over."""
        return self._take(
            (file.name, partial(markdown.load, file)) for file in _markdown_files(Path(path))
        )

    @operation
    def import_claude_memory(self, folder: str | Path | None = None) -> Imported:
        """Claude Code's auto memory, by default this project's."""
        own = [
            host.own_notes(root) for host in HOSTS.values() for root in self._access.project.folders
        ]
        found = _markdown_files(Path(folder) if folder else max(filter(None, own), key=Path.exists))
        return self._take((file.name, partial(markdown.load_auto_memory, file)) for file in found)

    @operation
    def import_engram(
        self, path: str | Path | None = None, *, project: str | None = None
    ) -> Imported:
        """The notes of engram's `project`: by default the one that ran in this folder, or that has
        its name.
        """
        access = self._access
        rows, folders = engram.read(Path(path) if path else engram.default_path())
        names = {
            access.project.name.lower(),
            *(os.path.basename(folder).lower() for folder in access.project.folders),
        }

        def is_wanted(name: str) -> bool:
            if project is not None:
                return name.lower() == project.lower()
            roots = {
                access.binding.root_of(folder)
                for folder in folders.get(name, ())
                if os.path.isdir(folder)
            }
            return not roots.isdisjoint(access.project.folders) if roots else name.lower() in names

        counts = Counter(row["project"] for row in rows)
        wanted = set(filter(is_wanted, counts))
        chosen = [
            row
            for row in rows
            if row["project"] in wanted
            or (not row["project"] and row.get("scope") in ("personal", "global"))
        ]
        entries = [
            (
                f"#{row.get('id')} {quoted(access.cleaner.text(str(row.get('title') or '')), 60)}",
                partial(engram.note_of, row),
            )
            for row in chosen
        ]
        return self._take(entries)._replace(
            elsewhere=dict(counts - Counter(row["project"] for row in chosen))
        )

    def _take(self, entries: Iterable[Entry]) -> Imported:
        access = self._access
        archive = catching_up.sources(access).archive
        outcomes: dict[str, list[str]] = {"added": [], "updated": [], "unchanged": []}
        refused, read = [], []
        for label, load in entries:
            try:
                read += [(label, note)] if (note := load()) else []
            except Invalid as error:
                refused.append((label, str(error)))
        # Notes may refer to each other in a circle, so those that are referred to get their
        # pointers first.
        text = "\n".join(f"{note.content} {note.superseded_by}" for _, note in read)
        referred, reserved = set(re.findall(markdown.UUID, text)), {}
        for note in (note for _, note in read if note.uuid in referred and note.scope == "project"):
            reserved[note.uuid] = (
                getattr(access.notes.by_uuid(note.uuid), "pointer", "")
                or access.notes.next_pointer()
            )
        for label, note in read:
            try:
                outcome, pointer = self._one(note, archive, reserved)
                outcomes[outcome].append(pointer)
            except (Invalid, Refused, Conflict) as error:
                refused.append((label, str(error)))
                access.audit.log(
                    "refused",
                    request="import",
                    rule=getattr(error, "rule", "input"),
                    cause=error.cause,
                )
        reasons = tuple(
            (access.gate.redact(label), access.gate.redact(reason)) for label, reason in refused
        )
        return Imported(
            tuple(outcomes["added"]),
            tuple(outcomes["updated"]),
            len(outcomes["unchanged"]),
            reasons,
            {},
        )

    def _one(self, note: Note, archive: ArchiveView, reserved: dict[str, str]) -> tuple[str, str]:
        access = self._access
        store = admission.store_for(access, note.scope)
        if store.buried("note", [note.uuid]):
            raise Refused(
                "forgotten",
                "This note was forgotten",
                "Delete it at its source, or save it as a new note",
            )
        note = admission.admit(access, _localised(store, note, reserved))
        note = note._replace(
            evidence=tuple(self._verified(item, archive) for item in note.evidence),
            files=tuple(
                (path, digest) if digest else access.watch.dependency(path)
                for path, digest in note.files
            ),
        )
        old = store.by_uuid(note.uuid)
        versions = store.revisions(number(old.pointer)) if old else []
        if old and any(
            _said(note) == _said(version)
            for version in versions
            if version is versions[-1] or note.updated <= version.updated
        ):
            return "unchanged", old.pointer
        if old and note.updated and old.updated > note.updated:
            raise Conflict(
                f"{old.pointer} was changed here after this copy was made",
                "Export, and merge the two files",
            )
        if old:
            admission.check_author(access, old)
            note = note._replace(pointer=old.pointer, revision=old.revision, created=old.created)
        elif note.scope == "personal" and note.pinned:
            admission.confirm_personal_pin(access)
        if access.actor == "agent" and note.author == "user":
            note = note._replace(author="import")
        stamped = admission.stamped(note)
        with store.transaction():
            rival = store.by_topic(note.topic_key) if note.status == "active" else None
            keeps_date = note.updated and (not old or note.updated > old.updated)
            saved = store.put(
                stamped._replace(updated=note.updated) if keeps_date else stamped, "imported"
            )
            if (
                rival and rival.pointer != saved.pointer
            ):  # a topic has one note: the user's, or else the newer
                loser, winner = sorted(
                    [rival, saved],
                    key=lambda note: (note is rival and note.author == "user", note.updated),
                )
                store.put(
                    loser._replace(status="superseded", superseded_by=winner.pointer), "superseded"
                )
            access.audit.log("imported", pointer=saved.pointer, origin=note.origin)
        return "updated" if old else "added", saved.pointer

    def _verified(self, item: Evidence, archive: ArchiveView) -> Evidence:
        """A teammate's quote is kept, but it is nobody's words until this project's history bears
        it out.
        """
        event = evidence.source_of(archive, item)
        cited = event and evidence.cite(item.quote, event, item.project)
        return cited or evidence.find(archive, item.quote, self._access.project.id) or item


def _said(note: Note) -> tuple[object, ...]:
    """What a note says, apart from its bookkeeping."""
    quotes = [item.quote for item in note.evidence]
    return (
        note.title,
        note.content,
        note.type,
        note.topic_key,
        quotes,
        note.stale_when,
        note.files,
        note.expires,
        note.pinned,
        note.status,
    )


def _localised(store: NoteStore, note: Note, reserved: dict[str, str]) -> Note:
    """UUIDs of notes that are here become their pointers."""

    def pointer(uuid: str) -> str:
        return getattr(store.by_uuid(uuid), "pointer", reserved.get(uuid, ""))

    content = links.rewritten(note.content, lambda uuid: pointer(uuid) or uuid, markdown.UUID)
    return note._replace(
        content=content, superseded_by=pointer(note.superseded_by), pointer=pointer(note.uuid)
    )


def _markdown_files(path: Path) -> list[Path]:
    if not path.exists():
        raise NotFound(f"There is no {path}", "Name a folder of Markdown notes")
    found = sorted(path.rglob("*.[mM][dD]")) if path.is_dir() else [path]
    # A link in a shared folder could lead to any file of the user's.
    return [
        file
        for file in found
        if file == path
        or (file.is_file() and not file.is_symlink() and file.name.lower() != "readme.md")
    ]
