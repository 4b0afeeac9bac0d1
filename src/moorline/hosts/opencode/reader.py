"""This module turns OpenCode's records into events."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from moorline.hosts import jsonl, questions
from moorline.hosts.database import read_only
from moorline.hosts.events import NOT_RUN, Place, text_of
from moorline.hosts.jsonl import Record
from moorline.hosts.opencode.commands import Command, as_typed, defined_in
from moorline.records import Cursor, Item, RawEvent, Rewind, SessionFact, Transcript
from moorline.text.dates import seconds

_BOOKKEEPING = frozenset(
    {
        "agent",
        "file",
        "patch",
        "reasoning",
        "retry",
        "snapshot",
        "step-finish",
        "step-start",
        "subtask",
    }
)
_REJECTED = "The user rejected permission"
_FORBIDDEN = "The user has specified a rule which prevents"
_UNTITLED = ("New session - ", "Child session - ")
_NO_QUESTIONS = '{"permission":"question","pattern":"*","action":"deny"}'
_PARTS = """
    SELECT m.id, m.time_created, m.data, p.id, p.data
    FROM message m JOIN part p ON p.message_id = m.id
    WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id
"""  # not by id alone: ids hold a clock that wraps


def read(transcript: Transcript, cursor: Cursor, home: Path) -> Iterator[list[Item]]:
    """Reads the whole session in one step.

    A revert deletes rows, so all is taken back and then what stands is listed.
    """
    cursor.clear()
    with read_only(transcript.path) as database:
        sql = """
            SELECT parent_id, json_extract(revert, '$.messageID'), directory, title
            FROM session WHERE id = ?
        """
        session = database.execute(sql, (transcript.session,)).fetchone()
        parent, reverted, folder, title = session or (None, None, "", "")
        is_scripted = not parent and _is_scripted(database, transcript.session)
        commands = defined_in([Path(folder) / ".opencode", Path(folder), home])
        rows = database.execute(_PARTS, (transcript.session,))
        items: list[Item] = [Rewind()]
        hidden: int | None = None
        for (message, time, data), parts in groupby(rows, lambda row: row[:3]):
            hidden = len(items) if message == reverted else hidden
            for number, (*_, part_id, part) in enumerate(parts):
                # A fork copies messages under new ids but with their times, so keys use times.
                row = {
                    "time": time,
                    "number": number,
                    "message": data,
                    "id": part_id,
                    "part": part,
                }
                items += jsonl.parsed(row, lambda row: _parse(row, commands, child=bool(parent)))
    first = (
        next((item for item in items[hidden:] if isinstance(item, RawEvent)), None)
        if hidden
        else None
    )
    if first:
        items.append(Rewind(first.key))
    items.append(SessionFact("folder", folder, transcript.modified))
    if is_scripted:
        items.append(SessionFact("scripted", "yes", transcript.modified))
    if title and not title.startswith(_UNTITLED):
        items.append(SessionFact("title", title, transcript.modified))
    yield items


def _is_scripted(database: sqlite3.Connection, session: str) -> bool:
    """`opencode run` (1.19.5) makes a session in which the agent may ask no question."""
    found = database.execute("SELECT * FROM session WHERE id = ?", (session,))
    columns = [column[0] for column in found.description]  # older versions have no `permission`
    rules = dict(zip(columns, found.fetchone() or (), strict=False)).get("permission")
    return _NO_QUESTIONS in str(rules)


def _parse(row: Record, commands: Sequence[Command], *, child: bool) -> Iterator[Item]:
    message, part = json.loads(row["message"]), json.loads(row["part"])
    kind, time = part["type"], message.get("time", {}).get("created", row["time"])
    identity = part.get("callID") or part.get("text")
    place = Place("opencode", f"{time} {row['number']} {identity}", seconds(time))
    events: list[RawEvent] = []
    if kind == "text" and not (part.get("synthetic") or part.get("ignored")):
        text = text_of(part["text"])
        if message["role"] == "user" and child:
            events.append(place.event(0, "agent", "message", text, action="task"))
        elif (
            message["role"] == "user"
        ):  # `opencode run` stores a prompt with spaces inside double quotes
            bare = text[1:-1] if text[:1] == text[-1:] == '"' and '"' not in text[1:-1] else text
            events.append(place.event(0, "user", "message", as_typed(bare, commands)))
        elif "end" in part.get("time", {"end": 0}):  # otherwise it is still being streamed
            summary = message.get("summary") is True  # on other messages this is an object of diffs
            events.append(
                place.event(0, "host", "summary", text)
                if summary
                else place.event(0, "agent", "message", text)
            )
    elif kind == "tool" and (state := part["state"])["status"] in ("completed", "error"):
        events.append(place.call(0, identity, part["tool"], state.get("input")))
        events += _outcome(place, identity, part["tool"], state)
    elif kind == "compaction":
        events.append(place.event(0, "host", "compaction", "The context was compacted."))
    elif kind not in _BOOKKEEPING and kind not in ("text", "tool"):
        yield jsonl.unknown(kind)
    yield from (event._replace(record=str(row["id"])) for event in events)


def _outcome(place: Place, call: object, tool: str, state: Record) -> list[RawEvent]:
    details, error = state.get("metadata") or {}, text_of(state.get("error"))
    if error.startswith(_REJECTED):
        return list(questions.refusal(place, 1, call, error.partition("following feedback: ")[2]))
    if error.startswith(_FORBIDDEN):
        return [place.result(1, call, error, NOT_RUN)]
    status = details.get("exit", int(state["status"] == "error"))
    result = place.result(1, call, text_of(state.get("output")) or error, status)
    if tool in questions.ASKING_TOOLS and details.get("answers"):
        answers = list(map(questions.answer, state["input"]["questions"], details["answers"]))
        return questions.exchange(place, 1, answers, result.key) or [result]
    return [result]
