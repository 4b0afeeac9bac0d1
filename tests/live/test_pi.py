"""The whole job in the real pi. Only the model behind it is scripted."""

import json
import re
import shlex

import pytest

from tests.live import drivers
from tests.live.pi_driver import Pi
from tests.live.test_hosts import CONSTRAINT, card_in
from tests.support import pi
from tests.support.models import Reply

pytestmark = [pytest.mark.live, pytest.mark.slow, pytest.mark.parametrize("driver", [Pi])]
OPENING = "moorline memory for shop"
LONG_OUTPUT = "for i in {1..200}; do echo line $i; done"

# `/tree` has no RPC command, so this gives the test a way to do what it does.
BACK = """export default (pi) => pi.registerCommand("back", {
  handler: (id, context) => context.navigateTree(id, { summarize: false }) })"""


def test_a_session_starts_once_with_the_handoff_and_the_brief(world, model, driver):
    host = driver(world, model)
    before = host.config.read_bytes()
    host.install()
    # The brief wants a correction twice. The first is from the time of format 1.
    old = pi.Pi(world, version=1).user("Add an export button").agent("I will try npm.")
    old.user("No, use pnpm here, never npm.").agent("Understood.").save()
    with host.session() as session:
        session.say("Speed up the importer", host.shell("exit 3"), Reply("I will try npm."))
        session.say("No, we use pnpm, never npm.", Reply("The importer is half done."))
    assert "moorline-recover" in model.requests[0]
    assert [event.status for event in world.events() if event.kind == "result"] == [3]

    model.requests.clear()
    with host.session() as session:
        session.say("Rename the settings page")
        id = session.command("get_state")["sessionId"]
        session.command("new_session")
        session.say("Paint the shed green.", host.tool("mem_context"))
    assert "The last session here" not in model.requests[1]
    # The server knows which of the live sessions is calling.
    assert re.search(r'not been compacted.*\n.*"Paint the shed green."', model.requests[2])
    assert "The last session here (pi" in model.requests[0]
    assert "The importer is half done." in model.requests[0]
    (rule,) = [line for line in model.requests[0].splitlines() if "The user, in 2 sessions" in line]
    assert "never npm" in rule

    resume = f"pi --session {id}"
    assert resume in world.run("show", id).stdout
    host.cli(*shlex.split(resume)[1:], *host.options, "-p", "And its title")
    assert "Rename the settings page" in model.requests[-1]
    assert model.requests[-1].count(OPENING) == 1

    (finding,) = [one for one in world.json("doctor")["findings"] if one["subject"] == "pi"]
    assert finding["status"] == "ok"
    assert "last delivered" in finding["detail"]
    assert "skipped" not in world.run("doctor").stdout
    assert not any(OPENING in event.text for event in world.events())
    world.run("uninstall")
    assert host.config.read_bytes() == before
    assert not [path for path in (world.home / ".pi").rglob("*moorline*") if path.is_file()]


def test_the_card_is_in_the_very_next_request_after_each_kind_of_compaction(world, model, driver):
    host = driver(world, model)
    host.install()

    def assert_next_request_has_card(number):
        card = card_in(model.requests[model.summaries[-1]])
        assert f"after compaction {number}" in card
        assert CONSTRAINT in card

    with host.session() as session:
        session.say(f"Fix the parser. {CONSTRAINT}", host.shell(LONG_OUTPUT))
        session.say("Now the tests.", host.shell(LONG_OUTPUT, tokens=host.full))
        assert_next_request_has_card(1)  # in mid-turn

        asked = len(model.requests)
        session.say("Now the docs.", host.shell(LONG_OUTPUT), Reply("Written.", tokens=host.full))
        assert len(model.requests) == asked + 2 == model.summaries[-1]  # the card starts no turn
        session.say("Now the types.", host.shell(LONG_OUTPUT))
        assert_next_request_has_card(2)

        session.command("compact")
        session.say("Carry on.")
        assert_next_request_has_card(3)
    with host.session("--continue") as session:
        session.say("A new process.", host.tool("mem_context"))
    assert model.requests[-2].count("after compaction 3") == 1
    assert model.requests[-1].count("after compaction 3") == 2


def test_a_migrated_file_a_branch_and_a_fork_are_read_as_pi_has_them(world, model, driver):
    host = driver(world, model)
    host.install()
    world.write(".pi/agent/extensions/back.js", BACK)
    old = pi.Pi(world, version=1).user("Add a cache.").save()
    (first,) = world.events()
    with host.session("--session", old.id) as session:
        session.say("Use Redis.")
        redis = session.command("get_fork_messages")["messages"][-1]["entryId"]
        session.command("prompt", message=f"/back {redis}")
        session.say("Use a dict.")
        assert "Use Redis." not in model.requests[-1]
        assert json.loads(old.path.read_text().splitlines()[0])["version"] == 3
        assert world.texts() == ["Add a cache.", "Use a dict."]
        session.command("clone")
        session.say("Add expiry.")
    assert model.requests[-1].count(OPENING) == 1
    assert [hit["pointer"] for hit in world.hits("cache")] == [f"h{first.id}"]
    assert len(world.json("sessions")["sessions"]) == 2


def test_work_in_pi_is_found_from_claude_code_and_the_reverse(world, model, driver):
    host, claude = driver(world, model), drivers.ClaudeCode(world, model)
    world.run("install", "--allow-tools")
    model.script[:] = [host.shell("echo rotated-zanzibar")]
    host.cli(*host.options, "-p", "Rotate the signing job.")
    assert "scripted" in world.run("sessions").stdout
    with claude.session() as session:
        search = claude.tool("mem_search", query="zanzibar")
        session.say("Look it up.", search, claude.shell("echo moved-timbuktu"))
    assert "(pi, " in model.requests[-1]
    assert "echo rotated-zanzibar" in model.requests[-1]
    with host.session() as session:
        session.say("Look it up.", host.tool("mem_search", query="timbuktu"))
    assert "echo moved-timbuktu" not in model.requests[-2]
    assert "echo moved-timbuktu" in model.requests[-1]
