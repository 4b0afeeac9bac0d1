"""This is the table of hosts. Nothing outside this package asks which host it is dealing with."""

import os
from collections.abc import Mapping
from typing import Any

from moorline.errors import Invalid
from moorline.hosts.base import History, Host, ModelHost
from moorline.hosts.claude_code import ClaudeCode
from moorline.hosts.cline import Cline
from moorline.hosts.codex import Codex
from moorline.hosts.copilot import Copilot
from moorline.hosts.cursor import CursorEditor
from moorline.hosts.gemini import Gemini
from moorline.hosts.kimi import Kimi
from moorline.hosts.opencode import OpenCode
from moorline.hosts.pi import Pi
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
        Copilot(),
        Pi(),
        ZCode(),
        Cline(),
        CursorEditor(),
    )
}
# These are the same table, for code that needs only one part of a host.
HISTORIES: Mapping[str, History] = HOSTS
MODELS = {name: host for name, host in HOSTS.items() if isinstance(host, ModelHost)}

# Agents that are not in the table set these for their commands.
_OTHER_SHELL_VARIABLES = ("AI_AGENT", "GOOSE_TERMINAL")


def named(name: str) -> Host:
    if name not in HOSTS:
        raise Invalid(f"{name[:40]!r} is not a host", f"Use one of {', '.join(HOSTS)}")
    return HOSTS[name]


def by_client(client: str) -> Host | None:
    """Returns the host whose MCP client gives this name, which may go on with other words."""
    for host in HOSTS.values():
        rest = client.removeprefix(host.client)
        in_mid_word = host.client[-1:].isalpha() and rest[:1].isalpha()  # "pieces" is not "pi"
        if rest != client and not in_mid_word:
            return host
    return None


def running_hook(named_host: Host, payload: Mapping[str, Any]) -> Host:
    """Returns the host that is running a hook, which need not be the one that the hook names."""
    return next((host for host in HOSTS.values() if host.borrows(payload)), named_host)


def caller_of(client: str, meta: Mapping[str, Any]) -> Caller:
    """Returns who is behind an MCP call, by the client's name or else by the look of the call."""
    host = by_client(client) or next(
        (host for host in HOSTS.values() if host.recognises(meta)), Host()
    )
    return host.caller(meta)


def agent_variables() -> list[str]:
    """Returns the variables of this process that say that an agent is running it."""
    known = [name for host in HOSTS.values() for name in host.shell_variables]
    return [name for name in (*known, *_OTHER_SHELL_VARIABLES) if os.environ.get(name)]


def may_be_editor(name: str) -> bool:
    """An editor also opens terminals for the user. A client that we do not know may be one."""
    return name not in HOSTS or HOSTS[name].is_editor
