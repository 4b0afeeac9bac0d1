"""Every project's memory in one file, and back.

Both go through SQLite's locks, so hosts can keep running.
"""

import re
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from moorline import files
from moorline.errors import Damaged, Invalid
from moorline.gateway import patterns
from moorline.gateway.door import Gate
from moorline.ingest import erasure
from moorline.ingest.cleaning import Cleaner
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.database import Database, set_aside
from moorline.store.intake import Intake
from moorline.store.notes import NoteStore, number
from moorline.store.registry import Registry
from moorline.text import literals

_MEMBER = r"registry\.db|personal/notes\.db|projects/[0-9a-f]{16}/(?:notes|history)\.db"


def _opener(name: str) -> Callable[[Path], Database]:
    return (
        Registry if name == "registry.db" else Archive if name.endswith("history.db") else NoteStore
    )


def back_up(gate: Gate, target: Path) -> list[str]:
    """Write the backup. Return the damaged databases that it had to leave out."""
    if target.exists() or not target.parent.is_dir():
        raise Invalid(f"{target} exists already, or its folder does not", "Name a new file")
    data, skipped = files.private_folder(gate.home.data), []
    # Sorted, a project's history is copied before its notes, which hold the highest pointer issued.
    names = sorted(
        name
        for path in data.rglob("*.db")
        if re.fullmatch(_MEMBER, name := str(path.relative_to(data)))
    )
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".moorline-") as scratch:
        draft, copy = Path(scratch, "backup.zip"), Path(scratch, "copy.db")
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for name in names:
                try:
                    with _opener(name)(data / name) as database:
                        database.check()
                        database.copy_to(copy)
                    packed.write(copy, name)
                except Damaged as error:
                    skipped.append(error.cause)
        draft.rename(target)
    gate.audit.log("backup", databases=len(names) - len(skipped))
    return skipped


def restore(gate: Gate, source: Path) -> Path:
    """Replace each store that the backup holds. Return where what they held before was saved."""
    data = files.private_folder(gate.home.data)
    with (
        tempfile.TemporaryDirectory(dir=data, prefix=".restore-") as scratch,
        ExitStack() as opened,
    ):
        saved = {
            name: opened.enter_context(database)
            for name, database in _unpacked(source, Path(scratch))
        }
        projects = {name.split("/")[1] for name in saved if name.startswith("projects/")}
        gate.confirm(
            "Restoring",
            f"Replace the memory of {len(projects)} projects, "
            f"and the personal notes, with {source}?",
        )
        before = data / f"before-restore-{time.time_ns()}.zip"
        back_up(gate, before)
        for name, database in sorted(
            saved.items(), reverse=True
        ):  # notes before the history that they govern
            with _live(name, data / name) as live:
                if isinstance(database, Registry) and isinstance(live, Registry):
                    for project in live.projects():
                        database.adopt(project)
                elif isinstance(database, NoteStore) and isinstance(live, NoteStore):
                    _keep_notes_forgotten(database, live)
                elif isinstance(database, Archive):
                    with NoteStore(data / name.replace("history.db", "notes.db")) as notes:
                        _keep_history_forgotten(gate, database, notes)
                live.load(database)
    gate.audit.log("restore", databases=len(saved))
    return before


def _unpacked(source: Path, scratch: Path) -> list[tuple[str, Database]]:
    try:
        with zipfile.ZipFile(source) as packed:
            names = packed.namelist()
            if not names or not all(re.fullmatch(_MEMBER, name) for name in names):
                raise zipfile.BadZipFile("it holds other files")
            if (
                sum(member.file_size for member in packed.infolist())
                > shutil.disk_usage(scratch).free
            ):
                raise Invalid(f"{source} unpacks to more than the disk has free", "Free some space")
            packed.extractall(scratch)
        databases = [(name, _opener(name)(scratch / name)) for name in names]
        for _, database in databases:
            database.check()
    except (zipfile.BadZipFile, zlib.error, Damaged) as error:
        detail = "a database in it is damaged" if isinstance(error, Damaged) else error
        raise Invalid(
            f"{source} is not a sound moorline backup: {detail}", "Nothing was changed"
        ) from None
    return databases


def _live(name: str, path: Path) -> Database:
    try:
        with _opener(name)(path) as database:
            database.check()
    except Damaged:
        set_aside(path)
    return _opener(name)(path)


def _keep_notes_forgotten(saved: NoteStore, live: NoteStore) -> None:
    """A backup from before a `forget` does not undo it."""
    saved.carry_over(live)
    notes = saved.all(inactive=True)
    buried, traces = saved.buried("note", [note.uuid for note in notes]), saved.traces()
    for note in notes:
        if note.uuid in buried:
            saved.delete(number(note.pointer))
    patterns.rewrite_notes(saved, lambda text: literals.erase(text, traces))
    patterns.drop_quotes(saved, saved.tombstones("event"))
    saved.scrub()


def _keep_history_forgotten(gate: Gate, saved: Archive, notes: NoteStore) -> None:
    if ids := Intake(saved).with_keys(notes.tombstones("event")):
        erasure.delete(saved, ids)
    if (
        (traces := notes.traces()) and erasure.clean_again(saved, Cleaner(gate.redact, traces))
    ) or ids:
        erasure.scrub(saved)
    saved.set(
        settings.LAST_EVENT,
        max(saved.setting(settings.LAST_EVENT), notes.setting(settings.LAST_EVENT)),
    )
