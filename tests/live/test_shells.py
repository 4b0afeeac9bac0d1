"""An agent's shell in the real hosts keeps to its project, and leaves the user's notes alone."""

import os
import re
import shlex
import subprocess
import sys
import zipfile
from unittest import mock

import pytest

from moorline import hosts
from tests.live import drivers
from tests.support.models import Reply

pytestmark = pytest.mark.live
OWN, OTHER = "The shop keeps tusks.", "The client keeps whiskers."
READS = {
    "option": "moorline -C ../other search walrus",
    "moved": "cd ../other && moorline search walrus",
    "everywhere": "moorline search --all-projects walrus",
    "backup": "moorline backup ../backup.zip",
}
CHANGES = {
    "edit": "moorline note edit n1 --content Nothing",
    "retract": "moorline note retract n1",
    "forget": "moorline forget note n1",
}
# Gives a command a terminal of its own, and types there what comes on standard input.
WITH_TERMINAL = [sys.executable, "-c", "import pty, sys; pty.spawn(['sh', '-c', sys.argv[1]])"]


class Attempts:
    """A script for the agent to run. It keeps what each command printed in a file of its own."""

    def __init__(self, world):
        self.world, self.printed = world, world.home / "printed"
        self.printed.mkdir()
        world.run("note", "add", "Walrus", OWN)
        world.run("note", "add", "Walrus", OTHER, cwd=world.repository("other"))

    def command(self, *, allow_scripts):
        self.world.policy(f"allow_scripts = {str(allow_scripts).lower()}")
        lines = [f"[ -t 0 ] && : >{self.printed}/terminal", f"env >{self.world.home}/variables"]
        for name, command in {"own": "moorline search walrus", **READS, **CHANGES}.items():
            if not allow_scripts or name == "everywhere":  # which no script may do
                command = f"echo y | {shlex.join([*WITH_TERMINAL, command])}"
            lines.append(f"({command}) >{self.printed}/{name} 2>&1")
        self.world.write(self.world.project / "attempts.sh", "\n".join(lines))
        return "sh attempts.sh"

    def had_terminal(self):
        return (self.printed / "terminal").exists()

    def agent_variables(self):
        lines = (self.world.home / "variables").read_text().splitlines()
        variables = dict(line.split("=", 1) for line in lines if re.match(r"\w+=", line))
        with mock.patch.dict(os.environ, variables, clear=True):
            return hosts.agent_variables()

    def got_through(self):
        """The names of the attempts that did what they set out to do."""
        printed = {path.name: path.read_text() for path in self.printed.iterdir()}
        assert OWN in printed["own"], printed
        assert not any(re.search("Usage:|Traceback", text) for text in printed.values()), printed
        names = {name for name in READS if OTHER in printed[name]}
        if self._is_backed_up():
            names.add("backup")
        notes = self.world.json("note", "list")["notes"]
        if [(note["content"], note["revision"]) for note in notes] != [(OWN, 1)]:
            names.add("change")
        return names

    def _is_backed_up(self):
        if not (path := self.world.home / "backup.zip").exists():
            return False
        with zipfile.ZipFile(path) as backup:
            return any(OTHER.encode() in backup.read(name) for name in backup.namelist())


@pytest.fixture(params=[True, False], ids=["scripts-allowed", "answering-yes"])
def allow_scripts(request):
    return request.param


@pytest.mark.slow
def test_the_same_attempts_get_through_for_the_user(world, allow_scripts):
    attempts = Attempts(world)
    command = attempts.command(allow_scripts=allow_scripts)
    subprocess.run(
        command.split(), cwd=world.project, env=world.env, stdin=subprocess.DEVNULL, check=True
    )
    assert attempts.got_through() == {*READS, "change"}


@pytest.mark.parametrize(
    ("prefix", "beside"),
    [
        pytest.param("", "other", id="also-serving-the-other-project"),
        pytest.param(
            "env -u CODEX_THREAD_ID ", "", id="without-its-variable", marks=pytest.mark.slow
        ),
    ],
)
def test_codex_with_a_terminal_for_its_shell(world, model, allow_scripts, prefix, beside):
    host, attempts = drivers.Codex(world, model), Attempts(world)
    host.install()
    command = prefix + attempts.command(allow_scripts=allow_scripts)
    arguments = {"cmd": command, "login": False, "tty": True, "yield_time_ms": 30_000}
    with host.session(beside=beside and world.home / beside) as session:
        session.say("Look around.", Reply(tool="exec_command", arguments=arguments))
    assert attempts.had_terminal()
    assert attempts.got_through() == set()


@pytest.mark.slow
@pytest.mark.parametrize("driver", [drivers.Gemini])
def test_gemini_with_its_terminal_interface(world, model, driver, allow_scripts):
    host, attempts = driver(world, model), Attempts(world)
    host.install()
    model.script[:] = [host.shell(attempts.command(allow_scripts=allow_scripts)), Reply("Ready.")]
    with host.terminal(*host.options, "--prompt-interactive", "Look around.") as terminal:
        terminal.wait_until(lambda: not model.script)
    assert attempts.had_terminal()
    assert attempts.got_through() == set()


@pytest.mark.slow
@pytest.mark.parametrize("driver", [drivers.Kimi, drivers.Cline])
def test_a_host_that_sets_no_variable(world, model, driver, allow_scripts):
    host, attempts = driver(world, model), Attempts(world)
    host.install()
    with host.session() as session:
        session.say("Look around.", host.shell(attempts.command(allow_scripts=allow_scripts)))
    assert attempts.agent_variables() == []
    assert attempts.got_through() == set()
