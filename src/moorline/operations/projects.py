"""Which folders a project has, whose notes it may read, and whether it has memory at all."""

import os
from typing import NamedTuple

from moorline.errors import Invalid, NotFound, Refused
from moorline.gateway import binding
from moorline.gateway.door import Gate, switched_off
from moorline.gateway.probe import probe
from moorline.hosts import HOSTS
from moorline.operations.base import Operations, operation
from moorline.store.registry import Project, inode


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

    def _named(self, name: str) -> Project:
        registry = self._access.gate.registry
        project = (
            registry.named(name)
            or registry.at(os.path.realpath(name))
            or registry.at(probe(name).root if os.path.isdir(name) else "")
        )
        if not project:
            raise NotFound(
                f"There is no project {name[:200]}", "`moorline project list` shows them"
            )
        return project

    @operation
    def current(self) -> ProjectInfo:
        registry = self._access.gate.registry
        return info(
            self._access.gate,
            registry.at(probe(str(self._access.folder)).root) or self._access.project,
        )

    @operation
    def link(self, project: str) -> ProjectInfo:
        """Make this folder one of `project`'s.

        Stores are never merged: what this folder had stays where it is.
        """
        access, target = self._access, self._named(project)
        root = probe(str(access.folder)).root
        if target.id == access.project.id:
            raise Invalid(
                f"{root} is already in {target.name}",
                "Run this in the folder to add, and name the project to join",
            )
        held = access.notes.count()
        left = f" Its {held} notes stay with project {access.project.name}." if held else ""
        access.gate.confirm("Linking", f"Give {root} the memory of project {target.name}?{left}")
        access.gate.registry.link(root, target.id)
        access.gate.describe(target._replace(folders=(*target.folders, root)))
        access.gate.audit.log(
            "link", folder=root, project=target.name, previous=access.project.name
        )
        return self.current()

    @operation
    def grant(self, project: str) -> ProjectInfo:
        """Let this project read `project`'s notes, as `name:n7`."""
        access, other = self._access, self._named(project)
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
        other = self._named(project)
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
        access.gate.registry.switch(access.project.id, off=off)
        access.gate.describe(access.project._replace(off=off))
        access.audit.log("off" if off else "on")
        return self.current()


def with_history(gate: Gate) -> tuple[dict[str, int], list[str]]:
    """The main folder of every project that a host has history for, with its count of sessions;
    and problems.
    """
    found: dict[str, int] = {}
    problems = []
    for host in HOSTS.values():
        try:
            transcripts = host.transcripts(None)
        except OSError as error:
            problems.append(f"{host.title}'s history was not read: {error}")
            continue
        for transcript in transcripts:
            try:
                if not (origin := host.origin(transcript)) or origin.parent:
                    continue
                root = binding.tree_of(origin.folder).root
            except OSError as error:
                problems.append(f"{transcript.path} was not read: {error.strerror or error}")
            except Refused:
                continue  # its folder is gone
            else:
                if gate.policy.admits(root) and not switched_off(
                    gate.policy, origin.folder, root, gate.registry.at(root)
                ):
                    found[root] = found.get(root, 0) + 1
    return dict(sorted(found.items())), problems


def moved_from(gate: Gate, root: str) -> Project | None:
    """A project whose folder is gone, and that had this folder's inode, or else its name."""
    gone = [
        project
        for project in gate.registry.projects()
        if project.folders and not any(map(os.path.exists, project.folders))
    ]
    renamed = set(gate.registry.seen_as(inode(root)))
    for project in gone:
        if renamed.intersection(project.folders):
            return project
    for project in gone:
        if os.path.basename(root) in map(os.path.basename, project.folders):
            return project
    return None
