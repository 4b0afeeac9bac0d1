"""The table of hosts. Nothing outside this package asks which host it is dealing with."""

from collections.abc import Mapping
from typing import Any

from moorline.errors import Invalid
from moorline.hosts.base import Host
from moorline.hosts.claude_code import ClaudeCode
from moorline.hosts.cline import Cline
from moorline.hosts.codex import Codex
from moorline.hosts.cursor import Cursor
from moorline.hosts.gemini import Gemini
from moorline.hosts.kimi import Kimi
from moorline.hosts.opencode import OpenCode
from moorline.hosts.qwen import Qwen
from moorline.hosts.zcode import ZCode
from moorline.records import Caller

# Raise it when a reader yields more, less or other than before: transcripts are then read again.
READER_VERSION = 3

HOSTS: dict[str, Host] = {
    host.name: host
    for host in (
        Codex(),
        ClaudeCode(),
        OpenCode(),
        Gemini(),
        Qwen(),
        Kimi(),
        ZCode(),
        Cline(),
        Cursor(),
    )
}


def named(name: str) -> Host:
    if name not in HOSTS:
        raise Invalid(f"{name[:40]!r} is not a host", f"Use one of {', '.join(HOSTS)}")
    return HOSTS[name]


def by_client(client: str) -> Host | None:
    """The host whose MCP client gives this name."""
    return next(
        (host for host in HOSTS.values() if host.client and client.startswith(host.client)), None
    )


def caller_of(client: str, meta: Mapping[str, Any]) -> Caller:
    """Who is behind an MCP call: the host that the client names, or else one that left its mark on
    the call.
    """
    host = by_client(client) or next(
        (host for host in HOSTS.values() if host.recognises(meta)), Host()
    )
    return host.caller(meta)
