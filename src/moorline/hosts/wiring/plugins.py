"""Hosts that install adapters/plugin through their own CLI."""

import tomllib
from pathlib import Path
from typing import Any

from moorline import files
from moorline.errors import Invalid
from moorline.hosts.wiring.steps import Command, Setting, Step, settings

PLUGIN = "moorline@moorline"
TOOLS = "mcp__plugin_moorline_moorline"
_CODEX_HOOKS = 2  # one for each part of the card, and each is trusted separately


def _version(plugin: Path) -> object:
    return settings(plugin / ".claude-plugin" / "plugin.json").get("version")


def _state(cache: Path, *, enabled: bool) -> str:
    """Whether the host has the plugin, at the version that came with this package."""
    wanted = _version(files.BUNDLE / "adapters" / "plugin")
    return "missing" if not enabled else "done" if (cache / str(wanted)).is_dir() else "outdated"


def _table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        document = value if isinstance(value := document.get(key), dict) else {}
    return document


def claude_code(home: Path, marketplace: Path) -> list[Step]:
    def added() -> str:
        settings(home / "settings.json")
        return (
            "done"
            if "moorline" in settings(home / "plugins" / "known_marketplaces.json")
            else "missing"
        )

    def installed() -> str:
        enabled = PLUGIN in _table(settings(home / "settings.json"), "enabledPlugins")
        return _state(home / "plugins/cache/moorline/moorline", enabled=enabled)

    plugin = ["claude", "plugin"]
    return [
        Command(
            added,
            [*plugin, "marketplace", "add", str(marketplace)],
            [*plugin, "marketplace", "remove", "moorline"],
        ),
        Command(installed, [*plugin, "install", PLUGIN], [*plugin, "uninstall", PLUGIN]),
        Setting(
            home / "settings.json", "permissions.allow", TOOLS, item=f'"{TOOLS}"', permits=True
        ),
    ]


def _codex_config(home: Path) -> dict[str, Any]:
    path = home / "config.toml"
    try:
        return tomllib.loads(files.read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise Invalid(
            f"{path} is not valid TOML: {error}", "Correct it; it was left untouched"
        ) from None


def codex(home: Path, marketplace: Path) -> list[Step]:
    """No step allows the tools: Codex asks nothing for tools annotated as ours are."""

    def added() -> str:
        return "done" if _table(_codex_config(home), "marketplaces", "moorline") else "missing"

    def installed() -> str:
        return _state(
            home / "plugins/cache/moorline/moorline",
            enabled=PLUGIN in _table(_codex_config(home), "plugins"),
        )

    plugin = ["codex", "plugin"]
    return [
        Command(
            added,
            [*plugin, "marketplace", "add", str(marketplace)],
            [*plugin, "marketplace", "remove", "moorline"],
        ),
        Command(installed, [*plugin, "add", PLUGIN], [*plugin, "remove", PLUGIN]),
    ]


def codex_hook_trust(home: Path) -> list[str]:
    """Trusting a hook is left to the user. `codex exec` skips an untrusted one without a word."""
    states = _table(_codex_config(home), "hooks", "state")
    ours = [key for key in states if key.startswith(f"{PLUGIN}:")]
    if sum("trusted_hash" in _table(states, key) for key in ours) >= _CODEX_HOOKS:
        return []
    return [
        "Codex does not trust moorline's hook yet: start `codex` and choose Trust when it asks to review hooks"
    ]
