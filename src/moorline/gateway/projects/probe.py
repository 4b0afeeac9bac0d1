"""This module finds which repository a folder is in, from git's own files.

The hook runs no other program, git included.
"""

import os
from pathlib import Path
from typing import NamedTuple

from moorline import checkouts
from moorline.hosts.base import entries

_BARE = ".bare"  # the usual name of a bare repository that has its worktrees beside it
_JJ_OPERATION = slice(2, 66)  # the first field of a protocol buffer, after its tag and length


class Tree(NamedTuple):
    root: str  # the repository's main folder
    top: str  # the working tree that the folder is in: another folder, in a linked worktree
    git: str = ""  # git's common directory; empty outside git

    def places(self) -> list[str]:
        """Returns the paths that stand for the repository in the registry, the most telling first.

        A git directory that is kept apart is one of them: it is all that a worktree leads to.
        """
        if not self.git or self.git in (self.root, os.path.join(self.root, ".git")):
            return [self.root]
        if self.top == self.root:
            return [self.root, self.git]
        return [self.git, self.root]


def probe(folder: str) -> Tree:
    start, home = Path(os.path.realpath(folder)), Path(os.path.realpath(Path.home()))
    for top in (start, *start.parents):
        if top == home and top != start:
            break  # a dotfiles repository does not make everything one project
        if os.path.isdir(top / ".git"):
            return Tree(str(top), str(top), os.path.realpath(top / ".git"))
        if os.path.isfile(top / ".git"):
            return _behind_git_file(top)
        if os.path.lexists(top / ".jj" / "repo"):
            return _of_jj_workspace(top)
        for git in (top / _BARE, top):
            if checkouts.is_git_directory(git) and git.name != ".git":
                return _of_git_directory(git)
    return Tree(str(start), str(start))


def _of_git_directory(git: Path) -> Tree:
    root = str(_main_folder(git))
    return Tree(root, root, str(git))


def _behind_git_file(top: Path) -> Tree:
    """Anyone can ship a .git file, so it counts only if the repository does not gainsay it."""
    alone = Tree(str(top), str(top))
    private = checkouts.pointed_to(top / ".git")
    if not private:
        return alone
    if common := checkouts.pointed_to(private / "commondir"):
        listed_as = checkouts.pointed_to(private / "gitdir")
        # `mv` of a worktree leaves the repository listing a folder that is gone.
        is_listed = listed_as and (listed_as == top / ".git" or not os.path.lexists(listed_as))
        if private.parent.parent != common or not is_listed:
            return alone
        return Tree(str(_main_folder(common)), str(top), str(common))
    if checkouts.is_git_directory(private) and _main_folder(private) in (top, private):
        return Tree(str(top), str(top), str(private))
    return alone


def _of_jj_workspace(top: Path) -> Tree:
    """In a second workspace, `.jj/repo` is a file that leads to the first one's."""
    repository = top / ".jj" / "repo"
    if first := checkouts.pointed_to(repository):
        if not _is_workspace_of(top, first):
            return Tree(str(top), str(top))
        repository = first
    git = checkouts.pointed_to(repository / "store" / "git_target")
    root = repository.parent.parent
    if not git or not git.is_relative_to(root):
        return Tree(str(root), str(top))
    return Tree(str(root), str(top), str(git))


def _is_workspace_of(top: Path, repository: Path) -> bool:
    """Anyone can ship the file. A real workspace also names one of the repository's operations."""
    try:
        checkout = (top / ".jj" / "working_copy" / "checkout").read_bytes()
    except OSError:
        return False
    operation = checkout[_JJ_OPERATION].hex()
    return os.path.isfile(repository / "op_store" / "operations" / operation)


def _main_folder(git: Path) -> Path:
    """Returns the git directory itself, if it is bare or does not say where its working tree is."""
    if git.name in (".git", _BARE) or checkouts.pointed_to(git.parent / ".git") == git:
        return git.parent
    if worktree := checkouts.config(git).get("core.worktree"):  # a submodule's
        return Path(os.path.realpath(git / worktree))
    return git


def worktrees(root: str) -> list[str]:
    git = probe(root).git
    listed = entries(os.path.join(git, "worktrees")) if git else []
    links = (checkouts.pointed_to(Path(entry.path, "gitdir")) for entry in listed)
    return [str(link.parent) for link in links if link]
