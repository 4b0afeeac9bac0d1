"""Qwen Code. Quirks are as seen in 0.15.10."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from moorline.hosts import facts, jsonl, questions
from moorline.hosts.base import Host, entries, field, folder_from, in_files
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.chain import Chain
from moorline.hosts.claude_code import folder_name
from moorline.hosts.events import Place, goal_change, key, rooted, text_of, within, without
from moorline.hosts.gemini import tool_result, user_turn
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, Origin, Transcript
from moorline.text.dates import seconds

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step


class Qwen(Host):
    name = "qwen"
    title = "Qwen Code"
    program = "qwen"
    client = "qwen-cli"
    shell_marker = "QWEN_CODE"

    def home(self) -> Path:
        return folder_from("QWEN_HOME", ".qwen")

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        starts = ("",) if folders is None else tuple(map(folder_name, folders))
        projects = entries(folder_from("QWEN_RUNTIME_DIR", str(self.home())) / "projects")
        chats = [f"{project.path}/chats" for project in projects if project.name.startswith(starts)]
        return self._in([file for folder in chats for file in entries(folder)], "")

    def _in(self, files: list[os.DirEntry[str]], prefix: str) -> list[Transcript]:
        wanted = [file for file in files if file.name.endswith(".jsonl") and not file.is_symlink()]
        return in_files(
            self.name, [(name := prefix + file.name[:-6], name, file.path) for file in wanted]
        )

    def children(self, transcript: Transcript) -> list[Transcript]:
        folder = Path(transcript.path).parent.parent / "subagents" / transcript.session
        return self._in(entries(folder), f"{transcript.session}/")

    def identify(self, path: str) -> list[Transcript]:
        messages = (
            record.get("message") for record in jsonl.head(path, 20) if "sessionId" in record
        )
        ours = any(isinstance(message, dict) and "parts" in message for message in messages)
        return in_files(self.name, [(Path(path).stem, Path(path).stem, path)]) if ours else []

    def origin(self, transcript: Transcript) -> Origin | None:
        folders = (field(record, "cwd") for record in jsonl.head(transcript.path, 20))
        return next(
            (Origin(folder, transcript.session.rpartition("/")[0]) for folder in folders if folder),
            None,
        )

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        return Chain(
            transcript.path,
            partial(_parse, path=transcript.path, subagent="/" in transcript.session),
        ).read(cursor)

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring.configs import gemini_like

        return gemini_like(self.program, self.home(), "QWEN.md", executable)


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
