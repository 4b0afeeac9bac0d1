"""How hosts mark the commands that their agents run."""

import os

from moorline.hosts import HOSTS

# These are set by agents that moorline has no reader for, or by several.
_OTHER_VARIABLES = (
    "AI_AGENT",
    "CLINE_ACTIVE",
    "CODEX_SANDBOX",
    "COPILOT_CLI",
    "CURSOR_AGENT",  # not CURSOR_TRACE_ID, which the user's own terminal has too
    "GOOSE_TERMINAL",
    "PI_CODING_AGENT",
)
_EDITORS = ("cursor", "zcode")


def agent_variables() -> list[str]:
    """Returns the variables of this process that say that an agent is running it."""
    known = [*(host.shell_marker for host in HOSTS.values()), *_OTHER_VARIABLES]
    return [name for name in known if os.environ.get(name)]


def may_be_editor(host: str) -> bool:
    """An editor also opens terminals for the user. A client that we do not know may be one."""
    return host not in HOSTS or host in _EDITORS
