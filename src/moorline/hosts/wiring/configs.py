"""Hosts that are wired through their config and rules files."""

import json
from pathlib import Path

from moorline import files
from moorline.hosts.wiring.steps import OwnFile, Rules, Setting, Step, Switch, settings

_SKILL = "skills/moorline-recover/SKILL.md"


def _adapter(path: str) -> str:
    return (files.BUNDLE / "adapters" / path).read_text(encoding="utf-8")


def _skill(home: Path) -> Step:
    return OwnFile(home / _SKILL, _adapter(f"plugin/{_SKILL}"))


def _server(executable: str) -> dict[str, object]:
    return {"command": executable, "args": ["mcp"]}


def opencode(home: Path, executable: str) -> list[Step]:
    """No rules file is made: an AGENTS.md would switch off the user's CLAUDE.md, and the plugin needs none."""
    configs = [
        path for name in ("opencode.json", "opencode.jsonc") if (path := home / name).exists()
    ]
    wired = [
        path
        for path in configs
        if "moorline" in json.dumps(settings(path, comments=True).get("mcp"))
    ]
    config = [*wired, *configs, home / "opencode.json"][0]
    entry = {"type": "local", "command": [executable, "mcp"]}
    plugin = _adapter("opencode/moorline.js").replace(
        'EXECUTABLE = "moorline"', f"EXECUTABLE = {json.dumps(executable)}"
    )
    return [
        Setting(
            config,
            "mcp.moorline",
            entry,
            comments=True,
            command=["opencode", "mcp", "add", "moorline", "--", executable, "mcp"],
        ),
        OwnFile(home / "plugins" / "moorline.js", plugin),
        _skill(home),
    ]


def gemini_like(program: str, home: Path, rules: str, executable: str) -> list[Step]:
    """Gemini CLI and Qwen Code share their settings format. Qwen also loads AGENTS.md; one block is enough."""
    command = [program, "mcp", "add", "-s", "user", "moorline", executable, "mcp"]
    return [
        Setting(
            home / "settings.json",
            "mcpServers.moorline",
            _server(executable),
            comments=True,
            command=command,
        ),
        Setting(
            home / "settings.json", "mcpServers.moorline.trust", True, comments=True, permits=True
        ),
        Rules(home / rules),
        _skill(home),
    ]


def kimi(home: Path, executable: str) -> list[Step]:
    return [
        Setting(home / "mcp.json", "mcpServers.moorline", _server(executable)),
        Rules(home / "AGENTS.md"),
        _skill(home),
    ]


def zcode(home: Path, executable: str) -> list[Step]:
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
        Setting(config, "hooks.events.SessionStart", hook, item='["hook", "zcode"]'),
        Setting(config, "mcp.servers.moorline", {"type": "stdio", **_server(executable)}),
        Rules(home / "AGENTS.md"),
        _skill(home),
    ]


def cline(home: Path, config: Path, executable: str) -> list[Step]:
    rules = OwnFile(home / "rules" / "moorline.md", files.template("rules.md") + "\n")
    return [Setting(config, "mcpServers.moorline", _server(executable)), rules, _skill(home)]


def cursor(home: Path, executable: str) -> list[Step]:
    rules = OwnFile(
        home / "rules" / "moorline.mdc",
        f"---\nalwaysApply: true\n---\n{files.template('rules.md')}\n",
    )
    return [
        Setting(home / "mcp.json", "mcpServers.moorline", _server(executable)),
        rules,
        _skill(home),
    ]
