"""Which project a folder is in, read from git's own files.

The hook runs no other program, git included.
"""

import os
from pathlib import Path
from typing import NamedTuple

from moorline.hosts.base import entries


class Tree(NamedTuple):
    root: str  # the repository's main folder, which is the project's identity
    top: str  # the working tree that the folder is in: another folder, in a linked worktree


def probe(folder: str) -> Tree:
    start, home = Path(os.path.realpath(folder)), Path(os.path.realpath(Path.home()))
    for top in (start, *start.parents):
        if (
            top == home and top != start
        ):  # a dotfiles repository does not make everything one project
            break
        if os.path.isdir(top / ".git"):
            return Tree(str(top), str(top))
        if os.path.isfile(top / ".git"):
            return Tree(str(_main_folder(top)), str(top))
    return Tree(str(start), str(start))


def _pointed_to(file: Path) -> Path | None:
    try:
        with file.open("rb") as opened:
            target = os.fsdecode(opened.readline(4_096)).removeprefix("gitdir:").strip()
        return Path(os.path.realpath(file.parent / target))
    except (OSError, ValueError):
        return None


def _main_folder(top: Path) -> Path:
    private = _pointed_to(top / ".git")
    common = private and _pointed_to(
        private / "commondir"
    )  # a submodule has none, and is its own project
    # Anyone can ship a .git file, so it counts only if the repository lists this worktree in turn.
    if (
        not (private and common)
        or private.parent.parent != common
        or _pointed_to(private / "gitdir") != top / ".git"
    ):
        return top
    return common.parent if common.name == ".git" else common


def worktrees(root: str) -> list[str]:
    links = (_pointed_to(Path(entry.path, "gitdir")) for entry in entries(f"{root}/.git/worktrees"))
    return [str(link.parent) for link in links if link]
