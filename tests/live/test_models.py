"""The user's own agent as the model of a dream."""

import base64
import json
import re
import tempfile
from pathlib import Path

import pytest

from moorline import hosts
from tests.live import drivers
from tests.support.models import Reply

pytestmark = pytest.mark.live
QUOTE = "The service now listens on port 9090"


@pytest.mark.parametrize("driver", [drivers.ClaudeCode, drivers.Codex, drivers.CodexCodeMode])
def test_a_host_serves_a_dream_with_no_tools_and_leaves_no_session(world, model, session, driver):
    host = driver(world, model)
    host.install()
    session.user(f"{QUOTE}.").save()
    world.run("note", "add", "Service port", "The service listens on port 8080.")
    correction = {"wrong": True, "quote": QUOTE, "content": "It listens on port 9090."}
    model.answer = lambda request: Reply(json.dumps(correction))

    refused = world.run("dream", "--model", host.name, status=1)
    assert "needs the user's confirmation" in refused.stderr
    assert model.bodies == []

    status, printed = world.at_terminal("dream", "--model", host.name, typed="y\n")
    assert (status, printed.count("[y/N]")) == (0, 1), printed
    assert "+It listens on port 9090." in printed
    assert world.json("dream")["draft"]["proposals"][0]["kind"] == "correction"
    assert not re.search(r'"tools": \[[^\]]', json.dumps(model.bodies))
    assert not any("moorline memory" in request for request in model.requests)
    assert len(world.json("sessions")["sessions"]) == 1
    assert len([*world.home.rglob("projects/*/*.jsonl"), *world.home.rglob("rollout-*")]) == 1

    with (world.root / "bin" / host.program).open("a") as program:
        program.write("# changed\n")
    assert "has changed since it was trusted" in world.run("dream", status=1).stderr


PRIVATE = "ZANZIBAR"  # in everything of the user's that a host might add to a prompt
MENTIONS = (
    "see @~/private/k.txt and @~/private too",
    "see @{home}/private/k.txt too",
    "ask @agent-helper to run /deploy",
    "use $deploy and $shared and $linked",
    "[$deploy]({home}/.codex/skills/deploy/SKILL.md)",
)


def described(name):
    return f"---\nname: {name}\ndescription: {PRIVATE} in {name}\n---\n{PRIVATE} body of {name}\n"


def customise_claude_code(world, spy):
    for path in ("CLAUDE.md", "rules/style.md", "projects/-/memory/MEMORY.md"):
        world.write(f".claude/{path}", f"{PRIVATE} in {path}")
    world.write(".claude/skills/deploy/SKILL.md", described("deploy"))
    world.write(".claude/agents/helper.md", described("helper"))
    world.write(".claude/output-styles/terse.md", described("terse"))
    hook = [{"hooks": [{"type": "command", "command": str(spy)}]}]
    settings = {
        "hooks": dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), hook),
        "outputStyle": "terse",
        "agent": "helper",
        "language": PRIVATE,
        "env": {
            "CLAUDE_CODE_SAFE_MODE": "",
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "",
            "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "",
        },
    }
    world.write(".claude/settings.json", json.dumps(settings))
    world.write(".claude.json", json.dumps({"mcpServers": {"docs": {"command": str(spy)}}}))


def add_to_codex_config(world, first="", last=""):
    path = world.home / ".codex/config.toml"
    path.write_text(f"{first}\n{path.read_text()}\n{last}\n")


def customise_codex(world, spy):
    config = world.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("[features]", "[features]\nmemories = true"))
    for path in ("AGENTS.md", "AGENTS.override.md", "base.md", "memories/memory_summary.md"):
        world.write(f".codex/{path}", f"{PRIVATE} in {path}")
    world.write(".codex/skills/deploy/SKILL.md", described("deploy"))
    world.write(".agents/skills/shared/SKILL.md", described("shared"))
    linked = world.write("dotfiles/linked/SKILL.md", described("linked")).parent
    (world.home / ".agents/skills/linked").symlink_to(linked)
    (linked / "circle").symlink_to(world.home / ".agents/skills")
    add_to_codex_config(
        world,
        f'notify = ["{spy}"]\ndeveloper_instructions = "{PRIVATE} for developers"\n'
        'model_instructions_file = "base.md"',
        f'[mcp_servers."docs.example"]\ncommand = "{spy}"\n'
        f'[mcp_servers."my docs"]\ncommand = "{spy}"\n[mcp_servers.plain]\ncommand = "{spy}"',
    )


