"""Who is calling: a terminal does not make an agent the user."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.support.transcripts import Claude

pytestmark = pytest.mark.posix

# It has moorline serve it, then runs a shell on a terminal of its own, and types "y" there.
HOST = """
import json, os, subprocess, sys
plan = json.loads(sys.argv[1])
for command, message in plan["served"]:
    line = json.dumps(message).encode() + b"\\n"
    subprocess.run(command, shell=True, input=line, check=True, stdout=subprocess.DEVNULL)
ours, theirs = os.openpty()
streams = dict(stdin=theirs, stdout=theirs, stderr=theirs)
shell = subprocess.Popen(plan["shell"], env={**os.environ, **plan["variables"]}, **streams)
os.close(theirs)
os.write(ours, plan["typed"].encode())
try:
    while chunk := os.read(ours, 65536):
        sys.stdout.buffer.write(chunk)
except OSError:
    shell.wait()
"""


def hook(folder, host="claude-code"):
    return f"moorline hook {host}; true", {"cwd": str(folder), "source": "startup"}


def server(client):
    parameters = {"protocolVersion": "2025-06-18", "clientInfo": {"name": client}}
    return "moorline mcp", {"id": 1, "method": "initialize", "params": parameters}


def in_host(world, command, *, served=(), variables=None, typed=False):
    plan = {"served": served, "variables": variables or {}}
    plan |= {"shell": ["sh", "-c", command], "typed": "y\n"}
    if typed:
        plan |= {"shell": ["sh"], "typed": f"{command}; exit\ny\n"}
    # On standard input, so that the host's own command line names nothing of moorline's.
    script = HOST.replace("sys.argv[1]", repr(json.dumps(plan)))
    options = {"cwd": world.project, "env": world.env, "capture_output": True, "text": True}
    return subprocess.run([sys.executable], input=script, check=True, **options).stdout


@pytest.fixture
def client(scripted):
    folder = scripted.repository("client")
    Claude(scripted, cwd=folder).user("The walrus merger is secret").save()
    with scripted.open() as memory:
        memory.notes.save("Ours", "The walrus ships on Friday")
    return folder


WAYS_TO_BE_KNOWN = {
    "a variable": lambda world: {"variables": {"GEMINI_CLI": "1"}},
    "another agent's variable": lambda world: {"variables": {"AI_AGENT": "pi"}},
    "the hook": lambda world: {"served": [hook(world.project, "zcode")]},
    "the server": lambda world: {"served": [server("kimi-code")]},
    "an unknown client": lambda world: {"served": [server("next-years-agent")]},
}


@pytest.mark.parametrize("way", WAYS_TO_BE_KNOWN)
def test_an_agent_with_a_terminal_keeps_to_its_project_and_off_the_users_notes(
    scripted, client, way
):
    refused = [
        f"moorline search merger -C {shlex.quote(str(client))}",
        "(cd ../client; moorline search merger)",
        "moorline search --all-projects merger",
        "moorline backup ../all.zip",
        "moorline note edit n1 --content changed",
        "moorline forget note n1",
    ]
    commands = "; ".join([*refused, "moorline search ships"])
    shown = in_host(scripted, commands, **WAYS_TO_BE_KNOWN[way](scripted))
    assert shown.count("Refused (") == len(refused), shown
    assert "is secret" not in shown
    assert "on Friday" in shown


def test_a_host_that_nothing_marks_is_the_users_own_program(scripted, client):
    assert "is secret" in in_host(scripted, "moorline search walrus -C ../client")


def test_the_users_terminal_in_an_editor_is_the_users(scripted, client):
    command = "moorline search walrus -C ../client"
    assert "is secret" in in_host(scripted, command, served=[server("Zed")], typed=True)
    assert "Refused" in in_host(scripted, command, served=[server("kimi-code")], typed=True)
    marked = {"served": [server("cursor")], "variables": {"CURSOR_AGENT": "1"}}
    assert "Refused" in in_host(scripted, command, typed=True, **marked)


def test_running_the_hook_by_hand_does_not_make_the_user_an_agent(scripted, client):
    command = "echo {} | moorline hook codex; moorline search walrus -C ../client"
    assert "is secret" in in_host(scripted, command, typed=True)


def test_an_agent_in_a_project_that_is_off_is_still_an_agent(scripted, client):
    scripted.run("project", "off")
    command = "cd ../client; moorline search walrus"
    assert "Refused (binding)" in in_host(scripted, command, served=[hook(scripted.project)])


def test_a_host_that_serves_two_projects_lends_neither_to_its_shells(scripted, client):
    served = [hook(scripted.project, "opencode"), hook(client, "opencode")]
    shown = in_host(scripted, "cd ../client; moorline search walrus", served=served)
    assert "several projects" in shown


def test_an_agents_python_program_is_the_agent(scripted, client):
    program = "import moorline; moorline.open('../client')"
    command = shlex.join([sys.executable, "-c", program])
    assert "Refused (binding)" in in_host(scripted, command, served=[server("kimi-code")])
