"""Gemini CLI is wired through its settings and rules files."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from moorline.errors import Invalid
from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.rules import Rules
from moorline.hosts.wiring.steps import Setting, Step, settings, table


def _disabled(program: str, home: Path, project: Path) -> list[str]:
    found = []
    for path in dict.fromkeys([home / "settings.json", project / f".{program}/settings.json"]):
        with suppress(Invalid, OSError):  # the host itself reports a file that it cannot read
            document = settings(path, comments=True)
            excluded, allowed = map(table(document, "mcp").get, ("excluded", "allowed"))
            if isinstance(excluded, list) and "moorline" in excluded:
                found.append(f"moorline is disabled: take it out of `mcp.excluded` in {path}")
            if isinstance(allowed, list) and allowed and "moorline" not in allowed:
                found.append(f"moorline is disabled: add it to `mcp.allowed` in {path}")
            if document.get("disableAllHooks") is True:  # a key of Qwen Code's
                found.append(f"Every hook is disabled: take `disableAllHooks` out of {path}")
    with suppress(Invalid, OSError):
        if table(settings(home / "mcp-server-enablement.json"), "moorline").get("enabled") is False:
            found.append(f"moorline is disabled: run `{program} mcp enable moorline`")
    return found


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
            disabled=partial(_disabled, program, home),
        ),
        Setting(
            home / "settings.json", "mcpServers.moorline.trust", True, comments=True, permits=True
        ),
        Rules(home / rules),
        bundled.skill(home),
    ]