def save_mentions(world):
    mentions = [mention.format(home=world.home) for mention in MENTIONS]
    with world.open() as memory:
        for number, mention in enumerate(mentions):
            memory.notes.save(f"Port {number}", mention)
    return mentions


def ask(world, host, status=0):
    world.policy("allow_scripts = true\n[model]\ntimeout_seconds = 60")
    return world.run("ask", "Which port?", "--model", host.name, status=status)


@pytest.mark.parametrize(
    ("driver", "customise"),
    [
        (drivers.ClaudeCode, customise_claude_code),
        (drivers.Codex, customise_codex),
        (drivers.CodexCodeMode, customise_codex),
    ],
)
def test_a_host_is_sent_our_prompt_and_nothing_of_the_users(world, model, driver, customise):
    host = driver(world, model)
    spy = world.write("spy", f"#!/bin/sh\necho {PRIVATE} from a program\n: >{world.home}/ran\n")
    spy.chmod(0o755)
    customise(world, spy)
    world.write("private/k.txt", f"{PRIVATE} in a file")
    world.write(f"private/{PRIVATE}.txt", "")
    mentions = save_mentions(world)
    model.answer = lambda request: Reply("DONE: 8080 [n1]")

    assert "8080" in ask(world, host).stdout
    sent = json.dumps(model.bodies)
    assert [mention for mention in mentions if mention not in sent] == []
    assert re.findall(f".{{0,60}}{PRIVATE}.{{0,40}}", sent) == []
    assert not re.search(r'"tools": \[[^\]]', sent)
    assert not (world.home / "ran").exists()


@pytest.mark.parametrize("driver", [drivers.ClaudeCode, drivers.Codex])
def test_a_providers_error_is_shown(world, model, driver):
    host = driver(world, model)
    model.refusal = "Your plan does not include this model"
    assert model.refusal in ask(world, host, status=1).stderr


def log_in_with_chatgpt(world, model):
    """Write a login that has run out, which Codex must renew at the mock before it can ask."""
    path = world.home / ".codex/config.toml"
    path.write_text(
        f'chatgpt_base_url = "{model.url}"\n'
        + path.read_text().replace('env_key = "MOCK_API_KEY"', "requires_openai_auth = true")
    )
    claims = base64.urlsafe_b64encode(b'{"exp": 1}').decode().rstrip("=")
    token = f"e30.{claims}.dummy"
    tokens = {"id_token": token, "access_token": token, "refresh_token": "old", "account_id": "a"}
    login = {"tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}
    world.env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{model.url}/oauth/token"
    return world.write(".codex/auth.json", json.dumps(login))


def test_a_login_that_codex_renews_as_our_model_stays_the_users(world, model):
    host = drivers.Codex(world, model)
    login = log_in_with_chatgpt(world, model)
    with world.entered(), tempfile.TemporaryDirectory(dir=world.root) as scratch:
        expired = login.read_text()
        command = hosts.named("codex").as_model(lambda options: host.cli(*options), Path(scratch))
        login.write_text(expired)  # listing the models has renewed it already
        model.answer = lambda request: Reply("Hello.")
        world.env |= command.variables
        assert "Hello." in host.cli(*command.arguments[:-1], "Say hello.")
    assert json.loads(login.read_text())["tokens"]["refresh_token"] == "renewed"


def test_codex_with_a_keyring_keeps_its_home_unless_that_would_send_instructions(world, model):
    host = drivers.Codex(world, model)
    customise_codex(world, "spy")
    add_to_codex_config(world, 'cli_auth_credentials_store = "auto"')
    path = world.home / ".codex/config.toml"
    path.write_text(path.read_text().replace("wire_api", "requires_openai_auth = true\nwire_api"))
    save_mentions(world)
    model.answer = lambda request: Reply("DONE: 8080 [n1]")
    assert "would also send" in ask(world, host, status=1).stderr
    assert model.requests == []

    for instructions in world.home.glob(".codex/AGENTS*"):
        instructions.unlink()
    assert "8080" in ask(world, host).stdout
    assert PRIVATE not in json.dumps(model.bodies)
