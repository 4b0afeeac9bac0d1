"""Memory that the user turns off in a real host, for one run or in its settings."""

import re

import pytest

from tests.live import drivers

pytestmark = pytest.mark.live


@pytest.mark.parametrize("driver", [drivers.ClaudeCode, drivers.Codex, drivers.OpenCode])
def test_a_run_with_memory_off_is_given_nothing_and_leaves_nothing(world, model, driver):
    host = driver(world, model)
    host.install()
    world.run("note", "add", "Ship on Friday")
    world.env["MOORLINE_OFF"] = "1"
    with host.session() as session:
        session.say("The quokka is secret.", host.tool("mem_context"))
    del world.env["MOORLINE_OFF"]
    assert "off for this run" in model.requests[-1]
    assert "Friday" not in "".join(model.requests)
    world.run("sync", "--all")
    assert world.files_holding("quokka") == []


def test_doctors_remedy_enables_a_plugin_that_claude_code_disabled(world, model):
    host = drivers.ClaudeCode(world, model)
    host.install()
    host.cli("plugin", "disable", "moorline@moorline")
    assert "wired, but disabled" in host.install()
    (remedy,) = re.findall(r"disabled: run `claude (.*?)`", world.run("doctor").stdout)
    host.cli(*remedy.split())
    assert "wired and in step" in world.run("doctor").stdout
