"""The whole job in the real hosts. Only the model behind them is scripted."""

import re

import pytest

from tests.live import drivers
from tests.support.models import Reply
from tests.support.world import REPOSITORY

pytestmark = pytest.mark.live
CONSTRAINT = "Never run migrations against staging."


def card_in(request):
    """Every part of the card in a request, without whatever else the host kept."""
    part = (
        r"(?s)moorline memory for shop, after compaction.*?(?:End of moorline memory\.|Left out: )"
    )
    return "\n".join(re.findall(part, request))


@pytest.mark.parametrize(
    "driver", [drivers.ClaudeCode, drivers.Codex, drivers.CodexCodeMode, drivers.OpenCode]
)
def test_memory_outlives_compactions_and_sessions_and_stays_in_its_project(world, model, driver):
    host = driver(world, model)
    host.install()
    with host.session() as session:
        # The very first reply calls a tool: Codex waits only a second for the server.
        save = host.tool(
            "mem_save",
            title="No staging migrations",
            content="It is shared.",
            type="constraint",
            evidence=["run migrations against staging"],
        )
        session.say(
            f"Fix the parser. {CONSTRAINT}", save, host.shell("echo parse_header is broken; exit 3")
        )
        assert "Saved n1. Evidence: h1 (user)." in model.requests[1]

        session.compact()
        session.say("Carry on.")
        manual = card_in(model.requests[model.summaries[-1]])
        assert "after compaction 1" in manual
        assert f'the user\'s words (h1): "Fix the parser. {CONSTRAINT}"' in manual

        def open_pointer(request):
            return host.tool(
                "mem_get_observation",
                id=re.search(r"the user's words \((h\d+)\)", card_in(request))[1],
            )

        session.say("Now the tests.", host.shell("echo testing", tokens=host.full), open_pointer)
        automatic = card_in(model.requests[model.summaries[-1]])
        assert "after compaction 2" in automatic
        assert CONSTRAINT in automatic
        assert "## Compact Instructions" in automatic
        assert re.search(
            r"h1 \(user message.*Quoted history follows\.(\n|\\+n)    Fix the parser",
            model.requests[-1],
        )

    first = len(model.requests)
    with host.session() as session:
        session.say("A new day.")
    assert 'n1 constraint: "No staging migrations"' in model.requests[first]

    first = len(model.requests)
    with host.session(world.repository("other")) as session:
        session.say("Another project.", host.tool("mem_search", query="migrations"))
    assert "moorline memory for other" in model.requests[first]
    assert "Nothing found." in model.requests[-1]
    assert "staging migrations" not in model.requests[-1]
    assert CONSTRAINT not in model.requests[-1]

    assert not any(
        "moorline memory for" in event.text or "Saved n1" in event.text for event in world.events()
    )
    findings = [
        finding for finding in world.json("doctor")["findings"] if finding["subject"] == host.name
    ]
    assert [finding["status"] for finding in findings] == ["ok"], findings
    assert "last delivered" in findings[0]["detail"]
    world.run("uninstall")
    assert "Not wired" in world.run("doctor").stdout


def test_the_plugin_is_valid_and_installs_from_the_repositorys_marketplace(world, model):
    host = drivers.ClaudeCode(world, model)
    host.cli("plugin", "validate", "--strict", REPOSITORY)
    host.cli("plugin", "validate", "--strict", REPOSITORY / "adapters/plugin")
    host.cli("plugin", "marketplace", "add", REPOSITORY)
    host.cli("plugin", "install", "moorline@moorline")
    world.write(
        ".claude/settings.json",
        (world.home / ".claude/settings.json")
        .read_text()
        .replace("{", '{"permissions": {"allow": ["mcp__plugin_moorline_moorline"]},', 1),
    )
    with host.session() as session:
        session.say("Use tabs in Makefiles.")
        session.compact()
        session.say("/clear")
        session.say("Paint the shed green.", host.tool("mem_context"))
    assert "moorline-recover" in model.requests[0]
    # The server outlives /clear, and still knows which of the two sessions is calling.
    assert re.search(
        r'This session has not been compacted.*\n.*"Paint the shed green."', model.requests[-1]
    )


