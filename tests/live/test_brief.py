"""What two sessions taught reaches the third, in the real hosts' terminal interfaces."""

import re
from functools import partial
from itertools import filterfalse

import pytest

from tests.live import drivers
from tests.support.models import Reply

pytestmark = pytest.mark.live
ERROR = "ModuleNotFoundError: No module named 'shop'"
MOST_REQUESTS = 20  # in one session
SESSIONS = {
    "Add an export button": "No, use pnpm here, never npm.",
    "Speed up the importer": "No, we use pnpm, never npm.",
}


def asks_for_a_title(request):
    """A terminal interface sends this beside the session's first request."""
    return bool(re.search(r"(?i)generate a [^.]{0,60}title", request))


def answer(script, correction, request):
    """The hosts make requests of their own between turns, so the last reply goes by content."""
    if correction in request:
        return Reply("Understood.")
    if asks_for_a_title(request) or not script:
        return Reply("Done.")
    return script.pop(0)


@pytest.mark.parametrize("driver", [drivers.ClaudeCode, drivers.CodexCodeMode])
def test_a_correction_and_a_failure_of_two_sessions_open_the_third(world, model, driver):
    host = driver(world, model)
    host.install()
    options = ["--permission-mode", "default", "--allowedTools", "Bash"]
    if driver is drivers.CodexCodeMode:
        options = []
        with (world.home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{world.project}"]\ntrust_level = "trusted"\n')
    world.write(world.root / "bin/pytest", f'#!/bin/sh\necho "{ERROR}"\nexit 1\n').chmod(0o755)

    for task, correction in SESSIONS.items():
        script = [host.shell("pytest"), Reply("I will try npm.")]
        model.script[:] = [partial(answer, script, correction)] * MOST_REQUESTS
        with host.terminal(task, *options) as terminal:
            terminal.wait_for("I will try npm.")
            terminal.press(correction)
            terminal.wait_for(correction[-8:])
            terminal.choose_first()  # Codex takes an Enter that comes sooner as part of a paste
            terminal.wait_for("Understood.")
            terminal.wait_until(lambda said=correction: said in world.texts())

    model.requests.clear()
    with host.terminal("Rename the settings page", *options) as terminal:
        terminal.wait_for("gave the agent 2 lines from 2 sessions")
        terminal.wait_for("To see: moorline brief")
        terminal.wait_until(lambda: not all(map(asks_for_a_title, model.requests)))
    first = next(filterfalse(asks_for_a_title, model.requests))
    assert "Rename the settings page" in first
    (rule,) = [line for line in first.splitlines() if "The user, in 2 sessions" in line]
    (failure,) = [line for line in first.splitlines() if "Failed in 2 sessions" in line]
    assert "never npm" in rule
    assert '"pytest"' in failure and ERROR in failure
