"""This module turns Cline's messages into events. Cline rewrites its file, so all is read anew."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, cast

from moorline.hosts import jsonl, questions
from moorline.hosts.events import Place, text_of, without
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, RawEvent, Rewind, Transcript
from moorline.text.dates import seconds

_TYPED = re.compile(r"(?s)<user_input\b[^>]*>(.*)</user_input>")
_COMMAND = re.compile(r'(?s)<user_command slash="([^"]*)">.*?</user_command>')


class ClineCursor(TypedDict, total=False):
    first_seen: dict[str, int]  # by its number, a checksum of each message that has no id


def read(transcript: Transcript, compaction_file: Path, cursor: Cursor) -> list[Item]:
    """Cline deletes a message that is taken back, so all is rewound and what stands is listed."""
    messages = jsonl.whole(transcript.path).get("messages")
    if not isinstance(messages, list):
        raise OSError("it is not a Cline session")
    compaction = jsonl.whole(compaction_file) if compaction_file.exists() else {}
    reader = _Reader(transcript.session, cast(ClineCursor, cursor))
    items: list[Item] = [Rewind(keeps_compactions=True)]
    for message in messages:
        counted = reader.count
        items += jsonl.parsed(message, reader.parse)
        if counted < reader.count == compaction.get("source_message_count"):
            items += jsonl.parsed(compaction, partial(_compaction, transcript.session))
    return items


def _compaction(session: str, record: Record) -> Iterator[Item]:
    """Only the latest is kept on disk. One that just drops old messages has no summary."""
    name = f"compaction-{record['source_message_count']}"
    place = Place(session, name, seconds(record.get("updated_at")))
    yield place.event(0, "host", "compaction", "The context was compacted.")
    for message in record["messages"]:
        about = message.get("metadata") or {}
        if about.get("kind") == "compaction_summary":
            yield place.event(1, "host", "summary", text_of(about["summary"]))


class _Reader:
    def __init__(self, session: str, cursor: ClineCursor) -> None:
        self._session = session
        self._first_seen = cursor.setdefault("first_seen", {})
        self._calls: dict[str, Record] = {}
        self.count = 0  # of the messages that the model was shown

    def parse(self, message: Record) -> Iterator[Item]:
        if (message.get("metadata") or {}).get("displayOnly"):
            return
        self.count += 1
        record = str(message.get("id") or self._made_up_id(message))
        place = Place(self._session, record, seconds(message.get("ts")))
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for number, block in enumerate(blocks):
            if block["type"] == "tool_use":
                self._calls[block["id"]] = block
                yield from _call(place, number, block)
            elif block["type"] == "tool_result":
                yield from _results(place, number, block, self._calls.get(block["tool_use_id"], {}))
            elif block["type"] == "text" and message["role"] == "assistant":
                yield place.event(number, "agent", "message", block["text"])
            elif block["type"] == "text":
                yield from self._prompt(place, number, block["text"])

    def _made_up_id(self, message: Record) -> str:
        """Returns the message's number, unless it has taken the place of another message."""
        number = str(self.count)
        checksum = zlib.crc32(json.dumps(message["content"]).encode())
        if self._first_seen.setdefault(number, checksum) == checksum:
            return number
        return f"{number}-{checksum:x}"

    def _prompt(self, place: Place, number: int, text: str) -> Iterator[Item]:
        """Cline's own reminders have the user's role too, but not this tag."""
        if not (typed := _TYPED.search(text)):
            return
        words = _COMMAND.sub(r"/\1", without(typed[1], "mode_notice")).strip()
        if "/" in self._session:
            yield place.event(number, "agent", "message", words, action="task")
        else:
            yield place.event(number, "user", "message", words)


def _steps(call: Record) -> list[tuple[str, Any]]:
    """One call may run several commands or read several files. Each is named as other hosts do."""
    name, given = call["name"], call.get("input") or {}
    if name == "run_commands" and isinstance(given.get("commands"), list):
        return [("shell", {"command": command}) for command in given["commands"]]
    if name == "read_files" and isinstance(given.get("files"), list):
        return [("read", file) for file in given["files"]]
    if name == "editor":
        new = {"content": given.get("new_text"), "new_string": given.get("new_text")}
        is_edit = given.get("old_text") or given.get("insert_line")
        arguments = {"path": given.get("path"), "old_string": given.get("old_text"), **new}
        return [("edit" if is_edit else "write", arguments)]
    return [(name, given)]


def _call(place: Place, number: int, call: Record) -> Iterator[RawEvent]:
    if call["name"] == "submit_and_exit":  # how an unattended run gives its report
        yield place.event(number, "agent", "message", text_of(call["input"].get("summary")))
        return
    for step, (tool, arguments) in enumerate(_steps(call)):
        event = place.call((number, step), (call["id"], step), tool, arguments)
        yield event._replace(tool=str(call["name"]))


def _results(place: Place, number: int, result: Record, call: Record) -> Iterator[Item]:
    content = result.get("content")
    if call.get("name") == "submit_and_exit":
        return
    if call.get("name") == "ask_question" and not result.get("is_error"):
        asked = {"question": call["input"]["question"]}
        yield from questions.exchange(place, number, [questions.answer(asked, text_of(content))])
        return
    for step, outcome in enumerate(_outcomes(content)):
        error = text_of(outcome.get("error"))
        code = re.fullmatch(r"Command exited with code (\d{1,3})", error)
        failed = outcome.get("success") is False or bool(result.get("is_error"))
        text = text_of(outcome.get("result") or outcome.get("content")) or error
        status = int(code[1]) if code else int(failed)
        yield place.result((number, step), (result["tool_use_id"], step), text, status)


def _outcomes(content: Any) -> list[Record]:
    """Reads a list of outcomes, one of them as JSON text, or plain output."""
    if isinstance(content, list) and all("success" in item for item in content):
        return content
    with suppress(ValueError, TypeError):
        if {"success", "content"} & (outcome := dict(**json.loads(content))).keys():
            return [outcome]
    return [{"result": content}]
