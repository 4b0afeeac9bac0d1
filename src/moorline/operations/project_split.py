"""This module serves `project new`: a folder leaves its project, with what is its own."""

import os
from collections.abc import Collection
from contextlib import ExitStack

from moorline.errors import Invalid
from moorline.gateway import audit
from moorline.gateway.door import Gate
from moorline.gateway.projects import fingerprints, identity, split
from moorline.gateway.projects.probe import Tree
from moorline.operations import folder_share
from moorline.operations.folder_share import Belongings, Leaver
from moorline.records import Note
from moorline.store import partition
from moorline.store.off_periods import Switches
from moorline.store.registry import Owner, Project
from moorline.text import dates
from moorline.text.budget import counted, one_line

_DEED = "Starting a project"
_TITLE_CHARS = 70
_WHOLE_LOG = 10**9  # entries


def separate(gate: Gate, tree: Tree, old: Project | None, named: Collection[str]) -> Project:
    """Takes a folder out of the project `old`. `named` are further notes to take along."""
    gate.keep_from_agents(_DEED)  # the question shows the other folders' notes
    split.finish_any(gate)
    leaver = _leaver(gate, tree, old) if old else None
    if old and leaver:
        return _leave(gate, tree, old, leaver, named)
    if named:
        raise Invalid(f"{tree.root} shares its notes with no other folder", "Name no notes")
    if old:
        return old
    gate.confirm(_DEED, f"Make {tree.root} a new project, with no memory yet?")
    registry = gate.registry
    with registry.transaction():
        project = identity.place(tree, registry.create(identity.name_for(tree)), registry)
    gate.describe(project)
    gate.audit.log("new", folder=tree.root, project=project.name)
    return project


def _leaver(gate: Gate, tree: Tree, project: Project) -> Leaver | None:
    """Returns the folder that leaves, or None if the project is its alone already."""
    birth, paths = fingerprints.read(tree).birth, set(tree.places())
    for folder in gate.registry.folders_of(project.id):
        if birth and folder.fingerprints.birth == birth:  # it was there before it was moved
            paths.add(folder.path)
    if not paths.issuperset(project.folders):
        return Leaver(paths)
    # One path may have held two clones in turn, if the project is older than this repository.
    written_once = os.path.join(tree.git, "description")
    if tree.git and os.path.exists(written_once):
        made = os.stat(written_once).st_mtime
        if _first_used(gate, project) < made:
            return Leaver(paths, made)
    return None


def _first_used(gate: Gate, project: Project) -> float:
    store = gate.home.project(project.id)
    # The log gives whole seconds, so each of its times may be almost one too early.
    times = [dates.seconds(entry["time"]) + 1 for entry in audit.entries([store], _WHOLE_LOG)[:1]]
    times += [path.stat().st_mtime for path in store.glob("project.json")]
    return min(times, default=float("inf"))


def _leave(gate: Gate, tree: Tree, old: Project, leaver: Leaver, named: Collection[str]) -> Project:
    with ExitStack() as opened:
        notes, archive = split.stores(gate, gate.home.project(old.id), opened)
        shown = folder_share.of(leaver, gate.registry, notes, archive, named)
        gate.confirm(_DEED, _question(gate, tree, old, shown))
        # An agent may have gone on working while the question stood.
        own = folder_share.of(leaver, gate.registry, notes, archive, named)
    split.split(
        gate, old.id, own.moving, own.not_moving, lambda: _register(gate, tree, old, leaver, own)
    )
    project = gate.registry.at(tree.root)
    assert project
    counts = {"sessions": len(own.sessions), "notes": len(own.notes)}
    gate.audit.log("new", folder=tree.root, project=project.name, previous=old.name, **counts)
    return project


def _question(gate: Gate, tree: Tree, old: Project, own: Belongings) -> str:
    def listed(notes: list[Note]) -> list[str]:
        titles = {note.pointer: one_line(gate.redact(note.title)) for note in notes}
        return [f"  {pointer} {title[:_TITLE_CHARS]!r}" for pointer, title in titles.items()]

    amounts = f"{counted(len(own.sessions), 'session')} and {counted(len(own.notes), 'note')}"
    lines = [f"{amounts} of this folder will move out of project {old.name}."]
    lines += [f"  {one.name[:8]} {dates.local(one.started)} {one.host}" for one in own.sessions]
    lines += listed(own.notes)
    if divided := len(own.moving.divided):
        lines.append(f"{counted(divided, 'session')} that ran in both will be divided.")
    if own.unplaced:
        lines.append("Nothing tells where these notes were saved, so they will stay:")
        lines += listed(own.unplaced)
        example = own.unplaced[0].pointer
        lines.append(f"To take any along, answer no and name them: moorline project new {example}")
    return "\n".join([*lines, f"Make {tree.root} a new project?"])


def _register(gate: Gate, tree: Tree, old: Project, leaver: Leaver, own: Belongings) -> str:
    """Give the folder and its sessions to a new project, which is off when the old one was."""
    registry = gate.registry
    new = registry.create(identity.name_for(tree))
    held = [folder for folder in registry.folders_of(old.id) if folder.path in leaver.paths]
    for folder in held:
        if not leaver.since:
            registry.hand_over(folder.path, old.id, new)
        # Sessions that are not archived yet are the new project's from this time on.
        registry.place(folder._replace(project=new, since=max(folder.since, leaver.since)))
    identity.place(tree, new, registry)
    for host, session in own.moving.sessions:
        owner = registry.owner(host, session)
        partition.reassign(registry, host, session, Owner(new, owner.root if owner else tree.root))
    registry.switch(new, off=old.off)
    switches = Switches(registry)
    for switch in switches.of(old.id):
        switches.add(new, switch)
    return new
