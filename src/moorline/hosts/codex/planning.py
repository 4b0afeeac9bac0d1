"""This module reads Codex's plan mode and goals: questions, answers, plans and objectives."""

import json
from collections.abc import Iterator
from typing import Any

from moorline.hosts import jsonl, questions
from moorline.hosts.events import Place, goal_change, within
from moorline.hosts.questions import Answer
from moorline.records import Cursor, RawEvent

APPROVAL = "Implement the plan."  # sent for the user when they accept a proposed plan
_REPLY_TAG = "send_user_message_question_reply"
_NOTE = "user_note: "


def answers(call: jsonl.Record, output: str) -> list[Answer]:
    """Returns what the user said to a `request_user_input` call."""
    asked = json.loads(call["payload"]["arguments"]).get("questions")
    found = []
    for name, given in questions.printed_answers(output).items():
        choices = [words for words in given["answers"] if not words.startswith(_NOTE)]
        notes = [words.removeprefix(_NOTE) for words in given["answers"] if words not in choices]
        found.append(questions.answer(questions.find(asked, name), choices, "\n".join(notes)))
    return found


def replies(message: str) -> list[Answer]:
    """Returns the answers in a message that the app wrote for the user."""
    if not message.startswith(f"<{_REPLY_TAG}>"):
        return []
    try:
        entries = json.loads(within(message, _REPLY_TAG))
        return [questions.answer(entry, entry["answer"]) for entry in entries]
    except jsonl.MALFORMED:
        return []


def goal_update(place: Place, event: Any, cursor: Cursor) -> Iterator[RawEvent]:
    current = event.get("goal") or {"objective": "", "status": "complete"}  # cleared
    ended = current.get("status") in ("complete", "completed")
    return goal_change(place, str(current["objective"]), cursor, ended=ended)