def test_work_under_claude_code_is_found_from_codex(world, model):
    claude, codex = drivers.ClaudeCode(world, model), drivers.Codex(world, model)
    world.run("install", "--allow-tools")
    assert "does not trust moorline's hook" in world.run("doctor").stdout
    codex.trust_hooks()
    with claude.session() as session:
        session.say(
            "Rotate the signing job.",
            claude.shell("echo rotated-zanzibar"),
            Reply("Rotation is half done."),
        )
    first = len(model.requests)
    with codex.session() as session:
        session.say("Where are we?")
    assert "The last session here (claude-code" in model.requests[first]
    assert 'the agent said: "Rotation is half done."' in model.requests[first]

    with claude.session() as session:
        session.say(
            "Remember it.",
            claude.tool("mem_save", title="Zanzibar rotates weekly", content="On Mondays."),
        )
    with codex.session() as session:
        session.say("Look it up.", codex.tool("mem_search", query="zanzibar"))
    assert re.search(r"n1 \(note.*Zanzibar rotates weekly", model.requests[-1])
    under_its_session = r"\(claude-code, .*\n(?:  .*\n)*?  h\d+ call.*echo rotated-zanzibar"
    assert re.search(under_its_session, model.requests[-1])
    assert "a comment of the user's" in (world.home / ".codex/config.toml").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("driver", [drivers.Gemini, drivers.Kimi])
def test_a_hookless_host_gets_the_rules_and_pulls_its_card(world, model, driver):
    host = driver(world, model)
    host.install()
    assert "a comment of the user's" in host.config.read_text()
    with host.session() as session:
        long_output = host.shell("echo parse_header; for i in {1..600}; do echo line $i; done")
        session.say(f"Fix the parser. {CONSTRAINT}", long_output)
        assert "Call `mem_context` when a session starts" in model.requests[0]
        assert "moorline-recover" in model.requests[0]
        session.say(
            "Go on.",
            host.shell("ls nope", tokens=host.full),
            *host.load("mem_context"),
            host.tool("mem_context"),
        )
    assert model.summaries
    assert f"Fix the parser. {CONSTRAINT}" in card_in(model.requests[-1])
    assert "skipped" not in world.run("doctor").stdout
    world.run("uninstall")
    assert "moorline" not in host.config.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("driver", [drivers.Qwen])
def test_qwen_gets_its_card_through_its_hook_with_no_tool_call(world, model, driver):
    host = driver(world, model)
    host.install()
    world.run("note", "add", "Walrus", "It has tusks.")
    with host.session() as session:
        long_output = host.shell("echo parse_header; for i in {1..600}; do echo line $i; done")
        session.say(f"Fix the parser. {CONSTRAINT}", long_output)
        assert 'n1 note: "Walrus"' in model.requests[0]
        # After an automatic compaction Qwen Code runs the hook, but does not wait for it.
        pause = host.shell("echo working; sleep 1")
        session.say("Go on.", host.shell("ls nope", tokens=host.full), pause, pause)
        assert model.summaries
        assert CONSTRAINT in card_in(model.requests[-1])
        session.say(
            "A new process.", *host.load("mem_search"), host.tool("mem_search", query="tusks")
        )
    assert CONSTRAINT in card_in(model.requests[-1])
    assert "It has tusks." in model.requests[-1]
    assert world.texts() == [f"Fix the parser. {CONSTRAINT}", "Go on.", "A new process."]
    assert "skipped" not in world.run("doctor").stdout
    world.run("uninstall")
    assert "moorline" not in host.config.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("driver", [drivers.Cline])
def test_cline_gets_the_rules_and_its_projects_notes_and_its_history_is_read(world, model, driver):
    host = driver(world, model)
    host.install()
    world.run("note", "add", "Walrus", "It has tusks.")
    creation = {"path": str(world.project / "parser.py"), "new_text": "LIMIT = 3"}
    with host.session() as session:
        session.say(
            CONSTRAINT,
            host.tool("mem_context"),
            host.shell("echo parse_header; exit 3"),
            Reply(tool="editor", arguments=creation),
        )
    assert "Call `mem_context` when a session starts" in model.requests[0]
    assert "Walrus" in model.requests[1]
    with host.session(world.repository("other")) as session:
        session.say("Another project.", host.tool("mem_context"))
    assert "moorline memory for other" in model.requests[-1]
    assert "Walrus" not in model.requests[-1]
    assert world.texts() == [CONSTRAINT]
    assert [event.status for event in world.events() if "parse_header" in event.text] == [None, 3]
    (listed,) = world.json("sessions")["sessions"]
    assert (listed["files"], listed["last_words"]["text"]) == (
        ["parser.py"],
        "The work is finished.",
    )
    assert "skipped" not in world.run("doctor").stdout
