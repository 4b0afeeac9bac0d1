"""This is ZCode, whose history is not read. It is wired from its docs, and has not been run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from moorline.hosts.base import Host, Steps, field
from moorline.records import HookRequest


class ZCode(Host):
    name = "zcode"
    title = "ZCode"
    program = "zcode"
    client = "zcode"
    is_editor = True
    has_hook = True
    logs_compaction_first = False

    def home(self) -> Path:
        return Path.home() / ".zcode"

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        return super().request({"session_id": field(payload, "sessionId"), **payload})

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.wiring import bundled
        from moorline.hosts.wiring.hooks import HookSetting
        from moorline.hosts.wiring.rules import Rules
        from moorline.hosts.wiring.steps import Setting, Switch

        home = self.home()
        config = home / "cli" / "config.json"
        hook = {
            "hooks": [
                {
                    "type": "process",
                    "command": executable,
                    "args": ["hook", "zcode"],
                    "timeoutMs": 20_000,
                }
            ]
        }
        return [
            Switch(config, "hooks.enabled", True),
            HookSetting(config, "hooks.events.SessionStart", hook, ["hook", "zcode"]),
            Setting(
                config, "mcp.servers.moorline", {"type": "stdio", **bundled.server(executable)}
            ),
            Rules(home / "AGENTS.md"),
            bundled.skill(home),
        ]
