"""Memory can be off by the policy, by `moorline project off`, or for one run.

A project that is off covers every folder under its own. A project in such a folder is on only if
the user has turned it on since.
"""

import os
from contextlib import suppress
from pathlib import Path

from moorline.errors import Off, Refused
from moorline.gateway import policy
from moorline.gateway.projects import identity
from moorline.gateway.projects.probe import Tree, probe
from moorline.home import OFF_VARIABLE, is_off_run
from moorline.hosts.base import is_shared_folder
from moorline.records import Period
from moorline.store.off_periods import Switches
from moorline.store.registry import Project, Registry


def switched_off(
    rules: policy.Policy, folder: str, root: str, project: Project | None
) -> Off | None:
    if is_off_run():
        cause = f"Memory is off for this run, by {OFF_VARIABLE}"
        return Off("policy", cause, "The user can start another without that variable")
    if not rules.enabled or rules.excludes(os.path.realpath(folder)) or rules.excludes(root):
        remedy = "To turn it on, change `enabled` or `exclude` in the policy"
        return Off("policy", f"Memory is off for {root}", remedy)
    return _by_switch(project)


def _by_switch(project: Project | None) -> Off | None:
    if project and project.off:
        remedy = "The user can turn it on with `moorline project on`"
        return Off("policy", f"Memory is off for {project.name}", remedy)
    return None


def off_in_registry(found: identity.Recognition, registry: Registry) -> Off | None:
    # The first release made several projects of some layouts. One that is off stands for all.
    same = [found.project]
    if found.project and len(found.tree.places()) > 1:
        same += map(registry.at, found.tree.places())
    if own := next(filter(None, map(_by_switch, same)), None):
        return own
    return off_around(found.tree, found.project, registry)


def off_around(tree: Tree, project: Project | None, registry: Registry) -> Off | None:
    """Returns why a working tree is off, if it or its repository lies under a project that is."""
    for folder in dict.fromkeys([tree.top, tree.root]):
        if off := from_above(folder, project, registry):
            return off
    return None


def is_off(project: Project, rules: policy.Policy, registry: Registry) -> bool:
    """Returns whether a project reached from outside, as by a grant, is off in any folder."""
    return project.off or any(
        switched_off(rules, folder, folder, None) or from_above(folder, project, registry)
        for folder in project.folders
    )


def from_above(folder: str, project: Project | None, registry: Registry) -> Off | None:
    """Returns why a folder of `project` is off, if another project that is off lies around it."""
    switches = Switches(registry)
    if not switches.any_is_off():
        return None
    turned_on = 0.0
    for around in nesting(folder, project, registry):
        own = switches.of(around.id)
        if not around.off:
            turned_on = max([turned_on, *(one.time for one in own if one.state != "off")])
            continue
        # A merge or an earlier release turns a project off with no record of the time.
        is_outranked = own and own[-1].state == "off" and own[-1].time < turned_on
        if not is_outranked and not (project and around.id == project.id):
            remedy = "The user can turn it on with `moorline project on`, there or only here"
            return Off("policy", f"Memory is off for {around.name} and all under it", remedy)
    return None


def nesting(folder: str, project: Project | None, registry: Registry) -> list[Project]:
    """Returns `project` and the projects whose folders lie around `folder`, innermost first.

    The home folder and the root hold every project, so a project there covers only itself. A
    project that was last at the folder's own path counts, so that a fresh clone there stays off.
    """
    found = [project]
    for path in map(str, (Path(folder), *Path(folder).parents)):
        if project and path in project.folders:
            continue
        if (around := _project_at(path, registry)) and not is_shared_folder(path):
            found.append(around)
    return list({one.id: one for one in found if one}.values())


def _project_at(path: str, registry: Registry) -> Project | None:
    if known := registry.at(path):
        return known
    if os.path.lexists(os.path.join(path, ".git")):  # a worktree, or a repository that has moved
        with suppress(Refused):
            return identity.recognise(probe(path), registry).project
    return None


def pauses(folder: str, project: Project, registry: Registry) -> list[Period]:
    """Returns the past periods in which a folder was off, less those since caught up on."""
    switches = Switches(registry)
    if not switches.any_was_used():
        return []
    history = []
    for distance, around in enumerate(nesting(folder, project, registry)):
        history += [(switch, distance) for switch in switches.of(around.id)]
    periods = []
    began = 0.0
    covering: set[int] = set()  # how far out each project is that keeps the folder off
    for switch, distance in sorted(history):
        if switch.state == "off":
            if not covering:
                began = switch.time
            covering.add(distance)
        elif covering:
            covering = {nearer for nearer in covering if nearer < distance}
            if not covering and switch.state == "on":
                periods.append(Period(began, switch.time))
    return periods
