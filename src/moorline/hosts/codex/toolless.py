"""Running Codex as a plain model. It has no one switch for its tools (0.177.3)."""

import json
from pathlib import Path

from moorline.errors import ModelError
from moorline.hosts.codex.wiring import config
from moorline.hosts.wiring.steps import table

_FEATURES = """apps browser_use computer_use goals hooks image_generation memories multi_agent
    plugins shell_tool sleep_tool tool_suggest unified_exec view_image""".split()
_SETTINGS = (
    'approval_policy="never"',
    'history.persistence="none"',
    'web_search="disabled"',
    "agents.enabled=false",
    "tools.update_plan.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
)
# The rest come with each model's entry in the catalog.
_NO_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "supports_search_tool": False,
    "tool_mode": None,
}


def arguments(home: Path, catalog: str, scratch: Path) -> list[str]:
    try:
        models = [{**model, **_NO_TOOLS} for model in json.loads(catalog)["models"]]
    except (ValueError, LookupError, TypeError):
        cause = "Codex's list of models cannot be read, so its tools cannot be turned off"
        raise ModelError(cause, "Upgrade moorline, or choose another model") from None
    path = scratch / "models.json"
    path.write_text(json.dumps({"models": models}), encoding="utf-8")
    settings = [*_SETTINGS, f"model_catalog_json={json.dumps(str(path))}"]
    settings += [f"features.{name}=false" for name in _FEATURES]
    settings += [f"mcp_servers.{name}.enabled=false" for name in table(config(home), "mcp_servers")]
    options = [part for setting in settings for part in ("-c", setting)]
    return ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", *options, "-"]
