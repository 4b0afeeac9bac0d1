"""This module saves every project's memory to one file, and restores it.

Both go through SQLite's locks, so hosts can keep running.
"""

import re
import shutil
import time
import zipfile
import zlib
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from moorline import files
from moorline.errors import Damaged, Invalid, Refused
from moorline.gateway import secret_patterns
from moorline.gateway.door import Gate
from moorline.gateway.erasing import copies, eraser
from moorline.gateway.erasing.reach import Place, Reach
from moorline.store import scratch, settings
from moorline.store.archive import Archive
from moorline.store.database import Database, set_aside
from moorline.store.notes import NoteStore
from moorline.store.registry import Registry
from moorline.text.budget import counted, quoted

_Store = TypeVar("_Store", Registry, NoteStore, Archive)
_MEMBER = r"registry\.db|personal/notes\.db|projects/[0-9a-f]{16}/(?:notes|history)\.db"


def _open(path: Path) -> Database:
    if path.name == "registry.db":
        return Registry(path)
    if path.name == "history.db":
        return Archive(path)
    return NoteStore(path)


def back_up(gate: Gate, target: Path, *, redacted: bool = True) -> list[str]:
    """Write the backup. Return the damaged databases that it had to leave out."""
    if target.exists() or not target.parent.is_dir():
        raise Invalid(f"{target} exists already, or its folder does not", "Name a new file")
    data, skipped = files.private_folder(gate.home.data), []
    # Sorted, history is copied before its project's notes, which hold the highest pointer issued.
    paths = sorted(path.relative_to(data).as_posix() for path in data.rglob("*.db"))
    names = [name for name in paths if re.fullmatch(_MEMBER, name)]
    with scratch.folder_beside(data, target) as folder:
        draft = folder / "backup.zip"
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for name in names:
                copy = folder / Path(name).name
                try:
                    with _open(data / name) as database:
                        database.check()
                        database.copy_to(copy)
                    if redacted:
                        _redact_copy(gate, copy)
                    packed.write(copy, name)
                except Damaged as error:
                    skipped.append(error.cause)
        draft.rename(target)
    gate.audit.log("backup", databases=len(names) - len(skipped))
    return skipped


def _redact_copy(gate: Gate, copy: Path) -> None:
    """What is hidden from a reader is not in a backup either."""
    erasure = eraser.Erasure("backup", patterns=gate.redact)
    with _open(copy) as database:
        if isinstance(database, NoteStore) and secret_patterns.hider(database, gate.redact):
            eraser.erase(Reach([Place(notes=database)]), erasure)
        elif isinstance(database, Archive) and secret_patterns.hider(database, gate.redact):
            eraser.erase(Reach([Place(archive=database)]), erasure)


def restore(gate: Gate, source: Path, bring_back: Sequence[str] = ()) -> Path:
    """Replace each store that the backup holds. Return where what they held before was saved.

    What was forgotten, turned off or revoked since the backup stays so. Only the projects named in
    `bring_back` return from having been forgotten whole.
    """
    data = files.private_folder(gate.home.data)
    with scratch.folder(data, "restore") as folder, ExitStack() as opened:
        saved = unpack(source, folder, opened)
        projects = {name.split("/")[1] for name in saved if name.startswith("projects/")}
        returning = {_project_folder(gate, name, projects) for name in bring_back}
        question = (
            f"Replace the memory of {counted(len(projects), 'project')}, "
            f"and the personal notes, with {source}?"
        )
        if bring_back:
            question += f" This brings back what you forgot whole of {', '.join(bring_back)}."
        gate.confirm("Restoring", question)
        before = data / f"before-restore-{time.time_ns()}.zip"
        # Not redacted: it is the only copy left, and a pattern that only hides may be a mistake.
        back_up(gate, before, redacted=False)
        if isinstance(registry := saved.get("registry.db"), Registry):
            with _live(Registry, data / "registry.db") as live:
                registry.carry_over(live)
                live.load(registry)
        for name, place in copies.places_among(saved).items():
            _restore_place(place, data / name, whole=data / name in returning)
    gate.audit.log("restore", databases=len(saved))
    return before


def _project_folder(gate: Gate, name: str, in_backup: Collection[str]) -> Path:
    project = gate.registry.named(name)
    if not project or project.id not in in_backup:
        raise Invalid(
            f"The backup holds no project that is named {quoted(name, 80)} here",
            "`moorline project list` gives the names. Nothing was changed",
        )
    return gate.home.project(project.id)


def _restore_place(saved: Place, folder: Path, *, whole: bool) -> None:
    """Erase from the backup's copy what was forgotten after it, and then put it in place."""
    with ExitStack() as opened:
        notes = opened.enter_context(_live(NoteStore, folder / "notes.db"))
        archive = None
        if saved.archive:
            archive = opened.enter_context(_live(Archive, folder / "history.db"))
        since = eraser.forgotten_in(Place(notes, archive))
        if whole:
            since = eraser.already_erased(notes)
        if saved.notes:
            if saved.notes.setting(settings.FORGOTTEN_UNTIL) >= since.events_until:
                since = since._replace(events_until=0.0)  # the backup was made after that
            saved.notes.carry_over(notes)
        since = since._replace(literals=[*since.literals, *eraser.known_again(notes, [saved])])
        if saved.archive:
            eraser.empty_facts(notes, saved.archive)
        # A backup that lacks its damaged notes is governed by the notes that are here.
        eraser.erase(Reach([saved._replace(notes=saved.notes or notes)]), since)
        if saved.notes:
            notes.load(saved.notes)  # before the history that they govern
        if saved.archive and archive:
            saved.archive.raise_to(settings.LAST_EVENT, notes.setting(settings.LAST_EVENT))
            saved.archive.set(settings.RETENTION_APPLIED, 0.0)
            archive.load(saved.archive)


def unpack(source: Path, folder: Path, opened: ExitStack) -> dict[str, Database]:
    try:
        with zipfile.ZipFile(source) as packed:
            names = packed.namelist()
            if not names or not all(re.fullmatch(_MEMBER, name) for name in names):
                raise zipfile.BadZipFile("it holds other files")
            needed = sum(member.file_size for member in packed.infolist())
            if needed > shutil.disk_usage(folder.parent).free:
                raise Invalid(f"{source} unpacks to more than the disk has free", "Free some space")
            packed.extractall(folder)
        databases = {name: opened.enter_context(_open(folder / name)) for name in names}
        for database in databases.values():
            database.check()
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _unsound(source, str(error)) from None
    except Damaged:
        raise _unsound(source, "a database in it is damaged") from None
    except Refused:
        cause = f"{source} was made by a newer moorline"
        raise Refused("format", cause, "Upgrade this one; nothing was changed") from None
    return databases


def _unsound(source: Path, detail: str) -> Invalid:
    return Invalid(f"{source} is not a sound moorline backup: {detail}", "Nothing was changed")


def _live(kind: type[_Store], path: Path) -> _Store:
    try:
        with kind(path) as database:
            database.check()
    except Damaged:
        set_aside(path)
    return kind(path)
