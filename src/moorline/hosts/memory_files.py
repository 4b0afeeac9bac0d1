"""This module reads the Markdown files in which a host keeps its own memory."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_FILE_BYTES = 1024 * 1024  # the rest of a longer file is not read
_MOST_FILES = 500
_MOST_FOLDERS = 50


class HostMemory(NamedTuple):
    """This is a file of a host's memory, or the part of one that has a single scope.

    Its text is not yet redacted. With no `folders` it is about the user, and not about a project.
    """

    path: str
    title: str
    text: str
    modified: float
    folders: tuple[str, ...] = ()  # where the work that it tells of was done
    sessions: tuple[str, ...] = ()  # those that it was made from, if the host says


def under(top: Path) -> Iterator[HostMemory]:
    """Yields the Markdown files in a folder and in those below it, but for hidden ones."""
    paths: list[Path] = []
    for _, (folder, children, names) in zip(range(_MOST_FOLDERS), os.walk(top), strict=False):
        children[:] = sorted(name for name in children if not name.startswith("."))
        paths += [Path(folder, name) for name in sorted(names) if name.endswith(".md")]
    for path in paths[:_MOST_FILES]:
        if memory := read(path):
            yield memory


def read(path: Path) -> HostMemory | None:
    """A link could lead to any file of the user's, and so it is not followed."""
    try:
        if path.is_symlink() or not path.is_file():
            return None
        with open(path, "rb") as file:
            raw = file.read(_FILE_BYTES)
            if file.read(1):  # a cut within a line could split a credential
                raw = raw.rpartition(b"\n")[0]
        modified = path.stat().st_mtime
    except OSError:
        return None
    text = raw.decode("utf-8-sig", errors="replace")
    return HostMemory(str(path), path.name, "\n".join(text.splitlines()), modified)
