"""Copilot CLI gets a server, a hook, the skill, and rules that cover a compaction."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from moorline import platforms
from moorline.errors import Invalid
from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.rules import Rules
from moorline.hosts.wiring.steps import OwnFile, Setting, Step, settings

_TIMEOUT_SECONDS = 20


class _HookFile(OwnFile):
    """A file that was written by hand may lay the same JSON out in another way."""

    def __init__(self, path: Path, document: dict[str, Any]) -> None:
        self._document = document
        super().__init__(path, json.dumps(document, indent=2) + "\n")

    def state(self) -> str:
        with suppress(Invalid):
            if settings(self._path) == self._document:
                return "done"
        return super().state()


def steps(home: Path, hook_file: Path, executable: str) -> list[Step]:
    server = {"type": "local", **bundled.server(executable), "tools": ["*"]}
    command = platforms.for_a_hook([executable, "hook", "copilot"])
    shell = "powershell" if platforms.IS_WINDOWS else "bash"
    hook = {"type": "command", shell: command, "timeoutSec": _TIMEOUT_SECONDS}
    hooks = {"version": 1, "hooks": {"sessionStart": [hook]}}
    disabled = partial(_disabled, home / "settings.json")
    return [
        Setting(home / "mcp-config.json", "mcpServers.moorline", server, disabled=disabled),
        _HookFile(hook_file, hooks),
        Rules(home / "copilot-instructions.md"),
        bundled.skill(home),
    ]


def _disabled(path: Path, project: Path) -> list[str]:
    with suppress(Invalid, OSError):  # Copilot CLI reports a broken file itself
        servers = settings(path, comments=True).get("disabledMcpServers")
        if isinstance(servers, list) and "moorline" in servers:
            return [f"moorline is disabled: take it out of `disabledMcpServers` in {path}"]
    return []
