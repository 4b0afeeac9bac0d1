"""This module answers a question: it splits it, retrieves, condenses, and asks the model."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from moorline.errors import ModelError
from moorline.files import template
from moorline.pointer import ANY_POINTER
from moorline.recall.sources import Chat
from moorline.records import Hit
from moorline.text.budget import clip, fitting, one_line, quoted, size

_QUERIES, _HITS = 3, 12


class Stages(NamedTuple):
    """These are the steps of `ask`. Any that is left as None is done the usual way."""

    split: Callable[[str], Sequence[str]] | None = None  # a question or a gap, to queries
    retrieve: Callable[[str], Sequence[Hit]] | None = None  # one query, to hits
    condense: Callable[[str, Sequence[Hit]], str] | None = (
        None  # the question and all hits so far, to a context
    )
    decide: Callable[[str, str], str] | None = (
        None  # the question and the context, to DONE, REMEMBER or CLARIFY
    )


class Answer(NamedTuple):
    """`text` is the answer if `stop_reason` is done, the question for the user if ask, the gap
    if max_remembers.
    """

    text: str
    stop_reason: str
    citations: tuple[Hit, ...] = ()
    dropped_citations: int = 0
    remembers: int = 0


def usual(stages: Stages, model: Chat | None, light: Chat | None, context_bytes: int) -> Stages:
    def split(question: str) -> list[str]:
        reply = light(template("prompts/split.md"), question) if light else ""
        lines = (
            re.sub(r"^\W*(?:\d+[.)])?", "", line).replace('"', "").strip()
            for line in reply.splitlines()
        )
        return [
            question.replace('"', ""),
            *[line for line in lines if 0 < len(line) <= 120][:_QUERIES],
        ]

    def condense(question: str, hits: Sequence[Hit]) -> str:
        lines = list(map(_context_line, hits))
        if (
            light and size("\n".join(lines)) > context_bytes
        ):  # the model only chooses; the lines stay as they are
            chosen = light(
                template("prompts/condense.md"),
                f"Question: {question}\n" + "\n".join(fitting(lines, 2 * context_bytes)),
            )
            lines.sort(key=lambda line: line.partition(" ")[0] not in chosen)
        return "\n".join(fitting(lines, context_bytes))

    def decide(question: str, context: str) -> str:
        assert model
        return model(
            template("prompts/decide.md"),
            f"Memory:\n{context or '(nothing was found)'}\n\nQuestion: {question}",
        )

    return stages._replace(
        split=stages.split or split,
        condense=stages.condense or condense,
        decide=stages.decide or decide,
    )


def _context_line(hit: Hit) -> str:
    labels = filter(None, [hit.date[:10], hit.speaker, hit.kind, *hit.flags])
    return f"[{hit.pointer}] {', '.join(labels)}: {quoted(hit.text)}"


def ask(
    question: str, stages: Stages, most_remembers: int, log: Callable[[str, dict[str, Any]], None]
) -> Answer:
    assert stages.split and stages.retrieve and stages.condense and stages.decide
    found: dict[str, Hit] = {}
    wanted, phase, remembers = question, "proactive", 0
    while True:
        queries = list(dict.fromkeys(stages.split(wanted)))
        log(f"{phase}_queries", {"queries": queries})
        ranked = [hit for row in zip_longest(*map(stages.retrieve, queries)) for hit in row if hit]
        hits = list({hit.pointer: hit for hit in ranked}.values())[:_HITS]
        log(
            f"{phase}_chunks",
            {"chunks": [{"id": h.pointer, "source": h.source, "score": h.score} for h in hits]},
        )
        found = {hit.pointer: hit for hit in [*hits, *found.values()]}
        context = stages.condense(question, list(found.values()))
        verb, text = _parsed(stages.decide(question, context))
        if verb == "DONE":
            return _cited(text, found)._replace(remembers=remembers)
        if verb == "CLARIFY" or remembers >= most_remembers:
            return Answer(
                text, "ask" if verb == "CLARIFY" else "max_remembers", remembers=remembers
            )
        log("remember_gap", {"gap": text, "context": context})
        wanted, phase, remembers = clip(one_line(text), 500), "remember", remembers + 1


def _parsed(reply: str) -> tuple[str, str]:
    match = re.search(
        r"(?m)^[\s*#`]{0,8}(DONE|REMEMBER|CLARIFY)\b[\s*:`]*(\S[\s\S]*)", reply[:20_000]
    )
    if not match:
        raise ModelError(
            "The model did not reply with DONE, REMEMBER or CLARIFY",
            "Ask again, or configure a stronger model",
        )
    return match[1], match[2].strip()


def _cited(text: str, found: dict[str, Hit]) -> Answer:
    """Keeps only citations of what was retrieved.

    An answer that rests on invented ones alone is no answer.
    """
    group = rf" ?[\[(]+({ANY_POINTER}(?:[,; ]+{ANY_POINTER})*)[\])]+"
    pointers = list(dict.fromkeys(re.findall(ANY_POINTER, " ".join(re.findall(group, text)))))
    real = [pointer for pointer in pointers if pointer in found]
    if pointers and not real:
        raise ModelError(
            "The model cited only pointers that it was never shown",
            "Ask again, or use `moorline search`",
        )
    text = re.sub(
        group,
        lambda match: "".join(f" [{p}]" for p in re.findall(ANY_POINTER, match[1]) if p in found),
        text,
    )
    return Answer(
        text.strip(), "done", tuple(found[pointer] for pointer in real), len(pointers) - len(real)
    )
