"""The whole job in the real Copilot CLI. Only the model behind it is scripted."""

import shlex

import pytest

from tests.live import drivers
from tests.live.copilot_driver import Copilot
from tests.live.test_hosts import CONSTRAINT, card_in
from tests.support.models import Reply, flattened
from tests.support.world import REPOSITORY

pytestmark = [pytest.mark.live, pytest.mark.slow, pytest.mark.parametrize("driver", [Copilot])]
HEADING = "moorline memory for shop"


def test_copilot_gets_the_handoff_the_brief_and_its_card(world, model, driver):
    host = driver(world, model)
    own_files = {
        world.write(".copilot/mcp-config.json", '{\n  "mcpServers": {}\n}\n'),
        world.write(".copilot/copilot-instructions.md", "Answer briefly.\n"),
    }
    before = {path: path.read_bytes() for path in own_files}
    host.install()
    with host.session() as session:
        session.say(
            "From now on, always run the linter before you commit.",
            host.shell("echo parse_header is broken; exit 3"),
            Reply("The parser is half done."),
        )
    assert "again after every compaction" in model.requests[0]
    assert "moorline-recover" in model.requests[0]

    first = len(model.requests)
    with host.session() as session:
        session.say(
            f"Fix the lexer. {CONSTRAINT}",
            host.shell("echo working", tokens=host.full),
            host.shell("sleep 1"),  # the summary is written in the background
            host.tool("mem_context"),
        )
    opening = model.requests[first]
    assert opening.count(HEADING) == 1
    assert 'the agent said: "The parser is half done."' in opening
    brief = opening.partition("earlier session")[2].partition("The last session here (copilot")[0]
    assert "always run the linter" in brief
    assert model.summaries
    assert CONSTRAINT in card_in(model.requests[-1])

    # A resumed session has lost the hook's text, and gets its card with no tool call.
    (second,) = (one for one in world.json("sessions")["sessions"] if "lexer" in one["title"])
    resume = world.run("show", second["id"]).stdout.rpartition("copilot --")[2]
    host.cli(*shlex.split(f"--{resume}"), "-p", "Carry on.")
    messages = model.bodies[-1]["messages"]
    assert CONSTRAINT in card_in(flattened([one for one in messages if one["role"] == "user"]))

    events = world.events()
    assert [event.status for event in events if event.text == "parse_header is broken"] == [3]
    assert not any(HEADING in event.text for event in events)
    findings = [one for one in world.json("doctor")["findings"] if one["subject"] == host.name]
    assert [finding["status"] for finding in findings] == ["ok"], findings
    assert "skipped" not in world.run("doctor").stdout
    world.run("uninstall")
    assert {path: path.read_bytes() for path in own_files} == before
    assert not list(world.home.glob(".copilot/*/moorline*"))


def test_the_claude_code_plugin_serves_copilot_once_and_work_crosses_over(world, model, driver):
    copilot, claude = driver(world, model), drivers.ClaudeCode(world, model)
    claude.install()
    with claude.session() as session:
        session.say("Rotate the signing job.", claude.shell("echo rotated-zanzibar"))

    copilot.cli("plugin", "marketplace", "add", REPOSITORY)
    copilot.cli("plugin", "install", "moorline@moorline")
    first = len(model.requests)
    with copilot.session() as session:
        search = copilot.tool("mem_search", query="zanzibar")
        session.say("Look it up.", search, copilot.shell("echo painted-timbuktu"))
    assert model.requests[first].count(HEADING) == 1
    assert "The last session here (claude-code" in model.requests[first]
    assert "rotated-zanzibar" in model.requests[-1].rpartition("Look it up.")[2]

    copilot.install()
    with copilot.session() as session:
        session.say("Now both are installed.")
    assert model.requests[-1].count(HEADING) == 1
    tools = [tool["function"]["name"] for tool in model.bodies[-1]["tools"]]
    assert [name for name in tools if name.endswith("mem_context")] == ["moorline-mem_context"]

    with claude.session() as session:
        session.say("Find it.", claude.tool("mem_search", query="timbuktu"))
    found = model.requests[-1].rpartition("Find it.")[2]
    assert "(copilot, " in found
    assert "echo painted-timbuktu" in found
