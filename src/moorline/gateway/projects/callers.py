"""For rule 3, this module finds where a caller is, which may not be where its process began."""

import os

from moorline.errors import Refused
from moorline.gateway.projects import agents, identity
from moorline.gateway.projects.agents import Agent
from moorline.gateway.projects.probe import Tree, probe
from moorline.hosts import HOSTS
from moorline.hosts.base import History
from moorline.records import Caller, Origin
from moorline.store.registry import Project, Registry

_ASK = "Ask the user to run this in a terminal, or to run `moorline project grant`"


def after_moves(caller: Caller, registry: Registry | None, hint: str, *, is_server: bool) -> Caller:
    """Returns the caller in the folder that the user has taken its session to.

    A server is told nothing of such a move, and goes by the hook's last word and the transcript.
    """
    if not caller.launched:
        return caller
    host, session = HOSTS[caller.host], caller.session
    if is_server:
        served = registry.last_delivery_to(caller) if registry else None
        session = served.session if served else host.launch_session()
        if served:
            caller = caller._replace(folder=served.folder, session=served.session)
    origin = _origin(host, session, hint)
    if origin and origin.moved_to:
        return caller._replace(folder=origin.moved_to)
    if origin and is_server and os.path.isdir(origin.folder):
        # It has come back, or it moved before anything was logged.
        is_known = registry and registry.owner(caller.host, session)
        if caller.folder != caller.launched or not is_known:
            return caller._replace(folder=origin.folder)
    return caller


def _origin(host: History, session: str, hint: str = "") -> Origin | None:
    try:
        transcript = host.find(session, hint) if session else None
        return host.origin(transcript) if transcript else None
    except OSError:
        return None  # catching up meets the same failure, and reports it


def check_shell(
    agent: Agent, tree: Tree, project: Project | None, registry: Registry | None
) -> None:
    """Keep an agent's shell to the project in which the agent started."""
    folder = _folder_of_session()
    if not folder and agent.served_in:
        _check_served(agent, tree, project)
        return
    own = probe(folder or agent.folder or os.curdir)
    if not set(own.places()).isdisjoint(tree.places()):
        return
    if project and registry and identity.recognise(own, registry).project == project:
        return
    raise Refused("binding", f"An agent in {own.root} may not use the memory of {tree.root}", _ASK)


def _folder_of_session() -> str:
    """Some hosts name the session in their shells, and its transcript says where it is."""
    for host in HOSTS.values():
        origin = _origin(host, host.shell_session())
        if origin and os.path.isdir(origin.latest):
            return origin.latest
    return ""


def _check_served(agent: Agent, tree: Tree, project: Project | None) -> None:
    roots = [tree.root, *(project.folders if project else ())]
    here = set(map(agents.place, roots))
    if agent.served_in <= here:
        return
    if agent.served_in & here:
        cause = "This agent's host works in several projects, and does not say whose shell this is"
        raise Refused("binding", cause, "Use the MCP tools, such as mem_search")
    cause = f"An agent that started in another project may not use the memory of {tree.root}"
    raise Refused("binding", cause, _ASK)
