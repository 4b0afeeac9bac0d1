"""Cursor is wired through its MCP settings, its hooks, a rule and the skill."""

from pathlib import Path
from typing import Any

from moorline import files, platforms
from moorline.hosts.base import PROJECT_VARIABLE
from moorline.hosts.wiring import bundled, jsonc, record
from moorline.hosts.wiring.hooks import HookSetting
from moorline.hosts.wiring.steps import Keys, OwnFile, Setting, Step, settings

_TIMEOUT_SECONDS = 20
_VERSION = "version"  # Cursor reads no hooks from a file that lacks this key


def steps(home: Path, executable: str) -> list[Step]:
    # Cursor starts a global server in the home folder.
    server = {**bundled.server(executable), "env": {PROJECT_VARIABLE: "${workspaceFolder}"}}
    rules = f"---\nalwaysApply: true\n---\n{files.template('rules.md')}\n"
    return [
        Setting(home / "mcp.json", "mcpServers.moorline", server, comments=True),
        _StartupHook(home / "hooks.json", executable),
        OwnFile(home / "rules" / "moorline.mdc", rules),
        bundled.skill(home),
    ]


class _StartupHook(HookSetting):
    """Cursor lists an event's hooks directly, with no groups around them."""

    def __init__(self, path: Path, executable: str) -> None:
        arguments = ["hook", "cursor"]
        command = platforms.for_a_hook([executable, *arguments])
        hook = {"command": command, "timeout": _TIMEOUT_SECONDS}
        super().__init__(path, "hooks.sessionStart", {"hooks": [hook]}, arguments, comments=True)
        self._group = hook

    def _found(self) -> tuple[Keys, Any]:
        for index, hook in enumerate(self._entry() or []):
            if isinstance(hook, dict) and self._runs_moorline(hook):
                return [*self._keys, index], hook
        return [*self._keys, -1], None

    def apply(self) -> None:
        super().apply()
        if _VERSION not in settings(self._path, comments=True):
            record.remember(self._path, _VERSION, True)
            text = jsonc.put(self._path.read_bytes().decode(), [_VERSION], 1)
            files.replace(self._path, text.encode())

    def undo(self) -> None:
        """The version goes too if moorline added it, unless other hooks now need it."""
        if self._is_wrapped():
            return
        self._remove(self._found()[0])
        left = settings(self._path, comments=True)
        is_needed = any(left.get("hooks", {}).values())
        if record.recall(self._path, _VERSION) and _VERSION in left and not is_needed:
            self._remove([_VERSION])
        record.drop(self._path, _VERSION)
