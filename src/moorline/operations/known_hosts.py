"""This module tells a port about hosts before it has a request. It opens no memory."""

import os
from contextlib import suppress
from typing import Any

from moorline import home, hosts
from moorline.errors import Refused, Unwritable
from moorline.gateway.projects import agents, off_runs
from moorline.hosts import base

NAMES = tuple(hosts.HOSTS)
MODEL_NAMES = sorted(hosts.MODELS)
PROJECT_VARIABLE = base.PROJECT_VARIABLE
ROOTS_META = base.ROOTS_META
# Announced by the MCP server, so that a host says where its agent is working.
MCP_CAPABILITIES: dict[str, dict[str, Any]] = {
    name: {} for host in hosts.HOSTS.values() for name in host.capabilities
}


def shuns_discovery(client: str) -> bool:
    """Says whether the MCP client of this name must be made to send `initialize`."""
    host = hosts.by_client(client)
    return host is not None and host.shuns_discovery


def greet(client: str) -> None:
    """Records the host that started this server, whose agent may use its shell and no tool."""
    host, folder = hosts.by_client(client), ""
    with suppress(Refused):  # a tool call meets the same failure
        folder = base.server_folder({})
    if os.path.isdir(os.path.join(folder, ".codex-plugin")):
        folder = ""  # the server was started in its plugin's folder, and not in a project
    with suppress(Refused):
        agents.record_host(home.locate(), host.name if host else "", folder)
    off_runs.inherit()
    if home.is_off_run() and host and folder and not host.has_hook:
        with suppress(Refused, Unwritable):  # in such a home, nothing is archived either
            off_runs.record_duration(home.locate(), host.name, folder)


def needs_roots() -> bool:
    """Says whether only the client's root folders can say which project the server is for."""
    with suppress(Refused):  # the call itself meets the same failure
        return not base.named_folder() and base.is_shared_folder(base.working_directory())
    return False
