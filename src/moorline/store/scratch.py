"""This module makes folders for unpacked copies of the stores, which do not outlast a killed
process for long.

The owner holds a lock on a file in its folder. The system releases it however the owner ends.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from moorline import files, platforms

_PREFIXES = (".merge-", ".restore-", ".backup-", ".forget-")
_LOCK = ".owner"
_ELSEWHERE = ".elsewhere"  # holds the path of a second folder, outside moorline's own
_PREFIX_ELSEWHERE = ".moorline-"


@contextmanager
def folder(data: Path, purpose: str) -> Iterator[Path]:
    """Make an empty folder in `data`. The purpose is merge, restore, backup or forget."""
    remove_strays(files.private_folder(data))
    path = data / f".{purpose}-{os.urandom(8).hex()}"
    with ExitStack() as held:
        # Otherwise another process could take it for a stray before it has its lock.
        with platforms.locked(data, alone=True):
            held.callback(_remove, files.private_folder(path))
            held.enter_context(_owning(path))
        yield path


@contextmanager
def folder_beside(data: Path, target: Path) -> Iterator[Path]:
    """Make an empty folder on the disk of a backup's `target`, and note in `data` where it is."""
    with folder(data, "backup") as own:
        path = target.absolute().with_name(_PREFIX_ELSEWHERE + os.urandom(8).hex())
        (own / _ELSEWHERE).write_bytes(os.fsencode(path))
        yield files.private_folder(path)


def remove_strays(data: Path) -> None:
    """Remove each folder whose owner has ended. What cannot go now is left for the next run."""
    with suppress(OSError):
        names = [name for name in os.listdir(data) if name.startswith(_PREFIXES)]
        if not names:
            return
        with platforms.locked(data, alone=True):
            for name in names:
                if _is_stray(data / name):
                    _remove(data / name)


@contextmanager
def _owning(path: Path) -> Iterator[None]:
    with closing(sqlite3.connect(path / _LOCK, timeout=0, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _is_stray(path: Path) -> bool:
    try:
        with _owning(path):
            return True
    except sqlite3.OperationalError:
        return False


def _remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        elsewhere = Path(os.fsdecode((path / _ELSEWHERE).read_bytes()))
        if elsewhere.name.startswith(_PREFIX_ELSEWHERE):
            shutil.rmtree(elsewhere, ignore_errors=True)
    shutil.rmtree(path, ignore_errors=True)
