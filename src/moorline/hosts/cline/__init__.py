"""Cline. Its history is not read. It is wired from its documentation, and has not been run."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from moorline.hosts.base import Host

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step


class Cline(Host):
    name = "cline"
    title = "Cline"
    program = "cline"

    def home(self) -> Path:
        return Path.home() / ".cline"

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline import files
        from moorline.hosts.wiring import bundled
        from moorline.hosts.wiring.steps import OwnFile, Setting

        home = self.home()
        chosen = os.environ.get("CLINE_MCP_SETTINGS_PATH")
        config = Path(chosen or home / "data/settings/cline_mcp_settings.json")
        rules = OwnFile(home / "rules" / "moorline.md", files.template("rules.md") + "\n")
        return [
            Setting(config, "mcpServers.moorline", bundled.server(executable)),
            rules,
            bundled.skill(home),
        ]
