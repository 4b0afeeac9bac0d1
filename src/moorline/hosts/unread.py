"""Hosts whose history moorline does not read. They are wired from their documentation, and have not been run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moorline.hosts.base import Host, field
from moorline.records import HookRequest

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step


class ZCode(Host):
    name = "zcode"
    title = "ZCode"
    program = "zcode"
    client = "zcode"
    has_hook = True
    logs_compaction_first = False

    def home(self) -> Path:
        return Path.home() / ".zcode"

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        return super().request({"session_id": field(payload, "sessionId"), **payload})

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring.configs import zcode

        return zcode(self.home(), executable)


class Cline(Host):
    name = "cline"
    title = "Cline"
    program = "cline"

    def home(self) -> Path:
        return Path.home() / ".cline"

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring.configs import cline

        settings = (
            os.environ.get("CLINE_MCP_SETTINGS_PATH")
            or self.home() / "data/settings/cline_mcp_settings.json"
        )
        return cline(self.home(), Path(settings), executable)


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    program = "cursor"

    def home(self) -> Path:
        return Path.home() / ".cursor"

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring.configs import cursor

        return cursor(self.home(), executable)

    def left_to_user(self) -> list[str]:
        if Path(".cursor/rules/moorline.mdc").exists():
            return []
        return [
            f"Cursor reads rules per project: copy {self.home()}/rules/moorline.mdc into each one's .cursor/rules/"
        ]
