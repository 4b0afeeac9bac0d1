"""This module takes JSON-RPC batches apart and gathers their replies, since the SDK has none."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from mcp import types

from moorline.ports.mcp.handshake import Message

VERSION = "2025-03-26"  # the only version of MCP that has batches


def invalid_request(remedy: str) -> Message:
    error = {"code": types.INVALID_REQUEST, "message": f"Invalid request. {remedy}."}
    return {"jsonrpc": "2.0", "id": None, "error": error}


class _Batch(NamedTuple):
    awaited: list[str]  # the ids of requests, as text, which is how the SDK matches a cancellation
    replies: list[Message]


class Batches:
    """These are the batches that have not been answered yet."""

    def __init__(self) -> None:
        self._open: list[_Batch] = []

    def begin(self, members: list[Any]) -> list[Message]:
        """Returns the members that the SDK is to be given. The others get an error."""
        batch, messages = _Batch([], []), []
        for member in members:
            if not _is_allowed(member):
                remedy = "A batch holds JSON-RPC messages other than `initialize`"
                batch.replies.append(invalid_request(remedy))
                continue
            messages.append(member)
            if "method" in member and "id" in member:
                batch.awaited.append(str(member["id"]))
        self._open.append(batch)
        return messages

    def keep(self, reply: Message) -> bool:
        """Keeps a reply that a batch waits for, and says whether it did."""
        batch = self.stop_waiting_for(reply.get("id"))
        if batch:
            batch.replies.append(reply)
        return batch is not None

    def stop_waiting_for(self, request: object) -> _Batch | None:
        """Returns the batch that was waiting for the request with this id, if there is one."""
        for batch in self._open:
            if str(request) in batch.awaited:
                batch.awaited.remove(str(request))
                return batch
        return None

    def take_finished(self) -> list[list[Message]]:
        """Returns the replies of each finished batch. One without requests gets no reply."""
        finished = [batch.replies for batch in self._open if batch.replies and not batch.awaited]
        self._open = [batch for batch in self._open if batch.awaited]
        return finished


def _is_allowed(member: object) -> bool:
    """The SDK must accept a member, or else the batch could wait for ever for its reply."""
    if not isinstance(member, dict) or member.get("method") == "initialize":
        return False
    with suppress(ValueError, RecursionError):
        parsed = types.jsonrpc_message_adapter.validate_json(json.dumps(member))
        return isinstance(parsed, types.JSONRPCRequest) == ("method" in member and "id" in member)
    return False
