"""Asking memory a question, with a model."""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from moorline.errors import Invalid, MoorlineError
from moorline.gateway import models
from moorline.ingest.sync import NEVER
from moorline.limits import QUERY_CHARS
from moorline.operations import catching_up
from moorline.operations.base import Operations, operation
from moorline.operations.recall import bounded
from moorline.recall import ask
from moorline.recall.search import search
from moorline.recall.sources import Chat, Embedder
from moorline.records import Filters
from moorline.text import dates

_HITS_PER_QUERY = 8
_MOST_REMEMBERS = 10


class Ask(Operations):
    """`memory.ask`."""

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
        """Whatever is not supplied comes from the policy.

        `log` names a JSON Lines file, whose last line is `stop`.
        """
        access, question = self._access, bounded(question, QUERY_CHARS, "The question")
        if not question.strip() or not 0 <= max_remembers <= _MOST_REMEMBERS:
            raise Invalid(
                "The question is empty, or the rounds are out of range",
                f"Allow 0 to {_MOST_REMEMBERS} rounds",
            )
        clean, stages = access.cleaner.text, stages or ask.Stages()
        with ExitStack() as opened:
            file = log and opened.enter_context(
                open(log, "w", buffering=1, encoding="utf-8", opener=_private)
            )

            def write(event: str, fields: dict[str, Any]) -> None:
                cleaned = {
                    key: clean(value) if isinstance(value, str) else value
                    for key, value in fields.items()
                }
                cleaned |= (
                    {"queries": list(map(clean, fields["queries"]))} if "queries" in fields else {}
                )
                if file:
                    file.write(json.dumps({"event": event, "time": dates.now(), **cleaned}) + "\n")

            write("run_start", {"query": question})
            try:
                light = light_model or model or models.chat(access, light=True)
                if not (model := model or models.chat(access)) and not stages.decide:
                    raise models.missing(access)
                stages = ask.usual(
                    self._retrieving(stages, embedder),
                    model,
                    light,
                    access.policy.model_context_bytes,
                )
                answer = ask.ask(clean(question), stages, max_remembers, write)
            except BaseException as error:
                write(
                    "stop",
                    {
                        "stop_reason": "error",
                        "error": error.cause
                        if isinstance(error, MoorlineError)
                        else type(error).__name__,
                    },
                )
                raise
            write(
                "stop",
                {"stop_reason": answer.stop_reason, "dropped_citations": answer.dropped_citations},
            )
        access.audit.log("ask", pointers=" ".join(hit.pointer for hit in answer.citations))
        return answer

    def _retrieving(self, stages: ask.Stages, embedder: Embedder | None) -> ask.Stages:
        if stages.retrieve:
            return stages
        sources = catching_up.sources(self._access)
        if embedder := embedder or models.embedder(self._access):
            catching_up.embed(self._access, embedder, NEVER)
        return stages._replace(
            retrieve=lambda query: search(
                sources, query[:QUERY_CHARS], _HITS_PER_QUERY, Filters(), embedder
            )
        )


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
