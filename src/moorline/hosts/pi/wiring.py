"""pi is wired through its MCP settings and an extension file."""

import json
from pathlib import Path

from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.steps import OwnFile, Setting, Step


def steps(home: Path, executable: str) -> list[Step]:
    """No rules file is made, since an AGENTS.md would switch off the user's CLAUDE.md there."""
    # With any other exposure, the model reaches the tools only through scripts or a search.
    server = {**bundled.server(executable), "exposure": "direct"}
    extension = bundled.text("pi/moorline.js").replace(
        'EXECUTABLE = "moorline"', f"EXECUTABLE = {json.dumps(executable)}"
    )
    return [
        Setting(home / "mcp.json", "mcpServers.moorline", server),
        OwnFile(home / "extensions" / "moorline.js", extension),
        bundled.skill(home),
    ]
