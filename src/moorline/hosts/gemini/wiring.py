"""Gemini CLI is wired through its settings and rules files."""

from pathlib import Path

from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.rules import Rules
from moorline.hosts.wiring.steps import Setting, Step


def steps(program: str, home: Path, rules: str, executable: str) -> list[Step]:
    """Gemini CLI and Qwen Code share their settings format.

    Qwen also loads AGENTS.md; one block is enough.
    """
    command = [program, "mcp", "add", "-s", "user", "moorline", executable, "mcp"]
    return [
        Setting(
            home / "settings.json",
            "mcpServers.moorline",
            bundled.server(executable),
            comments=True,
            command=command,
        ),
        Setting(
            home / "settings.json", "mcpServers.moorline.trust", True, comments=True, permits=True
        ),
        Rules(home / rules),
        bundled.skill(home),
    ]
