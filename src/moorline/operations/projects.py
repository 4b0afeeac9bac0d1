"""This module sets a project's folders, whose notes it may read, and whether it is on."""

import math
import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from moorline.errors import Invalid, NotFound, Off, Unsure
from moorline.gateway import audit
from moorline.gateway.audit import Audit
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter, look_up
from moorline.gateway.projects import binding, identity
from moorline.gateway.projects.off import from_above, nesting, pauses, switched_off
from moorline.gateway.projects.probe import Tree, probe
from moorline.hosts import HOSTS
from moorline.hosts.base import is_shared_folder, is_under
from moorline.ingest.redaction import Cleaner
from moorline.operations import session_folders
from moorline.operations.base import Operations, operation
from moorline.records import Caller
from moorline.store.archive_writer import Intake
from moorline.store.off_periods import State, Switch, Switches
from moorline.store.registry import Owner, Project
from moorline.text import dates
from moorline.text.budget import counted

_RECENT_ENTRIES = 1_000  # little is logged while a project is off, so its last switch is in these


class ProjectInfo(NamedTuple):
    name: str
    id: str
    off: bool
    folders: tuple[str, ...]
    store: str
    granted: tuple[str, ...]  # the projects whose notes this one may read


def info(gate: Gate, project: Project) -> ProjectInfo:
    granted = tuple(other.name for other in gate.registry.granted(project.id))
    covered = [from_above(folder, project, gate.registry) for folder in project.folders]
    return ProjectInfo(
        project.name,
        project.id,
        project.off or (bool(covered) and all(covered)),
        project.folders,
        str(gate.home.project(project.id)),
        granted,
    )


class Projects(Operations):
    """These are `memory.projects`. A project is named by its name, its id or a folder."""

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
        """Take the sessions that ran in a folder that is gone, such as a removed worktree.

        For sessions that do not say where they ran, give the folder that `doctor` names.
        """
        access, path = self._access, os.path.realpath(Path(folder).expanduser())
        registry = access.gate.registry
        if os.path.exists(path):
            _adopt_unplaced(access, path)
            return self.current()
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
    def switch(self, *, off: bool, catch_up: bool = False) -> ProjectInfo:
        """Turn memory off or on, here and in every folder below. What is stored stays.

        What is said while it is off is never archived, unless it is turned on with `catch_up`.
        """
        access = self._access
        if off:
            _switch(access.gate, access.tree, access.project, "off")
        else:
            _turn_on(access.gate, str(access.folder), catch_up=catch_up)
        return self.current()


def _adopt_unplaced(access: Access, path: str) -> None:
    """Takes only the sessions that are there now, since several projects may share the folder."""
    gate, registry = access.gate, access.gate.registry
    transcripts = session_folders.unplaced(gate).get(path)
    if not transcripts:
        if is_under(path, [os.path.realpath(host.home()) for host in HOSTS.values()]):
            raise Invalid(f"{path} holds no session to adopt", "`moorline doctor` lists those")
        raise Invalid(f"{path} still exists", "Run `moorline project link` there instead")
    sessions = counted(len(transcripts), "session")
    gate.confirm("Adopting", f"Add {sessions} in {path} to {access.project.name}?")
    owner = Owner(access.project.id, access.tree.root)
    with registry.transaction():
        for transcript in transcripts:
            registry.own(transcript.host, transcript.session, owner)
        registry.remember_worktree(path, access.tree.root)  # so that a sync looks there
    with access.archive.transaction():
        Intake(access.archive).look_again()
    access.audit.log("adopt", folder=path)


def turn_on(folder: str, *, catch_up: bool) -> ProjectInfo:
    """Turn memory on in a folder, which under one that is off may be no project yet."""
    with Gate("cli") as gate, gate.audited("on"):
        _turn_on(gate, folder, catch_up=catch_up)
        return info(gate, enter(gate, Caller(folder)).project)


