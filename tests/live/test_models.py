"""The user's own agent as the model of a dream."""

import json
import re

import pytest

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
