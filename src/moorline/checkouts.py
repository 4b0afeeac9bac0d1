"""What git's own files say about a working tree. The hook runs no other program, git included."""

import os
from pathlib import Path

_BRANCH_PREFIX = "ref: refs/heads/"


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
    try:
        git = top / ".git"
        if git.is_file():
            git = top / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
        head = (git / "HEAD").read_text(encoding="utf-8").strip()
    except (OSError, ValueError):
        return ""
    return head.removeprefix(_BRANCH_PREFIX) if head.startswith(_BRANCH_PREFIX) else ""
