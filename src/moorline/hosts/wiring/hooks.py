"""This module edits one hook in a host's groups of hooks. The user's own may share its group."""

import re
from pathlib import Path
from typing import Any

from moorline.hosts.wiring.steps import Keys, Setting

# One word for a shell, as `platforms.for_a_hook` writes a program's path.
_PROGRAM = r"""(?:cmd /d /c call )?(?:"[^"]*"|'[^']*'|[^\s"';&|])+"""


class HookSetting(Setting):
    """`group` holds the one hook, which runs moorline with `arguments`."""

    def __init__(
        self,
        path: Path,
        keys: str,
        group: dict[str, Any],
        arguments: list[str],
        *,
        comments: bool = False,
    ) -> None:
        (hook,) = group["hooks"]
        super().__init__(path, keys, hook, comments=comments, item=" ".join(arguments))
        self._group = group

    def _found(self) -> tuple[Keys, Any]:
        for group_index, group in enumerate(self._entry() or []):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for index, hook in enumerate(hooks if isinstance(hooks, list) else []):
                if isinstance(hook, dict) and self._runs_moorline(hook):
                    return [*self._keys, group_index, "hooks", index], hook
        return [*self._keys, -1], None

    def _runs_moorline(self, hook: dict[str, Any]) -> bool:
        words = [hook.get("command")]
        if isinstance(hook.get("args"), list):
            words += hook["args"]
        line = " ".join(map(str, words))
        is_moorline = "moorline" in line or hook.get("command") == self._value["command"]
        return is_moorline and self._item in line

    def _is_wrapped(self) -> bool:
        """Says whether the user has made moorline's command a part of one of their own."""
        _, hook = self._found()
        if not hook:
            return False
        if "args" in self._value:
            return bool(hook.get("args") != self._value["args"])
        return not re.fullmatch(f"{_PROGRAM} {re.escape(self._item)}", str(hook.get("command")))

    def state(self) -> str:
        _, hook = self._found()
        if not hook:
            return "missing"
        return "outdated" if self._changes() and not self._is_wrapped() else "done"

    def _changes(self) -> list[tuple[Keys, Any]]:
        """Only the command is kept up to date, since the user may have chosen the time limit."""
        path, hook = self._found()
        if not hook:
            return [(path, self._group)]
        if hook.get("command") == self._value["command"]:
            return []
        return [([*path, "command"], self._value["command"])]

    def undo(self) -> None:
        if self._is_wrapped():
            return
        path, _ = self._found()
        group_path = path[:-2]
        is_alone = len(self._entry()[group_path[-1]]["hooks"]) == 1
        self._remove(group_path if is_alone else path)
