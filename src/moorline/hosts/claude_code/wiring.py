"""Claude Code installs moorline's plugin through its own CLI."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from moorline.errors import Invalid
from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.steps import Command, Setting, Step, settings, table

TOOLS = "mcp__plugin_moorline_moorline"
_SERVER = "plugin:moorline:moorline"


def _disabled(home: Path, project: Path) -> list[str]:
    """Of the three scopes, a later one overrides those before it."""
    scopes = {
        "user": home / "settings.json",
        "project": project / ".claude/settings.json",
        "local": project / ".claude/settings.local.json",
    }
    plugin = hooks = server = ""
    for scope, path in scopes.items():
        if scope != "user" and path == scopes["user"]:  # the project is the home folder
            continue
        with suppress(Invalid, OSError):  # Claude Code skips a file that it cannot read
            document = settings(path)
            enabled = table(document, "enabledPlugins").get(bundled.PLUGIN)
            if enabled is False:
                command = f"claude plugin enable {bundled.PLUGIN}"
                if scope != "user":
                    command += f" --scope {scope}"
                plugin = f"moorline's plugin is disabled: run `{command}`"
            elif enabled:
                plugin = ""
            if document.get("disableAllHooks") is True:
                hooks = f"Every hook is disabled: take `disableAllHooks` out of {path}"
            elif "disableAllHooks" in document:
                hooks = ""
    for path in (home / ".claude.json", home.parent / ".claude.json"):
        with suppress(Invalid, OSError):
            names = table(settings(path), "projects", project.as_posix()).get("disabledMcpServers")
            if isinstance(names, list) and _SERVER in names:
                server = "moorline's tools are disabled in this project: enable them with /mcp"
    return list(filter(None, [plugin, hooks, server]))


def steps(home: Path, marketplace: Path) -> list[Step]:
    def is_added() -> bool:
        settings(home / "settings.json")  # this refuses a broken file, which the command would edit
        return "moorline" in settings(home / "plugins" / "known_marketplaces.json")

    def installed() -> str:
        enabled = bundled.PLUGIN in table(settings(home / "settings.json"), "enabledPlugins")
        return bundled.plugin_state(home / "plugins/cache/moorline/moorline", enabled=enabled)

    return [
        bundled.marketplace("claude", marketplace, is_added),
        Command(
            installed,
            ["claude", "plugin", "install", bundled.PLUGIN],
            ["claude", "plugin", "uninstall", bundled.PLUGIN],
            partial(_disabled, home),
        ),
        Setting(
            home / "settings.json", "permissions.allow", TOOLS, item=f'"{TOOLS}"', permits=True
        ),
    ]
