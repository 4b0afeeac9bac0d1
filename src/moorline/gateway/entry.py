"""A request enters here: it is bound to one project, checked, and given a handle on its memory."""

import os
from functools import partial
from typing import NamedTuple

from moorline import home
from moorline.errors import Off, Refused
from moorline.gateway.door import SPLITS, Access, Gate
from moorline.gateway.projects import binding, callers, fingerprints, identity, off_runs
from moorline.gateway.projects.off import off_in_registry, switched_off
from moorline.gateway.projects.probe import Tree
from moorline.records import Caller
from moorline.store.registry import Project


class Lookup(NamedTuple):
    """A lookup holds what is known of a folder, before anything is written about it."""

    found: identity.Recognition
    off: Off | None


def look_up(gate: Gate, folder: str) -> Lookup:
    tree = binding.tree_of(folder)
    registry = gate.registry_if_any()
    off = switched_off(gate.policy, folder, tree.root, None)
    try:
        if not registry:
            return Lookup(identity.Recognition(tree, fingerprints.read(tree)), off)
        found = identity.recognise(tree, registry)
    except Refused as doubt:
        raise off or doubt from None
    return Lookup(found, off or off_in_registry(found, registry))


def enter(
    gate: Gate,
    caller: Caller,
    *,
    hint: str = "",
    even_if_off: bool = False,
    shows_nothing: bool = False,
) -> Access:
    """`hint` is where the host says that the caller's transcript is.

    A request that `shows_nothing` only archives, and so an agent may make it in any project.
    """
    with gate.audited("enter"):
        caller = callers.after_moves(
            caller, gate.registry_if_any(), hint, is_server=gate.port == "mcp"
        )
        if home.is_off_run():  # Codex skips a hook that is not trusted, and still calls tools
            off_runs.record_session(gate.home, caller.host, caller.session)
        found, off = look_up(gate, caller.folder)
        if gate.agent and not shows_nothing:
            callers.check_shell(gate.agent, found.tree, found.project, gate.registry_if_any())
        # What is already stored can still be forgotten, and a project can be turned on again.
        if off and not (even_if_off and found.project):
            raise off
        gate.check_trust()
        binding.check_admitted(found.tree, gate.policy)
        if (gate.home.data / SPLITS).exists():
            from moorline.gateway.projects import split  # late, since a split is seldom killed

            split.finish_any(gate)
        project = identity.record(found, gate.registry)
        if project != found.project:
            gate.describe(project)
    if gate.port == "mcp" and not caller.session:
        host, session = gate.registry.served(project.id, caller.process)
        if session and caller.host in ("", host):
            caller = caller._replace(host=host, session=session)
    access = Access(gate, project, found.tree, caller, off=bool(off))
    with gate.audited("enter", access.audit):
        if caller.session:
            access.binding.agree(caller.host, caller.session, partial(access.transcript, hint))
    return access


def enter_by_name(gate: Gate, project: Project, *, shows_nothing: bool = False) -> Access | None:
    """Returns a handle for the user on any project of theirs that may be read, wherever they are.

    Its folder may be gone, or be another repository's by now. A request that `shows_nothing` only
    archives, and so need not be the user's.
    """
    if not shows_nothing:
        gate.keep_from_agents("Naming a project")
    if not project.folders or not gate.may_read(project):
        return None
    folder = next(filter(os.path.isdir, project.folders), project.folders[0])
    return Access(gate, project, Tree(folder, folder), Caller(folder), off=False)
