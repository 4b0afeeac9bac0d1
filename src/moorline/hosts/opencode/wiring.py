"""OpenCode is wired through its config and a plugin file."""

import json
from pathlib import Path

from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.steps import OwnFile, Setting, Step, settings


def steps(home: Path, executable: str) -> list[Step]:
    """No rules file is made: an AGENTS.md would switch off the user's CLAUDE.md, and the plugin
    needs none.
    """
    configs = [
        path for name in ("opencode.json", "opencode.jsonc") if (path := home / name).exists()
    ]
    wired = [
        path
        for path in configs
        if "moorline" in json.dumps(settings(path, comments=True).get("mcp"))
    ]
    config = [*wired, *configs, home / "opencode.json"][0]
    entry = {"type": "local", "command": [executable, "mcp"]}
    plugin = bundled.text("opencode/moorline.js").replace(
        'EXECUTABLE = "moorline"', f"EXECUTABLE = {json.dumps(executable)}"
    )
    return [
        Setting(
            config,
            "mcp.moorline",
            entry,
            comments=True,
            command=["opencode", "mcp", "add", "moorline", "--", executable, "mcp"],
        ),
        OwnFile(home / "plugins" / "moorline.js", plugin),
        bundled.skill(home),
    ]
