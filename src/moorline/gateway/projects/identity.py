"""For rule 3, this module decides which project a repository is. A path is not an identity.

A folder has a known project's memory only on evidence that it is the same work. Otherwise it starts
apart, and the user is told what it resembles, or is asked where it has no fingerprints to tell by.
docs/projects.md has the cases as a table.
"""

import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from moorline import checkouts
from moorline.errors import Refused, Unsure
from moorline.gateway.projects import fingerprints, same_work
from moorline.gateway.projects.probe import Tree
from moorline.records import Fingerprints
from moorline.store.registry import Folder, Project, Registry, inode

_NAME_CHARS = 40


class Recognition(NamedTuple):
    """No `project` means a new one. `notice` is for the user, once this is recorded."""

    tree: Tree
    fingerprints: Fingerprints
    project: Project | None = None
    notice: str = ""
    registered: tuple[Folder, ...] = ()  # the project's rows for this tree, unless one is missing


def recognise(tree: Tree, registry: Registry) -> Recognition:
    """Returns which project the tree is, or raises `Unsure`. Nothing is written."""
    _check_pointer(tree, registry)
    tree = _unless_forged(tree, registry)
    now = fingerprints.read(tree)
    holders = tuple(filter(None, map(registry.folder, tree.places())))
    holder = next(iter(holders), None)
    if holder and same_work.is_still(holder.fingerprints, tree, now):
        project = registry.named(holder.project)
        return Recognition(tree, now, project, "", _registered(tree, project, holders))
    newest_first = registry.folders()[::-1]
    known = sorted(newest_first, key=lambda folder: not folder.present)
    if same := _known_elsewhere(tree, now, known):
        project = registry.named(same.project)
        notice = ""
        if project and tree.root not in project.folders:
            notice = (
                f"{tree.root} is the same work as {same.path}, and has its memory. "
                "To keep them apart, run: moorline project new"
            )
        return Recognition(tree, now, project, notice, _registered(tree, project, holders))
    if holder and _is_in_doubt(holder, now, known):
        name = _name_of(holder, registry)
        raise Unsure(
            "binding",
            f"{tree.root} may or may not be project {name}",
            f"If it is, the user runs `moorline project link {name}`; "
            "if not, `moorline project new`",
        )
    notice = ""
    if like := _most_like(tree, now, holder, known):
        name = _name_of(like, registry)
        notice = (
            f"{tree.root} starts as a new project. "
            f"If it is {name}, last seen at {like.path}, run: moorline project link {name}"
        )
    return Recognition(tree, now, None, notice)


def _registered(
    tree: Tree, project: Project | None, holders: tuple[Folder, ...]
) -> tuple[Folder, ...]:
    """Returns the project's own among `holders`, or none if a place is still to be registered."""
    if not project or len(holders) < len(tree.places()):
        return ()
    return tuple(holder for holder in holders if holder.project == project.id)


def _name_of(folder: Folder, registry: Registry) -> str:
    project = registry.named(folder.project)
    return project.name if project else folder.project


def _check_pointer(tree: Tree, registry: Registry) -> None:
    """A worktree that no longer leads to its repository must not pass for a project of its own."""
    pointer = Path(tree.top, ".git")
    if tree.git or not os.path.lexists(pointer):
        return
    target = checkouts.pointed_to(pointer)
    if target is None:
        raise Refused("binding", f"{pointer} cannot be read", "Check its permissions")
    if registry.worktree_root(tree.top) and not os.path.exists(target):
        cause = f"{tree.top} is a worktree whose repository has moved"
        raise Refused("binding", cause, "Run `git worktree repair` in the repository")


def _unless_forged(tree: Tree, registry: Registry) -> Tree:
    """A git directory that is kept apart has one main working tree: the one that is known."""
    if tree.top != tree.root or len(tree.places()) == 1 or registry.folder(tree.root):
        return tree
    project = registry.at(tree.git)
    for folder in project.folders if project else ():
        if checkouts.pointed_to(Path(folder, ".git")) == Path(tree.git):
            return tree._replace(git="")
    return tree


def _known_elsewhere(tree: Tree, now: Fingerprints, known: list[Folder]) -> Folder | None:
    for folder in known:
        has_moved = tree.git and fingerprints.is_same_birth(folder.fingerprints.birth, now.birth)
        if has_moved or _left_as_symlink(folder, tree):
            return folder
    same = []
    for folder in known:
        if folder.path == tree.root and same_work.has_returned(folder.fingerprints, tree, now):
            return folder
        if _was_carried_here(folder, tree, now, known):
            return folder
        if now.remote and same_work.is_clone_of(same_work.latest(folder), tree, now):
            same.append(folder)
    at_this_path = [folder for folder in same if folder.path == tree.root]
    same = at_this_path[:1] or same
    # Where the user has split clones of one remote, another clone could be of either project.
    return same[0] if len({folder.project for folder in same}) == 1 else None


