"""An OpenAI-compatible endpoint, such as Ollama's or llama.cpp's."""

import http.client
import json
import socket
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlsplit

from moorline.errors import ModelError
from moorline.limits import MODEL_REPLY_BYTES

_MOST_TOKENS = 600


class Endpoint:
    """Called, it embeds; `chat` completes.

    `http.client` follows no redirect and uses no proxy, which rule 8 needs.
    """

    def __init__(self, url: str, name: str, key: str, timeout: float) -> None:
        self._url, self.name, self._key, self._timeout = (
            urlsplit(url.rstrip("/")),
            name,
            key,
            timeout,
        )

    def chat(self, system: str, prompt: str) -> str:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        reply = self._post(
            "chat/completions", {"messages": messages, "temperature": 0, "max_tokens": _MOST_TOKENS}
        )
        try:
            return (
                str(reply["choices"][0]["message"]["content"] or "")
                .rpartition("</think>")[2]
                .strip()
            )
        except (LookupError, TypeError):
            raise self._failed("its reply is not a chat completion") from None

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        reply = self._post("embeddings", {"input": list(texts)})
        try:
            vectors = [[float(value) for value in item["embedding"]] for item in reply["data"]]
        except (LookupError, TypeError, ValueError):
            vectors = []
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1:
            raise self._failed("its reply is not one embedding for each text")
        return vectors

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        kind = (
            http.client.HTTPSConnection
            if self._url.scheme == "https"
            else http.client.HTTPConnection
        )
        headers = {
            "Content-Type": "application/json",
            **({"Authorization": f"Bearer {self._key}"} if self._key else {}),
        }
        late = threading.Event()
        try:
            with closing(
                kind(self._url.hostname or "", self._url.port, timeout=self._timeout)
            ) as connection:
                connection.connect()
                # A socket's timeout is for each read, so a reply that trickles in would never trip
                # it.
                timer = threading.Timer(self._timeout, _hang_up, (connection.sock, late))
                timer.start()
                try:
                    connection.request(
                        "POST",
                        f"{self._url.path}/{path}",
                        json.dumps({"model": self.name, **body}),
                        headers,
                    )
                    response = connection.getresponse()
                    raw = response.read(MODEL_REPLY_BYTES)
                finally:
                    timer.cancel()
            if response.status != 200:
                raise self._failed(f"it answered with HTTP status {response.status}")
            return json.loads(raw)
        except (OSError, http.client.HTTPException, ValueError) as error:
            if late.is_set() or isinstance(error, TimeoutError):
                raise self._failed(f"it did not answer within {self._timeout} seconds") from None
            raise self._failed(
                "its reply is not JSON" if isinstance(error, ValueError) else str(error)
            ) from None

    def _failed(self, why: str) -> ModelError:
        return ModelError(
            f"The model at {self._url.hostname}:{self._url.port or ''} failed: {why}",
            "Check that it is running, and [model] in the policy",
        )


def _hang_up(connection: socket.socket, late: threading.Event) -> None:
    late.set()
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
