"""Rule 10. An append-only file rather than a table, so that no read waits for a write lock."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from moorline.files import private_folder
from moorline.store.database import unwritable
from moorline.text import dates

_ROTATE_BYTES = 2 * 1024 * 1024
_KEPT_FILES = 5


class Audit:
    """Opening it proves that the request can be logged, before anything is read or written."""

    def __init__(self, folder: Path, clean: Callable[[str], str], **context: str) -> None:
        self._folder, self._clean, self._context = folder, clean, context
        self._append(b"")

    def log(self, action: str, **details: str | int) -> None:
        entry = {"time": dates.now(), "action": action, **self._context, **details}
        cleaned = {
            key: self._clean(value) if isinstance(value, str) else value
            for key, value in entry.items()
            if value != ""
        }
        self._append(json.dumps(cleaned).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        path = self._folder / "audit.log"
        try:
            private_folder(self._folder)
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with open(descriptor, "ab", buffering=0) as file:
                file.write(line)  # one write, so lines from several processes never interleave
                if (status := os.fstat(descriptor)).st_size > _ROTATE_BYTES:
                    self._rotate(path, status)
        except OSError as error:
            raise unwritable(path, error.strerror) from None

    def _rotate(self, path: Path, status: os.stat_result) -> None:
        with suppress(FileNotFoundError):  # another process is rotating too
            if os.path.samestat(path.stat(), status):
                path.rename(path.with_name(f"audit-{status.st_mtime_ns}.log"))
            for old in sorted(self._folder.glob("audit-*.log"))[:-_KEPT_FILES]:
                old.unlink()


def entries(folders: list[Path], limit: int) -> list[dict[str, Any]]:
    """The last entries of the logs in `folders`, oldest first."""
    found = []
    for path in (path for folder in folders for path in sorted(folder.glob("audit*.log"))):
        for line in path.read_bytes().splitlines()[-limit:]:
            with suppress(ValueError):  # cut short by a full disk
                found.append(json.loads(line))
    return sorted(found, key=lambda entry: entry["time"])[-limit:]