def _was_carried_here(folder: Folder, tree: Tree, now: Fingerprints, known: list[Folder]) -> bool:
    """A move to another disk is a copy, after which the project is nowhere else."""
    if not now.work or same_work.differ(folder.fingerprints.remote, now.remote):
        return False
    is_gone = all(_is_gone(other) for other in known if other.project == folder.project)
    return is_gone and same_work.is_copy_of(folder.fingerprints, tree, now)


def _is_in_doubt(holder: Folder, now: Fingerprints, known: list[Folder]) -> bool:
    """Returns whether a repository has given way to an unknown folder, as after `rm -r .git`."""
    if now.commits or now.remote or fingerprints.is_plain(holder.fingerprints):
        return False
    has_moved_on = any(
        fingerprints.is_same_birth(folder.fingerprints.birth, holder.fingerprints.birth)
        and folder.path != holder.path
        for folder in known
    )
    return not has_moved_on


def _most_like(
    tree: Tree, now: Fingerprints, holder: Folder | None, known: list[Folder]
) -> Folder | None:
    """Returns the known folder that the user would most likely link this one to.

    It is only a hint.
    """
    same_remote = [
        folder for folder in known if same_work.agree(folder.fingerprints.remote, now.remote)
    ]
    if holder and (holder in same_remote or not same_remote):
        return holder
    if same_remote:
        return same_remote[0]
    if now.commits:
        for folder in known:
            if fingerprints.has_any(tree, folder.fingerprints.commits):
                return folder
    return moved_from(tree.root, known)


def _is_gone(folder: Folder) -> bool:
    return not folder.present or not os.path.exists(folder.path)


def _left_as_symlink(folder: Folder, tree: Tree) -> bool:
    is_repository = folder.fingerprints.birth and not fingerprints.is_plain(folder.fingerprints)
    if is_repository or folder.path == tree.root or not folder.present:
        return False
    return os.path.islink(folder.path) and os.path.realpath(folder.path) == tree.root


def moved_from(root: str, known: list[Folder]) -> Folder | None:
    """Returns a folder that is gone, and that had this one's inode or else its name.

    It is only a hint.
    """
    own_inode, name = inode(root), os.sep + os.path.basename(root)
    renamed = [folder for folder in known if folder.inode == own_inode]
    namesakes = [folder for folder in known if folder.path.endswith(name)]
    for like in renamed + namesakes:
        if not any(os.path.exists(one.path) for one in known if one.project == like.project):
            return like
    return None


def record(found: Recognition, registry: Registry) -> Project:
    """Register what was recognised, if it is not registered just so."""
    tree, project = found.tree, found.project
    if tree.top != tree.root:
        registry.remember_worktree(tree.top, tree.root)
    if project and found.registered:
        for folder in found.registered:
            now = fingerprints.updated(folder.fingerprints, found.fingerprints)
            if (
                now != folder.fingerprints and registry.folder(folder.path) == folder
            ):  # it may be stale
                with registry.if_free():
                    registry.place(folder._replace(fingerprints=now, inode=inode(folder.path)))
        return project
    with registry.transaction():
        found = recognise(tree, registry)  # another process may have been first
        id = found.project.id if found.project else registry.create(name_for(tree))
        if found.notice:
            registry.leave_notice(id, found.notice)
        return place(found.tree, id, registry)


def place(tree: Tree, id: str, registry: Registry) -> Project:
    """Make a repository's folders a project's. One that was there before keeps its sessions."""
    now = fingerprints.read(tree)
    own = {folder.path: folder for folder in registry.folders_of(id)}
    for path in tree.places():
        holder = registry.folder(path)
        before = own.get(path, Folder(path, id))
        since = time.time() if holder and holder.project != id else before.since
        remembered = fingerprints.updated(before.fingerprints, now)
        registry.place(Folder(path, id, inode(path), since=since, fingerprints=remembered))
    project = registry.named(id)
    assert project
    return project


def name_for(tree: Tree) -> str:
    name = os.path.basename(tree.root).removesuffix(".git")
    return re.sub(r"[^\w.-]+", "-", name)[:_NAME_CHARS].strip("-") or "root"
