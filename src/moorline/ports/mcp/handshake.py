"""Opening the conversation before the SDK is loaded, for a host that will not wait for it.

Codex 0.177.3 gives a server about a second before its first request, and importing the SDK takes longer. A tool
called in that request would be "unsupported". So for such a host the three opening messages, which need only
constants, are answered here, and then replayed to the SDK. Every other client is served by the SDK throughout.
"""

import json
from typing import Any, BinaryIO

from moorline import __version__, hosts
from moorline.limits import LINE_BYTES
from moorline.ports.mcp.schemas import EXPERIMENTAL, INSTRUCTIONS, TOOLS

REPLAYED = "moorline-replayed"  # the id of a request whose reply the client has already had
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


def open_early(stdin: BinaryIO, stdout: BinaryIO) -> list[bytes]:
    """Return the lines that the SDK must be given before the rest of stdin."""
    pending: list[bytes] = []

    def answer(request: dict[str, Any], **outcome: Any) -> None:
        stdout.write(
            json.dumps(
                {"jsonrpc": "2.0", "id": request["id"], **outcome}, separators=(",", ":")
            ).encode()
            + b"\n"
        )
        stdout.flush()

    while line := stdin.readline(LINE_BYTES):
        try:
            message = json.loads(line)
            method, parameters = message["method"], message.get("params") or {}
            if not pending and not _is_impatient(parameters):
                return [line]
            if method == "server/discover" and not pending:
                answer(message, error={"code": -32601, "message": "Method not found"})
            elif (
                method == "initialize"
                and not pending
                and parameters["protocolVersion"] in _VERSIONS
            ):
                answer(message, result=_greeting(parameters["protocolVersion"]))
                pending.append(json.dumps({**message, "id": REPLAYED}).encode() + b"\n")
            elif method == "notifications/initialized":
                pending.append(line)
            elif method == "tools/list" and pending:
                answer(message, result={"tools": TOOLS})
                break
            else:
                return [*pending, line]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return [*pending, line]
    return pending


def _is_impatient(parameters: dict[str, Any]) -> bool:
    client = (
        parameters.get("clientInfo") or parameters["_meta"]["io.modelcontextprotocol/clientInfo"]
    )
    host = hosts.by_client(client["name"])
    return host is not None and host.impatient


def _greeting(version: str) -> dict[str, Any]:
    return {
        "protocolVersion": version,
        "capabilities": {"tools": {"listChanged": False}, "experimental": EXPERIMENTAL},
        "serverInfo": {"name": "moorline", "version": __version__},
        "instructions": INSTRUCTIONS,
    }
