"""What git's own files say about a working tree. The hook runs no other program, git included."""

import os
from pathlib import Path

_BRANCH_PREFIX = "ref: refs/heads/"
_POINTER_BYTES = 4_096


def top_of(folder: str) -> Path | None:
    """The working tree that a folder is in, or the folder itself outside git.

    None if it is gone.
    """
    if not os.path.isdir(folder):
        return None
    start = Path(os.path.realpath(folder))
    return next((top for top in (start, *start.parents) if os.path.lexists(top / ".git")), start)


def branch_at(top: Path) -> str:
    """Empty outside git, on a detached head, or if it cannot be read."""
    git = pointed_to(top / ".git") or top / ".git"
    head = text_of(git / "HEAD").strip()
    return head.removeprefix(_BRANCH_PREFIX) if head.startswith(_BRANCH_PREFIX) else ""


def is_git_directory(path: Path) -> bool:
    return os.path.isfile(path / "HEAD") and os.path.isdir(path / "objects")


def pointed_to(file: Path) -> Path | None:
    """The path that one of git's pointer files holds."""
    try:
        with file.open("rb") as opened:
            target = os.fsdecode(opened.readline(_POINTER_BYTES)).removeprefix("gitdir:").strip()
        return Path(os.path.realpath(file.parent / target))
    except (OSError, ValueError):
        return None


def config(git: Path) -> dict[str, str]:
    """The first value of each key, named as `git config` does. Empty if it cannot be read."""
    values: dict[str, str] = {}
    section = ""
    for line in map(str.strip, text_of(git / "config").splitlines()):
        if line.startswith("["):
            name, _, subsection = line[1:].partition("]")[0].partition(" ")
            section = ".".join(filter(None, [name.lower(), subsection.strip('" ')]))
        elif "=" in line and not line.startswith(("#", ";")):
            key, _, value = line.partition("=")
            value = value.strip().strip('"').replace("\\\\", "\\")
            values.setdefault(f"{section}.{key.strip().lower()}", value)
    return values


def text_of(file: Path) -> str:
    """Empty if it cannot be read."""
    try:
        return os.fsdecode(file.read_bytes())
    except (OSError, ValueError):
        return ""
