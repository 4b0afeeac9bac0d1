"""What is answered before the SDK is loaded."""

import io
import json
import subprocess
import sys

import pytest

from moorline.ports.mcp import handshake

CLIENT = {"name": "any", "version": "1"}
STATELESS = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": CLIENT,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
}
ONLY_THE_SDK = "from moorline.ports.mcp import server; server.run([])"


def greeted(version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT}
    return [("initialize", hello), ("tools/list", {}), ("ping", {}), ("prompts/list", {})]


def lines_of(requests):
    return [
        json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters}) + "\n"
        for id, (method, parameters) in enumerate(requests)
    ]


@pytest.mark.parametrize(
    "requests",
    [
        greeted("2025-06-18"),
        greeted("2099-01-01"),
        [("server/discover", STATELESS), ("tools/list", STATELESS), ("prompts/list", STATELESS)],
    ],
)
def test_any_client_gets_the_sdks_own_answers_without_the_sdk(world, requests):
    lines, early = lines_of(requests), io.BytesIO()
    opening = handshake.Opening(io.BytesIO("".join(lines).encode()), early)
    assert opening.until_the_sdk_is_needed() == []

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ONLY_THE_SDK], env=world.env, **pipes) as sdk:
        for line, answer in zip(lines, early.getvalue().splitlines(), strict=True):
            print(line, end="", file=sdk.stdin, flush=True)
            assert json.loads(answer) == json.loads(sdk.stdout.readline())


def test_a_first_call_after_an_upgrade_asks_for_a_restart(monkeypatch):
    lines, early = lines_of([*greeted("2025-06-18"), ("tools/call", {"name": "x"})]), io.BytesIO()
    opening = handshake.Opening(io.BytesIO("".join(lines).encode()), early)
    monkeypatch.setattr(handshake, "_installed", lambda: 1)
    assert opening.until_the_sdk_is_needed() == []
    assert b"Restart the session" in early.getvalue()
