"""The hosts' own Windows builds. tests/wine runs these, with only loopback for a network."""

import os

import pytest

from tests.live import drivers
from tests.support.models import Model

pytestmark = pytest.mark.skipif(
    "MOORLINE_TEST_UNDER_WINE" not in os.environ, reason="it is not run by tests/wine"
)
CONSTRAINT = "Never run migrations against staging."


def test_codex_installs_the_plugin_and_finds_its_server(world):
    """No session starts under Wine 8: Codex fails to lock a file of its own."""
    with Model() as model:
        host = drivers.Codex(world, model)
        world.run("install", "codex")
        assert "moorline.exe" in host.cli("mcp", "list")


def test_cline_gets_the_rules_and_its_projects_notes(world):
    with Model() as model:
        host = drivers.Cline(world, model)
        host.install()
        world.run("note", "add", "Walrus", "It has tusks.")
        with host.session() as session:
            session.say(CONSTRAINT, host.tool("mem_context"))
    assert "Call `mem_context` when a session starts" in model.requests[0]
    assert "Walrus" in model.requests[1]
    assert world.texts() == [CONSTRAINT]
