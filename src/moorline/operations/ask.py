"""This module answers a question from memory, with a model."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TextIO

from moorline.errors import Invalid, MoorlineError
from moorline.gateway import models
from moorline.limits import NEVER, QUERY_CHARS
from moorline.operations import catch_up, host_notes
from moorline.operations.base import Operations, operation
from moorline.operations.inputs import bounded
from moorline.recall import ask, search
from moorline.recall.sources import Chat, Embedder
from moorline.records import Filters
from moorline.text import dates

_HITS_PER_QUERY = 8
_MOST_REMEMBERS = 10


class Ask(Operations):
    """A program calls this as `memory.ask`."""

    @operation
    def __call__(
        self,
        question: str,
        *,
        model: Chat | None = None,
        light_model: Chat | None = None,
        embedder: Embedder | None = None,
        stages: ask.Stages | None = None,
        max_remembers: int = 2,
        log: str | Path | None = None,
    ) -> ask.Answer:
        """Answers a question with citations. Whatever is not supplied comes from the policy.

        `log` names a JSON Lines file, whose last line is `stop`.
        """
        access, question = self._access, bounded(question, QUERY_CHARS, "The question")
        if not question.strip() or not 0 <= max_remembers <= _MOST_REMEMBERS:
            raise Invalid(
                "The question is empty, or the rounds are out of range",
                f"Allow 0 to {_MOST_REMEMBERS} rounds",
            )
        stages = stages or ask.Stages()
        with _RunLog(log, access.cleaner.text) as run_log:
            run_log.write("run_start", {"query": question})
            light_model = light_model or model or models.for_the_user(access, light=True)
            model = model or models.for_the_user(access)
            if not model and not stages.decide:
                raise models.missing(access)
            stages = self._retrieving(stages, embedder)
            stages = ask.usual(stages, model, light_model, access.policy.model_context_bytes)
            answer = ask.ask(access.cleaner.text(question), stages, max_remembers, run_log.write)
            run_log.write(
                "stop",
                {"stop_reason": answer.stop_reason, "dropped_citations": answer.dropped_citations},
            )
        access.audit.log("ask", pointers=" ".join(hit.pointer for hit in answer.citations))
        return answer

    def _retrieving(self, stages: ask.Stages, embedder: Embedder | None) -> ask.Stages:
        if stages.retrieve:
            return stages
        sources = host_notes.sources(self._access)
        if embedder := embedder or models.embedder(self._access):
            catch_up.embed(self._access, embedder, NEVER)
        return stages._replace(
            retrieve=lambda query: (
                search.answer(
                    sources, query[:QUERY_CHARS], _HITS_PER_QUERY, Filters(), embedder
                ).hits
            )
        )


class _RunLog:
    """This logs a run's steps as redacted JSON Lines. A failed run ends with a `stop` too."""

    def __init__(self, path: str | Path | None, clean: Callable[[str], str]) -> None:
        self._path = path
        self._clean = clean
        self._file: TextIO | None = None

    def __enter__(self) -> Self:
        if self._path:
            self._file = open(self._path, "w", buffering=1, encoding="utf-8", opener=_private)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._file:
            return
        with self._file:
            if error is not None:
                cause = error.cause if isinstance(error, MoorlineError) else type(error).__name__
                self.write("stop", {"stop_reason": "error", "error": cause})

    def write(self, event: str, fields: dict[str, Any]) -> None:
        if not self._file:
            return
        entry: dict[str, Any] = {"event": event, "time": dates.now()}
        for key, value in fields.items():
            if key == "queries":
                entry[key] = [self._clean(query) for query in value]
            elif isinstance(value, str):
                entry[key] = self._clean(value)
            else:
                entry[key] = value
        self._file.write(json.dumps(entry) + "\n")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
