"""What only some versions of MCP have: batches, and roots that come with a repeated call."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.server import serving


def request(id, method, **parameters):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": parameters}


def notification(name, **parameters):
    return {"jsonrpc": "2.0", "method": f"notifications/{name}", "params": parameters}


@contextmanager
def greeted(world, version, cwd=None):
    """Yields a function that sends lines and reads one. The SDK's client cannot send a batch."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [world.program, "mcp"]
    with subprocess.Popen(command, cwd=cwd or world.project, env=world.env, **pipes) as server:

        def exchange(*messages):
            for message in messages:
                print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        client = {"clientInfo": {"name": "any", "version": "1"}, "capabilities": {"roots": {}}}
        exchange(request(0, "initialize", protocolVersion=version, **client))
        yield exchange


def codes(replies):
    return [(reply["id"], reply.get("error", {}).get("code")) for reply in replies]


def test_a_batch_gets_one_array_with_a_reply_to_each_request(world):
    world.run("note", "add", "Café note", "x")
    with greeted(world, "2025-03-26") as exchange:
        context = request("c", "tools/call", name="mem_context")
        unknown = request(2, "tools/call", name="mem_guess")
        replies = exchange([notification("initialized"), context, request(1, "ping"), unknown])
        assert sorted(codes(replies), key=str) == [("c", None), (1, None), (2, -32602)]
        assert "Café note" in str(replies)

        only_notifications = [notification("roots/list_changed")]
        assert exchange(only_notifications, request(3, "ping"))["id"] == 3

        bad = [7, [], {"id": 4}, request(None, "ping"), request(5, "initialize")]
        assert codes(exchange(bad)) == [(None, -32600)] * 5
        assert codes(exchange([*bad, request(6, "ping")])) == [(None, -32600)] * 5 + [(6, None)]
        assert exchange([])["error"]["code"] == -32600


def test_a_batch_waits_for_the_roots_and_not_for_a_cancelled_request(world):
    world.run("note", "add", "Shop note", "x")
    with greeted(world, "2025-03-26", cwd=world.home) as exchange:
        batch = [request(1, "tools/call", name="mem_context"), request(2, "ping")]
        asked = exchange(notification("initialized"), batch)
        roots = {"roots": [{"uri": world.project.as_uri()}]}
        replies = exchange([{"jsonrpc": "2.0", "id": asked["id"], "result": roots}])
        assert sorted(codes(replies)) == [(1, None), (2, None)]
        assert "Shop note" in str(replies)

        batch = [request(3, "tools/call", name="mem_context"), request(4, "ping")]
        assert exchange(batch)["method"] == "roots/list"
        reply = exchange(notification("cancelled", requestId=3))
        if isinstance(reply, dict):  # the server may first withdraw its own question
            reply = exchange()
        assert codes(reply) == [(4, None)]


def test_a_batch_in_a_later_version_gets_an_error_and_the_next_request_is_served(world):
    with greeted(world, "2025-06-18") as exchange:
        refusal = exchange(notification("initialized"), [request(1, "ping")])
        assert codes([refusal, exchange(request(2, "ping"))]) == [(None, -32600), (2, None)]


@pytest.mark.parametrize("mode", ["auto", "2026-07-28"])
def test_a_stateless_client_is_asked_for_its_roots_at_each_call(world, mode):
    roots = [world.repository("my café")]
    with serving(world, "other", mode=mode, cwd=world.home, roots=roots) as tools:
        tools("mem_save", title="Menu note", content="x")
        roots.append(world.project)
        assert "names no one project" in tools.error("mem_context")
        del roots[0]
        assert "Menu note" not in tools("mem_context")
    with world.open(world.home / "my café") as memory:
        assert [note.title for note in memory.notes.list()] == ["Menu note"]


def test_roots_do_not_move_a_server_that_was_started_in_a_project(world):
    world.run("note", "add", "Shop note", "x")
    with serving(world, "other", roots=[world.repository("other")]) as tools:
        assert "Shop note" in tools("mem_context")
