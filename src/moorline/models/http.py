"""This module sends one JSON request to a model's server, within a time limit.

`http.client` follows no redirect and uses no proxy, which rule 8 needs.
"""

import http.client
import json
import socket
import string
import threading
from contextlib import closing, suppress
from typing import Any, NamedTuple
from urllib.parse import SplitResult, quote, urlunsplit

from moorline.limits import MODEL_REPLY_BYTES


class Response(NamedTuple):
    status: int
    body: bytes
    retry_after: str


def post(url: SplitResult, body: dict[str, Any], key: str, timeout: float) -> Response:
    """Raises `TimeoutError`, another `OSError` or `http.client.HTTPException`."""
    headers = {"Content-Type": "application/json"}
    if key:
        headers["Authorization"] = f"Bearer {key}"
    kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
    target = quote(urlunsplit(("", "", url.path, url.query, "")), safe=string.punctuation)
    late = threading.Event()
    with closing(kind(url.hostname or "", url.port, timeout=timeout)) as connection:
        connection.connect()
        # A socket's timeout is for each read, so a reply that trickles in would never trip it.
        timer = threading.Timer(timeout, _hang_up, (connection.sock, late))
        timer.start()
        try:
            connection.request("POST", target, json.dumps(body), headers)
            reply = connection.getresponse()
            content = reply.read(MODEL_REPLY_BYTES)
        finally:
            timer.cancel()
            if late.is_set():
                raise TimeoutError
    return Response(reply.status, content, reply.getheader("Retry-After", ""))


def _hang_up(connection: socket.socket, late: threading.Event) -> None:
    late.set()
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
