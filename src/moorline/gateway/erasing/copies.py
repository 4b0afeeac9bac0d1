"""This module erases from the other copies in moorline's own folder.

These are what a restore replaced, and damaged databases that were set aside.
"""

import zipfile
import zlib
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from moorline import platforms
from moorline.errors import Damaged
from moorline.gateway.erasing import eraser
from moorline.gateway.erasing.eraser import Erasure
from moorline.gateway.erasing.reach import Place, Reach
from moorline.store import scratch
from moorline.store.archive import Archive
from moorline.store.database import Database, unwritable
from moorline.store.notes import NoteStore
from moorline.text import literals

_PERSONAL = "personal"


def places_among(databases: Mapping[str, Database]) -> dict[str, Place]:
    """Returns the stores of an unpacked backup, by their folder in it."""
    found: dict[str, Place] = {}
    for name, database in databases.items():
        folder = name.rpartition("/")[0]
        place = found.get(folder, Place(personal=folder == _PERSONAL))
        if isinstance(database, NoteStore):
            found[folder] = place._replace(notes=database)
        elif isinstance(database, Archive):
            found[folder] = place._replace(archive=database)
    return found


def warning(reach: Reach) -> str:
    """Returns what the user is told before an erasure, if it may cost a whole file."""
    if not _damaged(reach):
        return ""
    return " Damaged databases that were set aside are deleted if they may hold it."


def erase(reach: Reach, erasure: Erasure) -> None:
    assert reach.data
    scratch.remove_strays(reach.data)
    try:
        for path in reach.data.glob("before-restore-*.zip"):
            _erase_from_backup(path, reach, erasure)
        # SQLite cannot edit a damaged file, so it goes whole, with its WAL.
        for parts in _damaged(reach):
            if any(_may_hold(part, erasure) for part in parts):
                for part in parts:
                    part.unlink()
    except OSError as error:
        raise unwritable(error.filename or reach.data, error.strerror) from None


def _folders(reach: Reach) -> list[str]:
    folders = []
    for place in reach.places:
        if place.personal:
            folders.append(_PERSONAL)
        elif place.folder:
            folders.append(f"projects/{place.folder.name}")
    return folders


def _erase_from_backup(path: Path, reach: Reach, erasure: Erasure) -> None:
    assert reach.data
    with scratch.folder(reach.data, "forget") as folder:
        draft = folder / "backup.zip"
        draft.touch(mode=0o600)
        try:
            with zipfile.ZipFile(path) as old:
                names = old.namelist()
                if not any(name.rpartition("/")[0] in _folders(reach) for name in names):
                    return
                members = {name: Path(old.extract(name, folder)) for name in names}
            _erase_from_members(members, reach, erasure)
        except (zipfile.BadZipFile, zlib.error, EOFError, Damaged):
            path.unlink()  # no restore would accept it
            return
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
            for name, member in members.items():
                new.write(member, name)
        platforms.replace(draft, path)


def _erase_from_members(members: Mapping[str, Path], reach: Reach, erasure: Erasure) -> None:
    with ExitStack() as opened:
        databases: dict[str, Database] = {}
        for folder in _folders(reach):
            if (name := f"{folder}/notes.db") in members:
                databases[name] = opened.enter_context(NoteStore(members[name]))
            if (name := f"{folder}/history.db") in members:
                databases[name] = opened.enter_context(Archive(members[name]))
        copy = Reach(list(places_among(databases).values()))
        eraser.erase(copy, erasure)
        eraser.retire_guessable(copy, {})


def _damaged(reach: Reach) -> list[list[Path]]:
    """Returns the files of each database that was set aside."""
    assert reach.data
    databases: dict[str, list[Path]] = {}
    for folder in _folders(reach):
        for path in (reach.data / folder).glob("*.db.damaged-*"):
            name = str(path).removesuffix("-wal").removesuffix("-shm")
            databases.setdefault(name, []).append(path)
    return list(databases.values())


def _may_hold(path: Path, erasure: Erasure) -> bool:
    is_personal = path.parent.name == _PERSONAL
    if erasure.everything_until is not None:
        return not is_personal
    takes_events = erasure.events or erasure.sessions or erasure.cleared_events
    if path.name.startswith("history.db"):  # its long texts are compressed, and cannot be searched
        return bool(takes_events or erasure.literals or erasure.patterns)
    text = path.read_bytes().decode(errors="replace")
    if erasure.sessions and '"quote"' in text:
        return True
    names = [*erasure.notes, *(f"{key:x}" for key in [*erasure.events, *erasure.cleared_events])]
    if any(name in text for name in names) or literals.erase(text, erasure.literals) != text:
        return True
    return bool(erasure.patterns and erasure.patterns(text) != text)
