"""This module answers all that a client asks before its first tool call, without the SDK.

The SDK takes over a second to import, and 50 MB. Codex 0.177.3 waits about a second for a server,
and most sessions never call a tool. What is answered here needs only constants, and a test holds
it equal to the SDK's own answers. At the first other message, the SDK takes over.
"""

import json
import os
from typing import Any, BinaryIO

import moorline
from moorline.limits import LINE_BYTES
from moorline.operations import known_hosts
from moorline.ports.mcp.tools import INSTRUCTIONS, TOOLS

REPLAYED = "moorline-replayed"  # the id of a request whose reply the client has already had
_GREETED_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
_META = "io.modelcontextprotocol/"
_NOT_OFFERED = ("prompts/list", "resources/list", "resources/templates/list", "logging/setLevel")
_SERVER = {"name": "moorline", "version": moorline.__version__}
_CAPABILITIES = {"tools": {"listChanged": False}}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_REPLACED = "moorline was upgraded or removed after this session began. Restart the session."

Message = dict[str, Any]


class Opening:
    def __init__(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        self._stdin, self._stdout = stdin, stdout
        self._greeting: list[bytes] = []  # which the SDK must see too
        self._installed = _installed()
        self._has_met_client = False

    def until_the_sdk_is_needed(self) -> list[bytes]:
        """Returns the lines that the SDK must be given first, or none if the client has gone."""
        while line := self._stdin.readline(LINE_BYTES):
            try:
                if not line.isspace() and not self._dealt_with(json.loads(line), line):
                    return [*self._greeting, line]
            except _MALFORMED:
                return [*self._greeting, line]
        return []

    def _dealt_with(self, message: Message, line: bytes) -> bool:
        method = message["method"]
        if "id" not in message:
            if method == "notifications/initialized":
                self._greeting.append(line)
            return True
        parameters = message.get("params") or {}
        if not self._has_met_client:
            self._has_met_client = True
            known_hosts.greet(_client_of(parameters))
        outcome = self._outcome(method, parameters)
        if outcome is None:
            return False
        if method == "initialize":
            self._greeting.append(_encoded({**message, "id": REPLAYED}))
        self._stdout.write(_encoded({"jsonrpc": "2.0", "id": message["id"], **outcome}))
        self._stdout.flush()
        return True

    def _outcome(self, method: str, parameters: Message) -> Message | None:
        if method == "tools/call" and _installed() != self._installed:
            # What is loaded is one version, and what would now be loaded another.
            return {"result": {"content": [{"type": "text", "text": _REPLACED}], "isError": True}}
        if method in _NOT_OFFERED:
            return _not_found(method)
        if self._greeting:
            answers = {"ping": {}, "tools/list": {"tools": TOOLS.listing()}}
            return {"result": answers[method]} if method in answers else None
        if method == "initialize":
            return {"result": _greeting(parameters["protocolVersion"])}
        return _stateless(method, parameters["_meta"])


def _installed() -> int:
    try:
        return os.stat(moorline.__file__).st_mtime_ns
    except OSError:
        return 0


def _client_of(parameters: Message) -> str:
    about = parameters.get("clientInfo") or parameters.get("_meta", {}).get(f"{_META}clientInfo")
    return str((about or {}).get("name", ""))


def _encoded(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _not_found(method: str) -> Message:
    return {"error": {"code": -32601, "message": "Method not found", "data": method}}


def _greeting(version: str) -> Message:
    return {
        "protocolVersion": version if version in _GREETED_VERSIONS else _GREETED_VERSIONS[-1],
        "capabilities": {**_CAPABILITIES, "experimental": known_hosts.MCP_CAPABILITIES},
        "serverInfo": _SERVER,
        "instructions": INSTRUCTIONS,
    }


def _stateless(method: str, meta: Message) -> Message | None:
    client = meta.get(f"{_META}clientInfo", {}).get("name", "")
    if method == "subscriptions/listen" or known_hosts.shuns_discovery(client):
        return _not_found(method) if method != "tools/call" else None
    if meta[f"{_META}protocolVersion"] != STATELESS_VERSION:
        return None
    result = {"resultType": "complete", "cacheScope": "private", "ttlMs": 0}
    result["_meta"] = {f"{_META}serverInfo": _SERVER}
    if method == "tools/list":
        return {"result": {**result, "tools": TOOLS.listing()}}
    if method == "server/discover":
        about = {"capabilities": _CAPABILITIES, "instructions": INSTRUCTIONS}
        return {"result": {**result, **about, "supportedVersions": [STATELESS_VERSION]}}
    return None
