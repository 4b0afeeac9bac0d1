"""Codex installs moorline's plugin through its own CLI."""

import tomllib
from pathlib import Path
from typing import Any

from moorline import files
from moorline.errors import Invalid
from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.steps import LEFT_UNTOUCHED, Command, Step, table

_CODEX_HOOKS = 2  # one for each part of the card, and each is trusted separately


def config(home: Path) -> dict[str, Any]:
    path = home / "config.toml"
    try:
        return tomllib.loads(files.read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise Invalid(f"{path} is not valid TOML: {error}", LEFT_UNTOUCHED) from None


def steps(home: Path, marketplace: Path) -> list[Step]:
    """No step allows the tools: Codex asks nothing for tools annotated as ours are."""

    def is_added() -> bool:
        return bool(table(config(home), "marketplaces", "moorline"))

    def installed() -> str:
        return bundled.plugin_state(
            home / "plugins/cache/moorline/moorline",
            enabled=bundled.PLUGIN in table(config(home), "plugins"),
        )

    return [
        bundled.marketplace("codex", marketplace, is_added),
        Command(
            installed,
            ["codex", "plugin", "add", bundled.PLUGIN],
            ["codex", "plugin", "remove", bundled.PLUGIN],
            lambda project: _disabled(home),
        ),
    ]


def _disabled(home: Path) -> list[str]:
    document, path = config(home), home / "config.toml"
    found = []
    for feature in ("plugins", "hooks"):
        if table(document, "features").get(feature) is False:
            found.append(f"Codex's {feature} are disabled: run `codex features enable {feature}`")
    plugin, header = table(document, "plugins", bundled.PLUGIN), f'plugins."{bundled.PLUGIN}"'
    if plugin.get("enabled") is False:
        found.append(
            f"moorline's plugin is disabled: set `enabled = true` under [{header}] in {path}"
        )
    if table(plugin, "mcp_servers", "moorline").get("enabled") is False:
        found.append(
            "moorline's tools are disabled: set `enabled = true` under "
            f"[{header}.mcp_servers.moorline] in {path}"
        )
    if any(state.get("enabled") is False for state in _hook_states(document)):
        found.append("moorline's hook is disabled: start `codex` and enable it under /hooks")
    return found


def _hook_states(document: dict[str, Any]) -> list[dict[str, Any]]:
    states = table(document, "hooks", "state")
    return [table(states, key) for key in states if key.startswith(f"{bundled.PLUGIN}:")]


def hook_trust(home: Path) -> list[str]:
    """Trusting a hook is left to the user. `codex exec` skips an untrusted one without a word."""
    if sum("trusted_hash" in state for state in _hook_states(config(home))) >= _CODEX_HOOKS:
        return []
    return [
        "Codex does not trust moorline's hook yet: start `codex` and choose "
        "Trust when it asks to review hooks"
    ]


def starts_daemon(home: Path) -> bool:
    return table(config(home), "features").get("daemon_auto_start") is not False
