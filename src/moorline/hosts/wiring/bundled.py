"""This module has what moorline ships for any host: its server, its skill and its plugin."""

from collections.abc import Callable
from pathlib import Path

from moorline import files
from moorline.hosts.wiring.steps import Command, OwnFile, Step, settings

PLUGIN = "moorline@moorline"
_SKILL = "skills/moorline-recover/SKILL.md"


def text(path: str) -> str:
    return (files.BUNDLE / "adapters" / path).read_text(encoding="utf-8")


def skill(home: Path) -> Step:
    return OwnFile(home / _SKILL, text(f"plugin/{_SKILL}"))


def server(executable: str) -> dict[str, object]:
    return {"command": executable, "args": ["mcp"]}


def marketplace(program: str, folder: Path, is_added: Callable[[], bool]) -> Step:
    """Returns the step that adds our marketplace, which Claude Code and Codex spell alike."""
    command = [program, "plugin", "marketplace"]

    def state() -> str:
        return "done" if is_added() else "missing"

    return Command(state, [*command, "add", str(folder)], [*command, "remove", "moorline"])


def plugin_state(cache: Path, *, enabled: bool) -> str:
    """Says whether the host has the plugin, at the version that came with this package."""
    if not enabled:
        return "missing"
    manifest = settings(files.BUNDLE / "adapters/plugin/.claude-plugin/plugin.json")
    return "done" if (cache / str(manifest.get("version"))).is_dir() else "outdated"
