"""Which folders a project has, whose notes it may read, and whether it has memory at all."""

import os
from pathlib import Path
from typing import NamedTuple

from moorline.errors import Invalid, NotFound, Unsure
from moorline.gateway import binding, identity
from moorline.gateway.door import Gate
from moorline.gateway.off import switched_off
from moorline.gateway.probe import Tree, probe
from moorline.operations.base import Operations, operation
from moorline.store.registry import Project


class ProjectInfo(NamedTuple):
    name: str
    id: str
    off: bool
    folders: tuple[str, ...]
    store: str
    granted: tuple[str, ...]  # the projects whose notes this one may read


def info(gate: Gate, project: Project) -> ProjectInfo:
    granted = tuple(other.name for other in gate.registry.granted(project.id))
    return ProjectInfo(
        project.name,
        project.id,
        project.off,
        project.folders,
        str(gate.home.project(project.id)),
        granted,
    )


class Projects(Operations):
    """`memory.projects`. A project is named by its name, its id or one of its folders."""

    _works_while_off = True

    @operation
    def current(self) -> ProjectInfo:
        gate = self._access.gate
        here = filter(None, map(gate.registry.at, self._access.tree.places()))
        return info(gate, next(here, self._access.project))

    @operation
    def link(self, project: str) -> ProjectInfo:
        """Make this folder one of `project`'s.

        Stores are never merged: what this folder had stays where it is.
        """
        return link(self._access.gate, str(self._access.folder), project)

    @operation
    def adopt(self, folder: str | Path) -> ProjectInfo:
        """Take the sessions that ran in a folder that is gone, such as a removed worktree."""
        access, path = self._access, os.path.realpath(Path(folder).expanduser())
        registry = access.gate.registry
        if os.path.exists(path):
            raise Invalid(f"{path} still exists", "Run `moorline project link` there instead")
        if owner := registry.at(binding.root_of(path, registry)):
            remedy = f"To take all of it, run `moorline project link {owner.name}` here"
            raise Invalid(f"{path} is in project {owner.name} already", remedy)
        access.gate.confirm("Adopting", f"Add the sessions of {path} to {access.project.name}?")
        registry.remember_worktree(path, access.tree.root)
        access.audit.log("adopt", folder=path)
        return self.current()

    @operation
    def grant(self, project: str) -> ProjectInfo:
        """Let this project read `project`'s notes, as `name:n7`."""
        access, other = self._access, _named(self._access.gate, project)
        if other.id == access.project.id:
            raise Invalid(
                f"This is project {other.name}", "Name the project whose notes this one should read"
            )
        access.gate.confirm(
            "Granting", f"Let agents in {access.project.name} read the notes of {other.name}?"
        )
        access.gate.registry.grant(access.project.id, other.id)
        access.audit.log("grant", project=other.name)
        return self.current()

    @operation
    def revoke(self, project: str) -> ProjectInfo:
        other = _named(self._access.gate, project)
        self._access.gate.registry.revoke(self._access.project.id, other.id)
        self._access.audit.log("revoke", project=other.name)
        return self.current()

    @operation
    def switch(self, *, off: bool) -> ProjectInfo:
        """Turn memory off or on here. What is stored stays."""
        access = self._access
        if access.project.off and not off:
            question = (
                f"Turn memory on for {access.project.name}? Sessions "
                "from while it was off are archived too."
            )
            access.gate.confirm("Turning memory on", question)
        registry = access.gate.registry
        for project in filter(None, {access.project, *map(registry.at, access.tree.places())}):
            registry.switch(project.id, off=off)
            access.gate.describe(project._replace(off=off))
        access.audit.log("off" if off else "on")
        return self.current()


def _named(gate: Gate, name: str) -> Project:
    registry = gate.registry
    project = registry.named(name) or registry.at(os.path.realpath(name))
    if not project and os.path.isdir(name):
        project = registry.at(probe(name).root)
    if not project:
        raise NotFound(f"There is no project {name[:200]}", "`moorline project list` shows them")
    return project


def _recognised(gate: Gate, tree: Tree) -> Project | None:
    """The project that a folder surely is. What the policy forbids is refused."""
    if off := switched_off(gate.policy, tree.top, tree.root, None):
        raise off
    binding.check_admitted(tree, gate.policy)
    try:
        return identity.recognise(tree, gate.registry).project
    except Unsure:
        return None


def link(gate: Gate, folder: str, name: str) -> ProjectInfo:
    tree, target = binding.tree_of(folder), _named(gate, name)
    current, registry = _recognised(gate, tree), gate.registry
    holders = [registry.at(path) for path in tree.places()]
    if current == target and all(holder == target for holder in holders):
        remedy = "Run this in the folder to add, and name the project to join"
        raise Invalid(f"{tree.root} is already in {target.name}", remedy)
    question = f"Give {tree.root} the memory of project {target.name}?"
    if current and current.id != target.id:
        question += f" What it has stored stays with project {current.name}."
    gate.confirm("Linking", question)
    with registry.transaction():
        for path, holder in zip(tree.places(), holders, strict=True):
            if current and holder and holder.id != target.id:
                registry.hand_over(path, holder.id, target.id)
        target = identity.place(tree, target.id, registry)
    gate.describe(target)
    previous = current.name if current else ""
    gate.audit.log("link", folder=tree.root, project=target.name, previous=previous)
    return info(gate, target)


def separate(gate: Gate, folder: str) -> ProjectInfo:
    """Make a folder a new project. The one that it was taken for keeps what it has stored."""
    tree, registry = binding.tree_of(folder), gate.registry
    _recognised(gate, tree)
    gate.confirm("Starting a project", f"Make {tree.root} a new project, with no memory yet?")
    with registry.transaction():
        project = identity.place(tree, registry.create(identity.name_for(tree)), registry)
    gate.describe(project)
    gate.audit.log("new", folder=tree.root, project=project.name)
    return info(gate, project)
