"""This module shows paths to a reader. A transcript may come from another system."""

import posixpath
import re
from pathlib import Path


def shown(path: str, folder: Path) -> str:
    """Returns the path with forward slashes, and relative to `folder` if it is inside it."""
    if not path:
        return ""
    whole = posixpath.normpath(path.replace("\\", "/"))
    root = str(folder).replace("\\", "/")
    start = f"{whole}/"[: len(root) + 1]
    if root[1:2] == ":":  # on a drive, letter case means nothing
        start, root = start.lower(), root.lower()
    return (whole[len(start) :] or ".") if start == f"{root}/" else whole


def from_host(folder: str) -> str:
    """A host may give a folder as a file URL, or with Windows' prefix for long paths."""
    if not folder.startswith("file://"):
        return re.sub(r"^\\\\\?\\(?=[A-Za-z]:)", "", folder)
    from urllib.parse import unquote

    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(folder.removeprefix("file://")))


def name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def is_absolute(path: str) -> bool:
    """Tells whether it means the same from any folder. A leading variable is taken to."""
    return re.match(r"[/~$\\]|[A-Za-z]:[/\\]", path) is not None


def is_outside(path: str) -> bool:
    """Tells whether a path, as `shown` gives it, leaves the folder."""
    return is_absolute(path) or path.startswith("..")


def joined(folder: str, path: str) -> str:
    """Returns where `path` leads from `folder`, which may be empty."""
    if not folder or is_absolute(path):
        return path
    return posixpath.normpath(f"{folder}/{path}")


def in_repository(path: str) -> str:
    """Takes the folder of a host's inner worktree off a path that `shown` gave."""
    return re.sub(r"^\.\w+/worktrees/[^/]+/", "", path)


def is_named(path: str, given: str) -> bool:
    """Tells whether `given` is the path, its end, or a folder on the way to it."""
    return f"/{given.strip('/')}/".lower() in f"/{path}/".lower()
