"""Codex installs moorline's plugin through its own CLI."""

import tomllib
from pathlib import Path
from typing import Any

from moorline import files
from moorline.errors import Invalid
from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.steps import Command, Step, table

_CODEX_HOOKS = 2  # one for each part of the card, and each is trusted separately


def config(home: Path) -> dict[str, Any]:
    path = home / "config.toml"
    try:
        return tomllib.loads(files.read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise Invalid(
            f"{path} is not valid TOML: {error}", "Correct it; it was left untouched"
        ) from None


def steps(home: Path, marketplace: Path) -> list[Step]:
    """No step allows the tools: Codex asks nothing for tools annotated as ours are."""

    def added() -> str:
        return "done" if table(config(home), "marketplaces", "moorline") else "missing"

    def installed() -> str:
        return bundled.plugin_state(
            home / "plugins/cache/moorline/moorline",
            enabled=bundled.PLUGIN in table(config(home), "plugins"),
        )

    plugin = ["codex", "plugin"]
    return [
        Command(
            added,
            [*plugin, "marketplace", "add", str(marketplace)],
            [*plugin, "marketplace", "remove", "moorline"],
        ),
        Command(
            installed,
            [*plugin, "add", bundled.PLUGIN],
            [*plugin, "remove", bundled.PLUGIN],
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
    states = table(document, "hooks", "state")
    ours = [key for key in states if key.startswith(f"{bundled.PLUGIN}:")]
    if any(table(states, key).get("enabled") is False for key in ours):
        found.append("moorline's hook is disabled: start `codex` and enable it under /hooks")
    return found


def hook_trust(home: Path) -> list[str]:
    """Trusting a hook is left to the user. `codex exec` skips an untrusted one without a word."""
    states = table(config(home), "hooks", "state")
    ours = [key for key in states if key.startswith(f"{bundled.PLUGIN}:")]
    if sum("trusted_hash" in table(states, key) for key in ours) >= _CODEX_HOOKS:
        return []
    return [
        "Codex does not trust moorline's hook yet: start `codex` and choose "
        "Trust when it asks to review hooks"
    ]


def starts_daemon(home: Path) -> bool:
    return table(config(home), "features").get("daemon_auto_start") is not False