def turn_off(folder: str) -> str:
    """Turn memory off in a folder, and say how far that reaches."""
    with Gate("cli") as gate:
        try:
            access = enter(gate, Caller(folder), even_if_off=True)
        except Off as already:
            return f"{already.cause} already."
        name = Projects(access).switch(off=True).name
        if is_shared_folder(access.tree.root):
            return (
                f"Memory is off for {name}, but not for the projects under it. To turn it off "
                f"everywhere, set `enabled = false` in {gate.home.policy}."
            )
        return f"Memory is off for {name} and all under it."


def _turn_on(gate: Gate, folder: str, *, catch_up: bool) -> None:
    found, off = look_up(gate, folder)
    _recognised(gate, found.tree)
    if not off:
        if catch_up:
            cause = f"Memory is on in {found.tree.root} already"
            raise Invalid(cause, "What was said while it was off can be archived only as it ends")
        return
    meanwhile = "is archived too" if catch_up else "stays out of the archive"
    question = f"Turn memory on for {found.tree.root}? What was said while it was off {meanwhile}."
    gate.confirm("Turning memory on", question)
    with gate.registry.transaction():
        _date_switches(gate, found.tree, found.project)
        project = identity.record(found, gate.registry)
        _switch(gate, found.tree, project, "catch up" if catch_up else "on")


def _switch(gate: Gate, tree: Tree, project: Project, state: State) -> None:
    registry, off = gate.registry, state == "off"
    same = filter(None, [project, *map(registry.at, tree.places())])
    with registry.transaction():
        _date_switches(gate, tree, project)
        for one in {one.id: one for one in same}.values():
            registry.switch(one.id, off=off)
            Switches(registry).add(one.id, Switch(time.time(), state))
            gate.describe(one._replace(off=off))
    _audit_of(gate, project).log("off" if off else "on", catch_up=int(state == "catch up") or "")


def _audit_of(gate: Gate, project: Project) -> Audit:
    actor = "user" if gate.is_the_users else "agent"
    clean = Cleaner(gate.redact).field
    return Audit(gate.home.project(project.id), clean, port=gate.port, actor=actor)


def _date_switches(gate: Gate, tree: Tree, project: Project | None) -> None:
    """Record since when projects are off that a merge or an earlier release turned off."""
    registry, switches = gate.registry, Switches(gate.registry)
    for one in {*nesting(tree.top, project, registry), *nesting(tree.root, project, registry)}:
        recorded = switches.of(one.id)
        is_off = bool((current := registry.named(one.id)) and current.off)
        if is_off and (not recorded or recorded[-1].state != "off"):
            earliest = math.nextafter(recorded[-1].time, math.inf) if recorded else 0.0
            switches.add(one.id, Switch(max(_last_on(gate, one), earliest), "off"))


def _last_on(gate: Gate, project: Project) -> float:
    """Returns when its audit log last shows a project turned off, or else in use."""
    entries = audit.entries([gate.home.project(project.id)], _RECENT_ENTRIES)
    began = 0.0
    for entry in reversed(entries):
        if entry["action"] == "off":
            began = dates.seconds(entry["time"])
        elif entry["action"] in ("on", "inject"):
            return began or dates.seconds(entry["time"])
    return began


def _named(gate: Gate, name: str) -> Project:
    registry = gate.registry
    project = registry.named(name) or registry.at(os.path.realpath(name))
    if not project and os.path.isdir(name):
        project = registry.at(probe(name).root)
    if not project:
        raise NotFound(f"There is no project {name[:200]}", "`moorline project list` shows them")
    return project


def _recognised(gate: Gate, tree: Tree) -> Project | None:
    """Returns the project that a folder surely is. What the policy forbids is refused."""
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
    if current and (current.off or pauses(tree.root, current, registry)):
        question += " What was said there while memory was off may be archived."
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


def separate(gate: Gate, folder: str, notes: Collection[str] = ()) -> ProjectInfo:
    """Make a folder a new project, and move its sessions and notes there.

    `notes` are the pointers of further notes to take along.
    """
    from moorline.operations import project_split

    tree = binding.tree_of(folder)
    return info(gate, project_split.separate(gate, tree, _recognised(gate, tree), notes))
