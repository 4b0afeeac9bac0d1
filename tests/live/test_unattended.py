"""What the real hosts say of a run that no person attends."""

import pytest

from tests.live import drivers
from tests.support.models import Reply

pytestmark = pytest.mark.live


@pytest.mark.parametrize(("driver", "flag"), [(drivers.ClaudeCode, "-p"), (drivers.Codex, "exec")])
def test_a_scripted_run_neither_gets_a_handoff_nor_gives_one(world, model, driver, flag):
    host = driver(world, model)
    host.install()
    with host.session() as session:
        session.say("Rotate the signing job.", Reply("Rotation is half done."))
    first = len(model.requests)
    host.cli(flag, "Classify the zanzibar ticket.")
    assert "moorline memory for" in model.requests[first]
    assert "Rotation is half done." not in model.requests[first]
    first = len(model.requests)
    with host.session() as session:
        session.say("Where are we?")
    assert "Rotation is half done." in model.requests[first]
    assert "zanzibar" not in model.requests[first]
    assert world.run("sessions").stdout.count(", scripted") == 1
