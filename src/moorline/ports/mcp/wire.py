"""This module gives the SDK its view of standard input and output."""

import io
import json
import sys
import threading

from moorline.limits import LINE_BYTES
from moorline.ports.mcp.handshake import REPLAYED

_PARSE_ERROR = {
    "code": -32700,
    "message": f"Parse error. Send one JSON message to a line, under {LINE_BYTES:,} bytes.",
}


class Wire(io.StringIO):
    """A wire hides what the handshake has dealt with, and answers lines that are not JSON."""

    def __init__(self, pending: list[bytes]) -> None:
        self._pending = pending
        self._writing = threading.Lock()  # the SDK reads and writes on different threads

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        while line := self._next_line():
            if line.isspace():
                continue
            try:
                json.loads(line)
            except (ValueError, RecursionError):
                reply = {"jsonrpc": "2.0", "id": None, "error": _PARSE_ERROR}
                self._send(json.dumps(reply) + "\n")
            else:
                return line
        return ""

    def write(self, text: str, /) -> int:
        if json.loads(text).get("id") != REPLAYED:
            self._send(text)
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

    def _send(self, text: str) -> None:
        with self._writing:
            sys.stdout.write(text)
            sys.stdout.flush()
