"""This module reads what the user says through a tool: an answer, or why a call was refused."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from moorline.hosts.events import NOT_RUN, Place
from moorline.records import REFUSED, RawEvent

ASKING_TOOLS = frozenset(
    {"AskUserQuestion", "ask_user", "ask_user_question", "question", "request_user_input"}
)
# What Gemini CLI and Qwen Code give as the reason when the user gave none.
_STOCK_REASON = re.compile(r"(?:User|Operation|Tool call|Tool execution) (?:denied|did not|cancel)")


class Answer(NamedTuple):
    question: str
    words: str


def answer(question: Any, chosen: Any, note: object = "") -> Answer:
    """`question` is as the tool's arguments give it, and `chosen` is one choice or several."""
    choices = [
        str(choice) for choice in (chosen if isinstance(chosen, list) else [chosen]) if choice
    ]
    words = ", ".join(choices)
    lines = [str(question["question"])]
    for option in question.get("options") or ():
        # A label such as "Option A" means little without what it stood for.
        if option.get("description") and option.get("label") in (*choices, *words.split(", ")):
            lines.append(f"{option['label']}: {option['description']}")
    # Claude Code repeats a typed answer as its note
    if note and str(note).split() != words.split():
        words = f"{words}\n{note}"
    return Answer("\n".join(lines), words.strip())


def find(questions: Any, name: str) -> Any:
    """Returns the question that a host names by its text, its id or its number."""
    for number, question in enumerate(questions or ()):
        if name in (question.get("question"), question.get("id"), str(number)):
            return question
    return {"question": name}


def printed_answers(output: str) -> dict[str, Any]:
    """Returns the answers in a result of the form {"answers": {…}}."""
    try:
        return dict(json.loads(output)["answers"])
    except (ValueError, LookupError, TypeError):  # dismissed, or timed out
        return {}


def exchange(
    place: Place, block: object, answers: Sequence[Answer], first_key: int = 0
) -> list[RawEvent]:
    """Gives each question with its answer.

    An archive may already hold the record as one event. Its key goes to the first answer as
    `first_key`, so that pointers to it, and its erasure, still hold.
    """
    events = []
    for index, (question, words) in enumerate(answers):
        if words:
            asked = place.event(
                f"{block} asked {index}", "agent", "message", question, action="ask"
            )
            said = place.event(f"{block} said {index}", "user", "message", words, action="ask")
            events += [asked, said._replace(key=first_key or said.key)]
            first_key = 0
    return events


def refusal(place: Place, block: object, call: object, reason: str) -> Iterator[RawEvent]:
    yield place.result(block, call, REFUSED, NOT_RUN)
    if reason.strip():
        yield place.event(f"{block} said", "user", "message", reason.strip(), action="refuse")


def cancellation_reason(text: str) -> str | None:
    """Returns the user's words in Gemini CLI's or Qwen Code's refusal, if `text` is one."""
    if not text.startswith("[Operation Cancelled]"):
        return None
    reason = text.partition("Reason:")[2].strip()
    if _STOCK_REASON.match(reason):
        return reason.partition("Feedback:")[2]
    return reason
