"""Opening the conversation before the SDK is loaded, for a host that will not wait for it.

Codex 0.177.3 gives a server about a second before its first request, and importing the SDK takes
longer. A tool called in that request would be "unsupported". So for such a host the three opening
messages, which need only constants, are answered here, and then replayed to the SDK. Every other
client is served by the SDK throughout.
"""

import json
from typing import Any, BinaryIO

from moorline import __version__
from moorline.limits import LINE_BYTES
from moorline.operations import known_hosts
from moorline.ports.mcp.tools import INSTRUCTIONS, TOOLS

REPLAYED = "moorline-replayed"  # the id of a request whose reply the client has already had
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def open_early(stdin: BinaryIO, stdout: BinaryIO) -> list[bytes]:
    """Return the lines that the SDK must be given before the rest of stdin."""
    pending: list[bytes] = []
    while line := stdin.readline(LINE_BYTES):
        try:
            message = json.loads(line)
            method = message["method"]
            parameters = message.get("params") or {}
            greeted = bool(pending)
            if not greeted and not known_hosts.is_impatient(_client_name(parameters)):
                return [line]
            if method == "server/discover" and not greeted:
                _answer(stdout, message, error=_METHOD_NOT_FOUND)
            elif method == "initialize" and not greeted:
                if parameters["protocolVersion"] not in _VERSIONS:
                    return [line]
                _answer(stdout, message, result=_greeting(parameters["protocolVersion"]))
                pending.append(_encoded({**message, "id": REPLAYED}))
            elif method == "notifications/initialized":
                pending.append(line)
            elif method == "tools/list" and greeted:
                _answer(stdout, message, result={"tools": TOOLS.listing()})
                break
            else:
                return [*pending, line]
        except _MALFORMED:
            return [*pending, line]
    return pending


def _encoded(message: dict[str, Any]) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _answer(stdout: BinaryIO, request: dict[str, Any], **outcome: Any) -> None:
    stdout.write(_encoded({"jsonrpc": "2.0", "id": request["id"], **outcome}))
    stdout.flush()


def _client_name(parameters: dict[str, Any]) -> str:
    client = parameters.get("clientInfo")
    if not client:
        client = parameters["_meta"]["io.modelcontextprotocol/clientInfo"]
    return str(client["name"])


def _greeting(version: str) -> dict[str, Any]:
    capabilities = {"tools": {"listChanged": False}, "experimental": known_hosts.MCP_CAPABILITIES}
    return {
        "protocolVersion": version,
        "capabilities": capabilities,
        "serverInfo": {"name": "moorline", "version": __version__},
        "instructions": INSTRUCTIONS,
    }
