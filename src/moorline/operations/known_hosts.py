"""What a port needs to know about hosts before it has a request. It opens no memory."""

from typing import Any

from moorline import hosts
from moorline.hosts.codex import SANDBOX_META

NAMES = tuple(hosts.HOSTS)
# Announced by the MCP server, so that a host says where its agent is working.
MCP_CAPABILITIES: dict[str, dict[str, Any]] = {SANDBOX_META: {}}


def is_impatient(client: str) -> bool:
    """Whether the MCP client of this name gives up on a server before the SDK has loaded."""
    host = hosts.by_client(client)
    return host is not None and host.impatient
