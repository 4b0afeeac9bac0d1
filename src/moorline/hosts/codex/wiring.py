"""Codex installs moorline's plugin through its own CLI."""

import tomllib
from pathlib import Path
from typing import Any

from moorline import files
from moorline.errors import Invalid
from moorline.hosts.wiring import bundled
from moorline.hosts.wiring.steps import Command, Step, table

_FEATURES_WITH_TOOLS = """apps browser_use computer_use goals hooks image_generation memories
    multi_agent plugins shell_tool sleep_tool tool_suggest unified_exec view_image""".split()
_OTHER_TOOLS = ("agents", "tools.update_plan", "tools.experimental_request_user_input")
_CODEX_HOOKS = 2  # one for each part of the card, and each is trusted separately


def _codex_config(home: Path) -> dict[str, Any]:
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
        return "done" if table(_codex_config(home), "marketplaces", "moorline") else "missing"

    def installed() -> str:
        return bundled.plugin_state(
            home / "plugins/cache/moorline/moorline",
            enabled=bundled.PLUGIN in table(_codex_config(home), "plugins"),
        )

    plugin = ["codex", "plugin"]
    return [
        Command(
            added,
            [*plugin, "marketplace", "add", str(marketplace)],
            [*plugin, "marketplace", "remove", "moorline"],
        ),
        Command(installed, [*plugin, "add", bundled.PLUGIN], [*plugin, "remove", bundled.PLUGIN]),
    ]


def hook_trust(home: Path) -> list[str]:
    """Trusting a hook is left to the user. `codex exec` skips an untrusted one without a word."""
    states = table(_codex_config(home), "hooks", "state")
    ours = [key for key in states if key.startswith(f"{bundled.PLUGIN}:")]
    if sum("trusted_hash" in table(states, key) for key in ours) >= _CODEX_HOOKS:
        return []
    return [
        "Codex does not trust moorline's hook yet: start `codex` and choose "
        "Trust when it asks to review hooks"
    ]


def without_tools(home: Path) -> list[str]:
    """Codex has no one switch for its tools, nor for the user's MCP servers."""
    settings = [f"features.{name}=false" for name in _FEATURES_WITH_TOOLS]
    settings += [
        f"mcp_servers.{name}.enabled=false" for name in table(_codex_config(home), "mcp_servers")
    ]
    settings += ['web_search="disabled"', 'approval_policy="never"', 'history.persistence="none"']
    settings += [f"{name}.enabled=false" for name in _OTHER_TOOLS]
    return [part for setting in settings for part in ("-c", setting)]
