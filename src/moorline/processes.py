"""This module reads what the system says about other processes: who started this one, how and
where.

Linux's own files are read there, since importing psutil would add a quarter to a hook's time.
"""

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

_FIRST_PROCESS = 1
_MOST_ANCESTORS = 64  # Windows keeps a dead parent's id, which can lead round in a circle


class Process(NamedTuple):
    """An id is soon used again, so `name` joins it to the time at which the process started."""

    id: int
    parent: int
    name: str
    command: list[str]


def ancestors() -> Iterator[Process]:
    """Yields this process's parent, then that one's, for as far as the system will say."""
    id = os.getppid()
    for _ in range(_MOST_ANCESTORS):
        process = find(id) if id > _FIRST_PROCESS else None
        if not process:
            return
        yield process
        id = process.parent


if sys.platform == "linux":
    # The places of two fields in /proc/ID/stat, counted from the end of the program's name.
    _PARENT, _START_TIME = 1, 19

    def find(id: int) -> Process | None:
        fields = _read(id, "stat").rpartition(")")[2].split()
        if not fields:
            return None
        command = _read(id, "cmdline").rstrip("\0").split("\0")
        return Process(id, int(fields[_PARENT]), f"{id}-{fields[_START_TIME]}", command)

    def environment(process: Process) -> dict[str, str]:
        """Returns the variables that it started with, or none if they cannot be read."""
        variables = {}
        for entry in filter(None, _read(process.id, "environ").split("\0")):
            name, _, value = entry.partition("=")
            variables[name] = value
        return variables

    def working_directory(process: Process) -> str:
        try:
            return os.readlink(f"/proc/{process.id}/cwd")
        except OSError:
            return ""

    def _read(id: int, file: str) -> str:
        try:
            with open(f"/proc/{id}/{file}", "rb") as opened:
                return os.fsdecode(opened.read())
        except OSError:
            return ""

else:
    import psutil

    def find(id: int) -> Process | None:
        try:
            facts = psutil.Process(id).as_dict(["ppid", "create_time", "cmdline"])
        except (psutil.Error, OSError):
            return None
        name = f"{id}-{int(facts['create_time'] or 0)}"
        return Process(id, facts["ppid"] or 0, name, facts["cmdline"] or [""])

    def environment(process: Process) -> dict[str, str]:
        try:
            return dict(psutil.Process(process.id).environ())
        except (psutil.Error, OSError):
            return {}

    def working_directory(process: Process) -> str:
        try:
            return str(psutil.Process(process.id).cwd())
        except (psutil.Error, OSError):
            return ""
