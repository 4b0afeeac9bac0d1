"""Claude Code installs moorline's plugin through its own CLI."""

from pathlib import Path

from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.steps import Command, Setting, Step, settings, table

TOOLS = "mcp__plugin_moorline_moorline"


def steps(home: Path, marketplace: Path) -> list[Step]:
    def added() -> str:
        settings(home / "settings.json")
        return (
            "done"
            if "moorline" in settings(home / "plugins" / "known_marketplaces.json")
            else "missing"
        )

    def installed() -> str:
        enabled = bundled.PLUGIN in table(settings(home / "settings.json"), "enabledPlugins")
        return bundled.plugin_state(home / "plugins/cache/moorline/moorline", enabled=enabled)

    plugin = ["claude", "plugin"]
    return [
        Command(
            added,
            [*plugin, "marketplace", "add", str(marketplace)],
            [*plugin, "marketplace", "remove", "moorline"],
        ),
        Command(
            installed, [*plugin, "install", bundled.PLUGIN], [*plugin, "uninstall", bundled.PLUGIN]
        ),
        Setting(
            home / "settings.json", "permissions.allow", TOOLS, item=f'"{TOOLS}"', permits=True
        ),
    ]
