"""This module finds the plans, tasks, answers and refusals among Claude Code's tool calls."""

import re
from collections.abc import Iterator
from typing import Any

from moorline.hosts import questions
from moorline.hosts.events import NOT_RUN, Place, step, text_of, within
from moorline.hosts.jsonl import Record
from moorline.records import RawEvent

_REFUSAL = "The user doesn't want to "
_REFUSED_WITHOUT_WORDS = (
    "[Request interrupted",
    "Claude requested permissions",
    "Permission to use",
    "Permission for this",
    "Tool permission request",
    "User rejected",
)
_ANSWERS = ("User has answered your questions: ", "Your questions have been answered: ")


def call_event(block: Record, number: int, place: Place) -> RawEvent:
    tool, arguments = block["name"], block.get("input") or {}
    call = place.call(number, block["id"], tool, arguments)
    if tool == "TaskUpdate" and {"status", "subject", "description"} & set(arguments):
        task = _task(arguments.get("taskId"), arguments.get("subject", ""), arguments)
        return call._replace(kind="plan", text=step(arguments.get("status", "unchanged"), task))
    if tool == "ExitPlanMode" and (plan := text_of(arguments.get("plan"))):
        # With no `call`, since the result of a plan is dropped and this one is the user's verdict.
        return call._replace(kind="plan", action="propose", text=plan, call=0)
    return call


def _task(number: object, subject: object, arguments: Record) -> str:
    description = arguments.get("description")
    return f"#{number} {subject}: {description}" if description else f"#{number} {subject}"


def tool_use(reply: Record, call: object) -> Record:
    blocks = reply["message"]["content"] if reply else ()
    return next((block for block in blocks if block.get("id") == call), {})


def meaning(
    use: Record, details: Record, result: RawEvent, place: Place, number: int
) -> list[RawEvent]:
    """Returns what a result stands for, if it is more than output.

    Only the host's own tools are trusted.
    """
    tool, arguments, text = use.get("name"), use.get("input") or {}, result.text
    if tool == "AskUserQuestion":
        answers = _answers(arguments.get("questions") or details.get("questions"), text, details)
        return questions.exchange(
            place, number, answers, 0 if text.startswith(_ANSWERS) else result.key
        )
    if tool == "TaskCreate" and (task := re.match(r"Task #(\w+) [^:]*: (.+)", text)):
        line = step("", _task(task[1], task[2], arguments))
        return [place.event(number, "agent", "plan", line, call=result.call)]
    if tool == "ExitPlanMode" and text.startswith("User has approved"):
        shown = re.split(r"## Approved Plan.*\n", text, maxsplit=1)[
            1:
        ]  # the user may have edited it
        if plan := text_of(details.get("plan")) or "".join(shown) or text_of(arguments.get("plan")):
            return [place.event(number, "agent", "plan", plan, action="approve")]
    return []


def _answers(asked: Any, text: str, details: Record) -> list[questions.Answer]:
    if details.get("afkTimeoutMs") or text.startswith("No response after"):
        return []
    chosen = details.get("answers")
    if not isinstance(chosen, dict):
        pairs = re.findall(
            r'"(.{1,1000}?)"="(.{1,2000}?)"(?=, "|\. You can|\. Read)', text[:8_000], re.DOTALL
        )
        chosen = dict(pairs)
    annotations = details.get("annotations") or {}
    answers = []
    for name in {**chosen, **annotations}:
        note = annotations.get(name, {}).get("notes")
        answers.append(questions.answer(questions.find(asked, name), chosen.get(name), note))
    if response := text_of(details.get("response")):  # one reply to all the questions
        everything = "\n".join(question["question"] for question in asked or ())
        answers.append(questions.Answer(everything, response))
    return answers


def failure(
    record: Record, text: str, place: Place, number: int, call: object
) -> Iterator[RawEvent]:
    permission = record.get("permissionDecision") or {}
    denied = permission.get("decision") in ("reject", "deny")
    by_user = denied and str(permission.get("source")).startswith("user")
    if text.startswith((_REFUSAL, "[Request interrupted")):
        reason = "".join(
            re.split(r"the user said:\n|reason for the rejection: ", text, maxsplit=1)[1:]
        )
        own_words = text.startswith(_REFUSAL) and not reason.startswith("The user wants to clarify")
        yield from questions.refusal(place, number, call, reason if own_words else "")
    elif text.startswith("<tool_use_error>"):
        yield place.result(number, call, within(text, "tool_use_error"), NOT_RUN)
    elif by_user and not text.startswith(_REFUSED_WITHOUT_WORDS):  # the SDK gives the bare reason
        yield from questions.refusal(place, number, call, text)
    elif denied:
        yield place.result(number, call, text, NOT_RUN)
    else:
        exit_code = re.match(r"(?:Error: )?Exit code (\d{1,3})", text)
        yield place.result(number, call, text, int(exit_code[1]) if exit_code else 1)
