"""This module calls an OpenAI-compatible endpoint, such as Ollama's or llama.cpp's."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from moorline.errors import ModelError
from moorline.models import http
from moorline.text.budget import clip, one_line, visible
from moorline.text.secrets import Redactor

_TRIES_WHEN_BUSY = 4
_MESSAGE_BYTES = 300
_SHORTEST_EMBEDDED = 40  # characters
_ABOUT_THE_INPUT = (400, 413, 422, 500)  # llama.cpp answers 500 to a text over its batch size


class _Rejected(ModelError):
    """The server answered, and said no."""

    status = 0
    said = ""


class Endpoint:
    """An endpoint embeds texts when it is called, and completes a prompt with `chat`."""

    def __init__(
        self, url: str, name: str, key_variable: str, timeout: float, max_tokens: int = 0
    ) -> None:
        self.name = name
        self._url = urlsplit(url)
        self._key_variable = key_variable
        self._timeout = timeout
        self._max_tokens = max_tokens
        self._options: dict[str, int] = {"temperature": 0, "max_tokens": max_tokens}

    def chat(self, system: str, prompt: str) -> str:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        reply = self._complete(messages)
        try:
            choice = reply["choices"][0]
            content = _text_of(choice["message"].get("content") or "")
        except (LookupError, TypeError, AttributeError):
            raise self._failed("its reply is not a chat completion") from None
        answer = content.rpartition("</think>")[2].strip()
        is_still_thinking = not answer or answer.startswith("<think>")
        if is_still_thinking and choice.get("finish_reason") == "length":
            why = f"it spent all {self._max_tokens:,} tokens before it answered"
            raise self._failed(why, "Raise `max_tokens` under [model] in the policy")
        return answer

    def _complete(self, messages: list[dict[str, str]]) -> Any:
        """A reasoning model refuses options that others need. What it names is left out."""
        while True:
            try:
                return self._post("chat/completions", {"messages": messages, **self._options})
            except _Rejected as error:
                refused = [name for name in self._options if name in error.said]
                if error.status not in (400, 422) or not refused:
                    raise
                value = self._options.pop(refused[0])
                if refused[0] == "max_tokens" and "max_completion_tokens" in error.said:
                    self._options["max_completion_tokens"] = value

    def __call__(self, texts: Sequence[str]) -> list[list[float]]:
        try:
            return self._embeddings(texts)
        except _Rejected as error:
            if error.status not in _ABOUT_THE_INPUT:
                raise
        (sample,) = self._embeddings(["text"])  # if this fails too, the texts are not the cause
        return [self._shortened(text) or [0.0] * len(sample) for text in texts]

    def _shortened(self, text: str) -> list[float] | None:
        while True:
            with suppress(_Rejected):
                return self._embeddings([text])[0]
            if len(text) <= _SHORTEST_EMBEDDED:
                return None
            text = text[: len(text) // 2]

    def _embeddings(self, texts: Sequence[str]) -> list[list[float]]:
        reply = self._post("embeddings", {"input": list(texts)})
        try:
            items = _in_order_of_input(reply["data"])
            vectors = [[float(value) for value in item["embedding"]] for item in items]
        except (LookupError, TypeError, ValueError, AttributeError):
            vectors = []
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1:
            raise self._failed("its reply is not one embedding for each text")
        return vectors

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        deadline = time.monotonic() + self._timeout
        response = self._send(path, body)
        for attempt in range(1, _TRIES_WHEN_BUSY):
            wait = _wait_asked_for(response, attempt)
            if wait is None or time.monotonic() + wait > deadline:
                break
            time.sleep(wait)
            response = self._send(path, body)
        if response.status != HTTPStatus.OK:
            raise self._rejected(response)
        try:
            return json.loads(response.body)
        except ValueError:
            raise self._failed("its reply is not JSON") from None

    def _send(self, path: str, body: dict[str, Any]) -> http.Response:
        url = self._url._replace(path=f"{self._url.path.rstrip('/')}/{path}")
        try:
            return http.post(url, {"model": self.name, **body}, self._key(), self._timeout)
        except TimeoutError:
            why = f"it did not answer within {self._timeout} seconds"
            raise self._failed(why, "Raise `timeout_seconds` under [model] in the policy") from None
        except (OSError, HTTPException) as error:
            remedy = "Check that it is running, and [model] in the policy"
            raise self._failed(str(error), remedy) from None

    def _key(self) -> str:
        return os.environ.get(self._key_variable, "").strip()

    def _rejected(self, response: http.Response) -> _Rejected:
        said = _message_in(response.body)
        if self._key():
            said = said.replace(self._key(), "[redacted]")
        why = f"it answered with HTTP status {response.status}"
        if said:
            why += f", {json.dumps(clip(said, _MESSAGE_BYTES), ensure_ascii=False)}"
        error = _Rejected(self._cause(why), self._remedy(response))
        error.status, error.said = response.status, said
        return error

    def _remedy(self, response: http.Response) -> str:
        if response.status == HTTPStatus.TOO_MANY_REQUESTS:
            return "Try again later"
        if response.status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return "Check [model] in the policy"
        if self._key_variable and not self._key():
            return (
                f"{self._key_variable} is not set for moorline. Codex passes its servers only a "
                "fixed list of variables, so there name it MOORLINE_MODEL_KEY"
            )
        return "Check the key that `key_variable` under [model] names"

    def _cause(self, why: str) -> str:
        return f"The model at {self._url.hostname}:{self._url.port or ''} failed: {why}"

    def _failed(self, why: str, remedy: str = "Check [model] in the policy") -> ModelError:
        return ModelError(self._cause(why), remedy)


def _text_of(content: Any) -> str:
    """Content is a string or a list of parts, among which a model's thinking is no text."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type", "text") == "text")


def _in_order_of_input(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Orders embeddings by `index`. Some servers leave out an index of 0, or number nothing."""
    by_index = {item.get("index") or 0: item for item in items}
    if set(by_index) == {0}:
        return items
    return [by_index[index] for index in range(len(items))]


def _message_in(body: bytes) -> str:
    said = body.decode(errors="replace")
    with suppress(ValueError, LookupError, TypeError):
        error = json.loads(said)["error"]
        said = str(error["message"] if isinstance(error, dict) else error)
    return visible(one_line(Redactor()(said[: 10 * _MESSAGE_BYTES])))


def _wait_asked_for(response: http.Response, attempt: int) -> float | None:
    """`Retry-After` is a number of seconds or a date."""
    if response.status not in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        return None
    with suppress(ValueError):
        return max(0.0, float(response.retry_after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(response.retry_after).timestamp() - time.time())
    return attempt if response.status == HTTPStatus.TOO_MANY_REQUESTS else None
