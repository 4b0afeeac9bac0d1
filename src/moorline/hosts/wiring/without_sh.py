"""This module adapts the plugin to Windows, where hosts run moorline and not `launch.sh`."""

import json
from pathlib import Path

from moorline import files, platforms


def adapt(plugin: Path, executable: str) -> None:
    for host in ("claude-code", "codex"):
        _hooks(plugin / host / "hooks.json", executable, needs_shell=host == "codex")
        _server(plugin / host / "mcp.json", executable)


def _hooks(path: Path, executable: str, *, needs_shell: bool) -> None:
    """Given `args`, Claude Code starts a program with no shell. Codex has no such form."""
    document = json.loads(path.read_bytes())
    for group in document["hooks"]["SessionStart"]:
        for hook in group["hooks"]:
            arguments = hook["command"].partition('launch.sh" ')[2].split()
            if needs_shell:
                hook["command"] = platforms.for_a_hook([executable, *arguments])
            else:
                hook.update(command=executable, args=arguments)
    files.replace(path, json.dumps(document, indent=2).encode())


def _server(path: Path, executable: str) -> None:
    document = json.loads(path.read_bytes())
    document["mcpServers"]["moorline"].update(command=executable, args=["mcp"])
    files.replace(path, json.dumps(document, indent=2).encode())
