"""Two terminals of the real Codex, each with a MOORLINE_HOME of its own."""

import json
import os
import re
import signal
from contextlib import suppress

import pytest

from tests.live import drivers

pytestmark = [pytest.mark.live, pytest.mark.slow]
ADVICE = "Codex gives every terminal the MOORLINE_HOME of the first one"


def end_daemon(world):
    """The server and its updater outlive the terminal. Each has left its id in our Codex home."""
    for record in world.home.glob(".codex/app-server-daemon/*.pid"):
        with suppress(ProcessLookupError):
            os.kill(json.loads(record.read_text())["pid"], signal.SIGKILL)


def test_the_user_is_told_of_a_shared_home_and_the_remedy_parts_them(world, model):
    host = drivers.CodexCodeMode(world, model)
    host.cli("features", "enable", "daemon_auto_start")
    assert ADVICE in host.install()
    with (world.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[projects."{world.project}"]\ntrust_level = "trusted"\n')
    for name in ("work", "play"):
        world.run("note", "add", f"Kept for {name}", "Yes.", env={"MOORLINE_HOME": f"~/{name}"})

    def given_to(name, shown=""):
        world.env["MOORLINE_HOME"] = f"~/{name}"
        model.requests.clear()
        with host.terminal("Hello.") as terminal:
            terminal.wait_until(lambda: "Kept for" in "".join(model.requests))
            terminal.wait_for(shown)
        return set(re.findall(r"Kept for (\w+)", "".join(model.requests)))

    try:
        assert given_to("work") == {"work"}
        assert given_to("play", shown="gives every terminal MOORLINE_HOME=~/work") == {"work"}
        doctor = world.run("doctor").stdout
        assert ADVICE in doctor
        for command in re.findall(r"`codex ((?:features|app-server) [^`]+)`", doctor):
            host.cli(*command.split())
        assert ADVICE not in world.run("doctor").stdout
        assert [given_to("work"), given_to("play")] == [{"work"}, {"play"}]
    finally:
        end_daemon(world)
