"""This module turns Qwen Code's records into events."""

import json
from collections.abc import Iterator
from functools import partial

from moorline.hosts import facts, jsonl, questions
from moorline.hosts.base import field
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.chain import Chain
from moorline.hosts.events import Place, goal_change, key, rooted, text_of, within, without
from moorline.hosts.gemini.reader import tool_result, user_turn
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, Transcript
from moorline.text.dates import seconds


def read(transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
    return Chain(
        transcript.path,
        partial(_parse, path=transcript.path, subagent="/" in transcript.session),
    ).read(cursor)


def _parse(record: Record, cursor: Cursor, *, path: str, subagent: bool) -> Iterator[Item]:
    bookmarks = Bookmarks(path, cursor)
    bookmarks.advance()
    stated: facts.Stated = {"branch": field(record, "gitBranch"), "folder": field(record, "cwd")}
    if record.get("subtype") == "custom_title":
        stated = {"title": field(record["systemPayload"], "customTitle")}
    return facts.with_facts(_items(record, cursor, bookmarks, subagent), stated, cursor)


def _prompt(record: Record, place: Place, cursor: Cursor, subagent: bool) -> Iterator[Item]:
    # Any later part is a hook's text or an attached file, and nothing marks it as such.
    text = without(text_of(record["message"]["parts"][:1]), "system-reminder")
    provenance = field(record, "provenance") or "user"  # since 0.24
    if subagent:
        yield place.event(0, "agent", "message", text, action="task")
    elif (
        record.get("subtype") in ("notification", "cron", "goal_runtime")
        or "user" not in provenance
    ):
        yield place.event(0, "host", "message", text)
        if record.get("subtype") == "goal_runtime" and (data := within(text, "goal_runtime_data")):
            yield from _goal(json.loads(data), place, cursor)
    else:
        yield from user_turn(place, text)


def _goal(goal: Record | None, place: Place, cursor: Cursor) -> Iterator[Item]:
    objective = field(goal or {}, "objective")
    return goal_change(place, objective, cursor, ended=not goal or goal.get("status") == "complete")


def _answers(record: Record, call: Record) -> list[questions.Answer]:
    shown = (record.get("toolCallResult") or {}).get("resultDisplay")
    if not isinstance(shown, dict) or shown.get("type") != "ask_user_question_answers":
        return _listed_answers(record, call)
    return [
        questions.answer(questions.find(_asked(call), given["question"]), given["answer"])
        for given in shown["answers"]
    ]


def _listed_answers(record: Record, call: Record) -> list[questions.Answer]:
    """Older versions have only the text, with a line "**header**: answer" for each question."""
    output = text_of(record["message"]["parts"][0]["functionResponse"]["response"].get("output"))
    answers = []
    for question in _asked(call):
        words = output.partition(f"**{question.get('header')}**: ")[2].partition("\n**")[0]
        answers.append(questions.answer(question, words))
    return answers


def _asked(call: Record) -> list[Record]:
    asked = []
    for part in call["message"]["parts"] if call else ():
        asked += part.get("functionCall", {}).get("args", {}).get("questions", [])
    return asked


def _parts(record: Record, place: Place, bookmarks: Bookmarks) -> Iterator[Item]:
    for number, part in enumerate(record["message"]["parts"]):
        if call := part.get("functionCall"):
            if call["name"] in questions.ASKING_TOOLS:
                bookmarks.add(call.get("id"))
            event = place.call(number, call.get("id"), call["name"], call.get("args"))
            yield rooted(event, field(record, "cwd"))
        elif result := part.get("functionResponse"):
            answers = []
            if result.get("name") in questions.ASKING_TOOLS:
                answers = _answers(record, bookmarks.record(result.get("id")))
            said = questions.exchange(
                place, number, answers, key(place.scope, place.record, number)
            )
            yield from said or tool_result(place, number, result.get("id"), result["response"])
        elif record["type"] == "assistant":
            yield place.event(number, "agent", "message", text_of([part]))


def _items(record: Record, cursor: Cursor, bookmarks: Bookmarks, subagent: bool) -> Iterator[Item]:
    kind, place = (
        record["type"],
        Place("qwen", str(record["uuid"]), seconds(record.get("timestamp"))),
    )
    if kind == "user":
        yield from _prompt(record, place, cursor, subagent)
    elif kind in ("assistant", "tool_result"):
        yield from _parts(record, place, bookmarks)
    elif record.get("subtype") == "goal_state":
        if snapshot := (record.get("systemPayload") or {}).get("snapshot"):
            yield from _goal(snapshot.get("goal"), place, cursor)
    elif kind != "system":
        yield jsonl.unknown(kind)
    elif record.get("subtype") == "chat_compression":
        yield place.event(0, "host", "compaction", "The context was compacted.")
        yield place.event(
            1, "host", "summary", text_of(record["systemPayload"]["compressedHistory"][0]["parts"])
        )
