"""This module gives the SDK its view of standard input and output."""

import io
import json
import sys
import threading
from collections import deque

from moorline.limits import LINE_BYTES
from moorline.ports.mcp import batches
from moorline.ports.mcp.handshake import REPLAYED, Message

_PARSE_ERROR = {
    "code": -32700,
    "message": f"Parse error. Send one JSON message to a line, under {LINE_BYTES:,} bytes.",
}


class Wire(io.StringIO):
    """A wire hides what the handshake has dealt with, and answers what the SDK would ignore."""

    def __init__(self, pending: list[bytes]) -> None:
        self._pending = pending
        self._lock = threading.Lock()  # the SDK reads and writes on different threads
        self._unread: deque[str] = deque()
        self._batches = batches.Batches()
        self._allows_batches = False

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        while not self._unread:
            line = self._next_line()
            if not line:
                return ""
            if not line.isspace():
                with self._lock:
                    self._receive(line)
                    self._send_finished_batches()
        return self._unread.popleft()

    def write(self, text: str, /) -> int:
        message = json.loads(text)
        with self._lock:
            if "method" not in message and self._batches.keep(message):
                self._send_finished_batches()
            elif message.get("id") != REPLAYED:
                _send(text)
        return len(text)

    def flush(self) -> None:
        """Each message is flushed as it is sent."""

    def _next_line(self) -> str:
        """Reads a line. What is beyond the limit is dropped, so that memory stays bounded."""
        line = self._pending.pop(0) if self._pending else sys.stdin.buffer.readline(LINE_BYTES)
        piece = line
        while len(piece) == LINE_BYTES and not piece.endswith(b"\n"):
            piece = sys.stdin.buffer.readline(LINE_BYTES)
        return line.decode(errors="replace")

    def _receive(self, line: str) -> None:
        try:
            received = json.loads(line)
        except (ValueError, RecursionError):
            _reply({"jsonrpc": "2.0", "id": None, "error": _PARSE_ERROR})
            return
        if isinstance(received, dict):
            self._pass_on(received, line)
        elif self._allows_batches and isinstance(received, list) and received:
            for member in self._batches.begin(received):
                self._pass_on(member, json.dumps(member))
        else:
            _reply(batches.invalid_request("Send one JSON object to a line"))

    def _pass_on(self, message: Message, line: str) -> None:
        self._unread.append(line)
        method, parameters = message.get("method"), message.get("params")
        if not isinstance(parameters, dict):
            return
        if method == "initialize":
            self._allows_batches = parameters.get("protocolVersion") == batches.VERSION
        elif method == "notifications/cancelled":  # such a request is never answered
            self._batches.stop_waiting_for(parameters.get("requestId"))

    def _send_finished_batches(self) -> None:
        for replies in self._batches.take_finished():
            _reply(replies)


def _reply(reply: Message | list[Message]) -> None:
    _send(json.dumps(reply) + "\n")


def _send(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
