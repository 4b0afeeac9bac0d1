"""This module keeps a log of moorline's own bugs, for `doctor` to show and the user to report.

It holds versions and the places in the code. It holds no local variable, and no error message
either, since a message may quote stored text.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from moorline import files, home
from moorline.errors import MoorlineError
from moorline.text import dates

_KEPT = 20
_FRAMES = 12


class Crash(NamedTuple):
    time: str
    error: str
    frames: list[str]  # the innermost last
    versions: str


def path() -> Path:
    return home.locate().data / "crashes.log"


def record(error: BaseException) -> None:
    """Logs a bug. It never raises: the caller is already dealing with a failure."""
    import platform
    import sqlite3
    import traceback
    from importlib.metadata import version

    frames = [
        f"{_short(frame.filename)}:{frame.lineno} in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)[-_FRAMES:]
    ]
    with suppress(MoorlineError, OSError, ImportError):
        versions = (
            f"moorline {version('moorline')}, Python {platform.python_version()}, "
            f"SQLite {sqlite3.sqlite_version}, {sys.platform}"
        )
        crashes = [*recent(), Crash(dates.now(), type(error).__name__, frames, versions)]
        lines = [json.dumps(crash._asdict()) + "\n" for crash in crashes[-_KEPT:]]
        files.replace(path(), "".join(lines).encode())


def reported(error: Exception) -> MoorlineError:
    """Record a bug, and return what to tell the user."""
    record(error)
    cause = f"A bug in moorline stopped this ({type(error).__name__})"
    return MoorlineError(cause, "`moorline doctor` shows what to report")


def recent() -> list[Crash]:
    crashes = []
    for line in path().read_bytes().splitlines() if path().exists() else ():
        with suppress(ValueError, TypeError):
            crashes.append(Crash(**json.loads(line)))
    return crashes


def _short(filename: str) -> str:
    """Returns a path without the folders above the package, which may name the user."""
    return "/".join(filename.split(os.sep)[-2:])
