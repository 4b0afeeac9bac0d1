"""Rule 3: which project a repository is. A path is not an identity.

Where the marks neither prove a repository to be a known one nor prove it new, the user is asked.
docs/projects.md has the cases as a table.
"""

import os
import re
import time
from pathlib import Path
from typing import NamedTuple

from moorline import checkouts
from moorline.errors import Refused, Unsure
from moorline.gateway import marks
from moorline.gateway.probe import Tree, probe
from moorline.records import Marks
from moorline.store.registry import Folder, Project, Registry, inode

_NAME_CHARS = 40


class Recognition(NamedTuple):
    """No `project` means a new one. `notice` is for the user, once this is recorded."""

    tree: Tree
    marks: Marks
    project: Project | None = None
    notice: str = ""


def recognise(tree: Tree, registry: Registry) -> Recognition:
    """Nothing is written. Raises `Unsure`."""
    _check_pointer(tree, registry)
    tree = _unless_forged(tree, registry)
    now = marks.read(tree)
    holder = next(filter(None, map(registry.folder, tree.places())), None)
    if holder and _is_still(holder, tree, now):
        return Recognition(tree, now, registry.named(holder.project))
    newest_first = registry.folders()[::-1]
    known = sorted(newest_first, key=lambda folder: not folder.present)
    if same := _known_elsewhere(tree, now, known):
        project = registry.named(same.project)
        notice = ""
        if project and tree.root not in project.folders:
            notice = (
                f"{tree.root} is the same repository as {same.path}, and has its memory. "
                "To keep them apart, run: moorline project new"
            )
        return Recognition(tree, now, project, notice)
    if doubt := _doubt(holder, now, known):
        name = _name_of(doubt, registry)
        raise Unsure(
            "binding",
            f"{tree.root} may or may not be project {name}",
            f"If it is, the user runs `moorline project link {name}`; "
            "if not, `moorline project new`",
        )
    notice = ""
    if like := holder or moved_from(tree.root, known):
        name = _name_of(like, registry)
        notice = (
            f"{tree.root} starts as a new project. "
            f"If it is {name}, which was at {like.path}, run: moorline project link {name}"
        )
    return Recognition(tree, now, None, notice)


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


def _is_still(holder: Folder, tree: Tree, now: Marks) -> bool:
    """Whether the repository at a known path is the one that was there."""
    known = holder.marks
    if not any(known):  # a plain folder, or one that was registered before there were marks
        return True
    if _agree(known.birth, now.birth) or _agree(known.remote, now.remote):
        return True
    return not _differ(known.remote, now.remote) and marks.has_any(tree, known.commits)


def _known_elsewhere(tree: Tree, now: Marks, known: list[Folder]) -> Folder | None:
    for folder in known:
        if _agree(folder.marks.birth, now.birth) or _left_as_symlink(folder, tree):
            return folder
    source = marks.local_source(tree)
    cloned_from = probe(source).places() if source else []
    for folder in known:
        remote = folder.marks.remote
        if _agree(remote, now.remote) and folder.path == tree.root:
            return folder
        is_clone = _agree(remote, now.remote) or (folder.present and folder.path in cloned_from)
        may_be_copy = now.commits and folder.marks.commits and not _differ(remote, now.remote)
        was_copied = may_be_copy and _is_gone(folder)
        if (is_clone or was_copied) and marks.has_any(tree, folder.marks.commits):
            return folder
    return None


def _doubt(holder: Folder | None, now: Marks, known: list[Folder]) -> Folder | None:
    """A known folder that this one may be, for all that the marks say."""
    for folder in known:
        if _agree(folder.marks.remote, now.remote):
            return folder  # with no commit in common, as in a shallow clone
    if not holder:
        return None
    for folder in known:
        if _agree(folder.marks.birth, holder.marks.birth) and folder.path != holder.path:
            return None  # what was here has moved on
    if marks.has_any(probe(holder.path), holder.marks.commits):
        return holder  # a fork, or two repositories from one template
    if _differ(holder.marks.remote, now.remote) or (holder.marks.commits and now.commits):
        return None
    return holder


def _agree(known: str, now: str) -> bool:
    return bool(known) and known == now


def _differ(known: str, now: str) -> bool:
    return bool(known and now) and known != now


def _is_gone(folder: Folder) -> bool:
    return not folder.present or not os.path.exists(folder.path)


def _left_as_symlink(folder: Folder, tree: Tree) -> bool:
    if folder.marks.birth or folder.path == tree.root or not folder.present:
        return False
    return os.path.islink(folder.path) and os.path.realpath(folder.path) == tree.root


def moved_from(root: str, known: list[Folder]) -> Folder | None:
    """A folder that is gone, and that had this one's inode or else its name. It is only a hint."""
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
    if project and _is_placed(tree, project, registry):
        _refresh(found, project, registry)
        return project
    with registry.transaction():
        found = recognise(tree, registry)  # another process may have been first
        id = found.project.id if found.project else registry.create(name_for(tree))
        if found.notice:
            registry.leave_notice(id, found.notice)
        return place(found.tree, id, registry)


def _is_placed(tree: Tree, project: Project, registry: Registry) -> bool:
    holders = [registry.folder(path) for path in tree.places()]
    return all(holders) and any(holder and holder.project == project.id for holder in holders)


def _refresh(found: Recognition, project: Project, registry: Registry) -> None:
    for folder in filter(None, map(registry.folder, found.tree.places())):
        now = marks.updated(folder.marks, found.marks)
        if folder.project == project.id and now != folder.marks:
            with registry.if_free():
                registry.place(folder._replace(marks=now, inode=inode(folder.path)))


def place(tree: Tree, id: str, registry: Registry) -> Project:
    """Make a repository's folders a project's. One that was there before keeps its sessions."""
    now = marks.read(tree)
    own = {folder.path: folder.since for folder in registry.folders_of(id)}
    for path in tree.places():
        holder = registry.folder(path)
        since = time.time() if holder and holder.project != id else own.get(path, 0.0)
        registry.place(Folder(path, id, inode(path), since=since, marks=now))
    project = registry.named(id)
    assert project
    return project


def name_for(tree: Tree) -> str:
    name = os.path.basename(tree.root).removesuffix(".git")
    return re.sub(r"[^\w.-]+", "-", name)[:_NAME_CHARS].strip("-") or "root"
