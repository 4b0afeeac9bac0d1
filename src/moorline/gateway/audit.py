"""This module enforces rule 10.

The log is an append-only file rather than a table, so that no read waits for a database lock.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from moorline import files, platforms
from moorline.store.database import unwritable
from moorline.text import dates

_ROTATE_BYTES = 2 * 1024 * 1024
_KEPT_FILES = 5
_OWN_WORDS = ("time", "action", "port", "actor")  # fields that never hold the user's text

Clean = Callable[[str], str]


class Audit:
    """Opening it proves that the request can be logged, before anything is read or written."""

    def __init__(self, folder: Path, clean: Clean, **context: str) -> None:
        self._folder, self._clean, self._context = folder, clean, context
        self._append(b"")

    def log(self, action: str, **details: str | int) -> None:
        entry = {"time": dates.now(), "action": action, **self._context, **details}
        given = {key: value for key, value in entry.items() if value != ""}
        self._append(json.dumps(_cleaned(given, self._clean)).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        path = self._folder / "audit.log"
        try:
            files.private_folder(self._folder)
            with platforms.locked(self._folder, alone=False):
                descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
                with open(descriptor, "ab", buffering=0) as file:
                    file.write(line)  # one write, so lines from several processes never interleave
                    status = os.fstat(descriptor)
                if status.st_size > _ROTATE_BYTES:
                    self._rotate(path, status)
        except OSError as error:
            raise unwritable(path, error.strerror) from None

    def _rotate(self, path: Path, status: os.stat_result) -> None:
        with suppress(FileNotFoundError, PermissionError):  # another process rotates or reads it
            if os.path.samestat(path.stat(), status):
                path.rename(path.with_name(f"audit-{status.st_mtime_ns}.log"))
            for old in sorted(self._folder.glob("audit-*.log"))[:-_KEPT_FILES]:
                old.unlink()


def entries(folders: list[Path], limit: int, hide: Clean = str) -> list[dict[str, Any]]:
    """Returns the last entries of the logs in `folders`, oldest first."""
    found = []
    for folder in folders:
        for path in sorted(folder.glob("audit*.log")):
            for line in path.read_bytes().splitlines()[-limit:]:
                with suppress(ValueError):  # cut short by a full disk
                    found.append(json.loads(line))
    found.sort(key=lambda entry: entry["time"])
    return [_cleaned(entry, hide) for entry in found[-limit:]]


def rewrite(folder: Path, clean: Clean) -> None:
    """Take text out of the logs in `folder`. Every entry stays. Only the eraser may do this."""
    try:
        with platforms.locked(folder, alone=True):  # or a writer's line would be lost
            for path in folder.glob("audit*.log"):
                lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
                cleaned = [_cleaned_line(line, clean) for line in lines]
                if cleaned != lines:
                    files.replace(path, "\n".join([*cleaned, ""]).encode())
    except OSError as error:
        raise unwritable(folder / "audit.log", error.strerror) from None


def _cleaned_line(line: str, clean: Clean) -> str:
    try:
        return json.dumps(_cleaned(json.loads(line), clean))
    except ValueError:  # cut short by a full disk
        return clean(line)


def _cleaned(entry: dict[str, Any], clean: Clean) -> dict[str, Any]:
    cleaned = dict(entry)
    for key, value in entry.items():
        if isinstance(value, str) and key not in _OWN_WORDS:
            cleaned[key] = clean(value)
    return cleaned
