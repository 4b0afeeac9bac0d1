"""Qwen Code is wired as Gemini CLI is, and has hooks as well."""

from pathlib import Path

from moorline import platforms
from moorline.hosts.gemini import wiring as gemini
from moorline.hosts.wiring.hooks import HookSetting
from moorline.hosts.wiring.steps import Step

_TIMEOUT_SECONDS = 20


def steps(home: Path, executable: str) -> list[Step]:
    """The rules file stays, for versions such as 0.15 that throw a hook's text away."""
    # An item is added at the front of its list, and the hooks' texts are joined in that order.
    hooks = [_hook(home, executable, "2", "compact|resume"), _hook(home, executable, "1", "")]
    return [*gemini.steps("qwen", home, "QWEN.md", executable), *hooks]


def _hook(home: Path, executable: str, part: str, sources: str) -> Step:
    arguments = ["hook", "qwen", "--part", part]
    command = platforms.for_a_hook([executable, *arguments])
    group = {
        "matcher": sources,
        "hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS}],
    }
    path = home / "settings.json"
    return HookSetting(path, "hooks.SessionStart", group, arguments, comments=True)
