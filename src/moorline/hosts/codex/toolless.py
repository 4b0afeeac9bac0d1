"""This module runs Codex as a plain model, with our prompt and nothing of the user's.

It has no one switch for its tools, and none at all for the AGENTS.md in its home (0.177.3). So it
gets an empty home, with only the user's login and their choice of model.
"""

import json
import os
from pathlib import Path
from typing import Any

from moorline import files, platforms
from moorline.errors import ModelError
from moorline.hosts.base import ModelCommand
from moorline.hosts.codex.wiring import config
from moorline.hosts.wiring.steps import table

# These settings say which model answers, and how it is reached. No other is taken over.
_KEPT = """chatgpt_base_url cli_auth_credentials_store forced_chatgpt_workspace_id
    forced_login_method model model_context_window model_provider model_reasoning_effort
    model_reasoning_summary model_verbosity openai_base_url oss_provider service_tier""".split()
_LOGIN_FILES = ("auth.json", ".env")
_INSTRUCTION_FILES = ("AGENTS.override.md", "AGENTS.md")
_FEATURES = """apps browser_use computer_use goals hooks image_generation memories multi_agent
    plugins shell_snapshot shell_tool sleep_tool tool_suggest unified_exec view_image""".split()
_SETTINGS = (
    'approval_policy="never"',
    'history.persistence="none"',
    'web_search="disabled"',
    "agents.enabled=false",
    "analytics.enabled=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "skills.bundled.enabled=false",
    "cloud.skills.enabled=false",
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


def command(home: Path, catalog: str, scratch: Path) -> ModelCommand:
    chosen = _choice_of_model(config(home))
    choices = [f"{key}={_toml(value)}" for key, value in chosen.items()]
    # "$name" in stored text would bring in that skill, wherever Codex's home is.
    disabled = [{"path": path, "enabled": False} for path in _skills(home)]
    choices.append(f"skills.config={_toml(disabled)}")
    settings = [*_SETTINGS, f"model_catalog_json={_toml(str(_without_tools(catalog, scratch)))}"]
    settings += [f"features.{name}=false" for name in _FEATURES]
    arguments = ["exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
    if _logs_in_by_keyring(home, chosen):
        # The keyring files a login under the home's path, so no other home would find it.
        _check_no_instructions(home)
        arguments.append("--ignore-user-config")
        settings += choices
    else:
        home = _empty_home(home, choices, scratch)
    for setting in settings:
        arguments += ["-c", setting]
    return ModelCommand([*arguments, "-"], {"CODEX_HOME": str(home)})


def _without_tools(catalog: str, scratch: Path) -> Path:
    try:
        models = [{**model, **_NO_TOOLS} for model in json.loads(catalog)["models"]]
    except (ValueError, LookupError, TypeError):
        cause = "Codex's list of models cannot be read, so its tools cannot be turned off"
        raise ModelError(cause, "Upgrade moorline, or choose another model") from None
    path = scratch / "models.json"
    path.write_text(json.dumps({"models": models}), encoding="utf-8")
    return path


def _choice_of_model(users: dict[str, Any]) -> dict[str, Any]:
    settings = {**users, **table(users, "profiles", str(users.get("profile")))}
    chosen = {key: settings[key] for key in _KEPT if key in settings}
    name = str(chosen.get("model_provider"))
    if provider := table(users, "model_providers", name):
        chosen["model_providers"] = {name: provider}
    return chosen


def _skills(home: Path) -> list[str]:
    """Returns the file of every skill that Codex finds when it runs in the root folder."""
    tops = (home, Path.home() / ".agents", "/etc/codex", "/.agents", "/.codex")
    found, seen = [], set()
    for top in tops:
        for folder, subfolders, names in os.walk(Path(top, "skills"), followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                subfolders.clear()  # links may form a circle
            elif "SKILL.md" in names:
                found.append(os.path.realpath(Path(folder, "SKILL.md")))
            seen.add(real)
    return found


def _logs_in_by_keyring(home: Path, chosen: dict[str, Any]) -> bool:
    provider = table(chosen, "model_providers", str(chosen.get("model_provider")))
    if provider and not provider.get("requires_openai_auth"):
        return False
    store = chosen.get("cli_auth_credentials_store")
    return store == "keyring" or (store == "auto" and not (home / "auth.json").exists())


def _check_no_instructions(home: Path) -> None:
    for name in _INSTRUCTION_FILES:
        if (home / name).is_file() and (home / name).read_bytes().strip():
            raise ModelError(
                f"With its login in the keyring, Codex would also send {home / name}",
                'Set cli_auth_credentials_store = "file" in its config.toml and log in again, '
                "or choose another model",
            )


def _empty_home(users_home: Path, choices: list[str], scratch: Path) -> Path:
    home = files.private_folder(scratch / "codex")
    # A provider's settings may hold a key, which other users could read on a command line.
    files.replace(home / "config.toml", "\n".join(choices).encode())
    # Codex renews a login in place, and the old one then stops working, so a copy would log the
    # user out. On Windows, a symbolic link needs a privilege.
    link = os.link if platforms.IS_WINDOWS else os.symlink
    for name in _LOGIN_FILES:
        if (users_home / name).is_file():
            link(users_home / name, home / name)
    return home


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = [f"{_toml(key)}={_toml(item)}" for key, item in value.items()]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
