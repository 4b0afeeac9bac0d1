"""What other projects cost, and what the server costs before its first call.

uv run python -m scripts.benchmark_projects [projects] [crowded_hosts] [notes]
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from scripts.benchmark import FLOOR, HOOK, compare, seconds, timed
from tests.support.copilot import Copilot
from tests.support.cursor import CursorChat
from tests.support.pi import Pi
from tests.support.transcripts import Claude, Codex, Gemini, Kimi
from tests.support.world import World

# Half of the transcripts are Codex's, whose folders mix every project, and a tenth are these.
OTHER_HOSTS = (Gemini, Kimi)
OWN_SESSIONS = 16
PER_DAY = 25
CROWDED_HOSTS = (Copilot, Pi, CursorChat)
SETTLING_SECONDS = 3  # a host's folder is listed at each request while it has only just changed


def populated(scratch, projects, transcripts):
    world = World(scratch)
    folders = [world.repository(f"project{number}") for number in range(projects - 1)]
    for number in range(transcripts):
        folder = world.project if number < OWN_SESSIONS else folders[number // 2 % len(folders)]
        host = OTHER_HOSTS[number // 20 % 2] if number % 20 == 19 else (Codex, Claude)[number % 2]
        session = host(world, id=str(uuid.uuid4()), cwd=folder).user(f"Request {number}")
        session.agent("Done.").save()
        if host is Codex:
            day = time.strftime(
                "%Y/%m/%d", time.gmtime(time.time() - number // 2 // PER_DAY * 86400)
            )
            target = world.home / ".codex/sessions" / day
            target.mkdir(parents=True, exist_ok=True)
            os.rename(session.path, target / session.path.name)
    return world


@contextmanager
def server(world):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        ["moorline", "mcp"], cwd=world.project, env=world.env, **pipes
    ) as process:

        def ask(method, **parameters):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
            print(json.dumps(request), file=process.stdin, flush=True)
            result = json.loads(process.stdout.readline())["result"]
            assert not result.get("isError"), result
            return result

        client = {"name": "any", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print('{"jsonrpc":"2.0","method":"notifications/initialized"}', file=process.stdin)
        ask("tools/list")
        yield process, ask


def until_the_tool_list(world, peaks):
    started = time.perf_counter()
    with server(world) as (process, _):
        elapsed = time.perf_counter() - started
        status = Path(f"/proc/{process.pid}/status").read_text()
        peaks.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024)
    return elapsed


def projects(scratch):
    small, large = populated(scratch / "small", 30, 500), populated(scratch / "large", 300, 5_000)
    peaks = []
    compare(
        "tool list / floor", lambda: until_the_tool_list(small, peaks), lambda: timed(small, FLOOR)
    )
    print(f"  memory before the first call: {max(peaks):.0f} MiB")

    def both(label, measure, rounds=31):
        compare(f"{label}, large / small", lambda: measure(large), lambda: measure(small), rounds)

    both(
        "sync --all",
        lambda world: timed(world, ["moorline", "sync", "--all"], expect="Archived"),
        1,
    )
    both("startup hook", lambda world: timed(world, HOOK, {"source": "startup"}, "Request"))
    with server(large) as (_, ask_large), server(small) as (_, ask_small):
        asks = {large: ask_large, small: ask_small}
        call = {"name": "mem_search", "arguments": {"query": "request"}}
        both("MCP call", lambda world: seconds(lambda: asks[world]("tools/call", **call)))


def crowded(scratch, projects, sessions):
    """Each of the hosts holds so many sessions of other projects, and a few of this one."""
    world = World(scratch)
    folders = [world.repository(f"project{number}") for number in range(projects)]
    others = [folders[number % projects] for number in range(sessions)]
    for host in CROWDED_HOSTS:
        for number, folder in enumerate([world.project] * OWN_SESSIONS + others):
            host(world, cwd=folder).user(f"Request {number}").agent("Done.").save()
    timed(world, ["moorline", "sync"], expect=f"Archived {2 * OWN_SESSIONS * len(CROWDED_HOSTS)}")
    return world


def start_of(host, world):
    """The session is new, as at a real start, so the host's folder has only just changed."""
    session = host(world).save()
    payload = {"source": "startup", "cwd": session.cwd, "session_id": session.id}
    if host is CursorChat:
        payload = {"conversation_id": session.id, "workspace_roots": [session.cwd]}
    elif host is Pi:
        payload["transcript_path"] = str(session.path)
    return timed(world, ["moorline", "hook", host.host], payload, "Request")


def crowded_hosts(scratch):
    small, large = crowded(scratch / "few", 30, 500), crowded(scratch / "many", 300, 5_000)

    def both(label, measure):
        compare(f"{label}, 5,000 / 500", partial(measure, large), partial(measure, small))

    time.sleep(SETTLING_SECONDS)
    both("Claude Code's hook", lambda world: timed(world, HOOK, {"source": "startup"}, "Request"))
    with server(large) as (_, ask_large), server(small) as (_, ask_small):
        asks = {large: ask_large, small: ask_small}
        call = {"name": "mem_search", "arguments": {"query": "request"}}
        both("MCP call", lambda world: seconds(lambda: asks[world]("tools/call", **call)))
    for host in CROWDED_HOSTS:
        both(f"hook of {host.host}", partial(start_of, host))


def notes(scratch):
    worlds = []
    for count in (5_000, 500):
        worlds.append(World(scratch / f"notes{count}"))
        with worlds[-1].open() as memory, memory._access.notes.transaction():
            for number in range(count):
                words = " ".join(
                    f"w{uuid.uuid4().int % 3_000:o}x".translate(LETTERS) for _ in range(8)
                )
                memory.notes.save(
                    f"Rule {number}", f"The service must use {words}", type="constraint"
                )
    compare(
        "dream, 5,000 notes / 500",
        lambda: timed(worlds[0], ["moorline", "dream"]),
        lambda: timed(worlds[1], ["moorline", "dream"]),
        3,
    )
    names = worlds[0].write(
        "names.md", " ".join(f"unknown_name{n}" for n in range(11_000))[:200_000]
    )
    print(
        f"check of 200,000 characters: {timed(worlds[0], ['moorline', 'check', str(names)]):.1f} s"
    )


LETTERS = str.maketrans("01234567", "abcdefgh")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        parts = {part.__name__: part for part in (projects, crowded_hosts, notes)}
        for name in sys.argv[1:] or parts:
            parts[name](Path(folder))
