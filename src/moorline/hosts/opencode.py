"""OpenCode. Quirks are as seen in 1.19.5.

Its database also holds credentials, so only `session`, `message` and `part` are ever selected from.
"""

import json
import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from moorline.hosts import jsonl, opencode_commands, questions
from moorline.hosts.base import Host, folder_from, inside
from moorline.hosts.database import is_database, read_only
from moorline.hosts.events import NOT_RUN, Place, text_of
from moorline.hosts.jsonl import Record
from moorline.hosts.opencode_commands import Command
from moorline.records import Cursor, Item, Origin, RawEvent, Rewind, SessionFact, Transcript
from moorline.text.dates import seconds

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step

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
_PARTS = """
    SELECT m.id, m.time_created, m.data, p.id, p.data FROM message m JOIN part p ON p.message_id = m.id
    WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id
"""  # not by id alone: ids hold a clock that wraps


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    client = "opencode"
    shell_marker = "OPENCODE_PID"
    has_hook = True

    def home(self) -> Path:
        return folder_from(
            "OPENCODE_CONFIG_DIR", str(folder_from("XDG_CONFIG_HOME", ".config") / "opencode")
        )

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        data = folder_from("XDG_DATA_HOME", ".local/share") / "opencode"
        chosen = os.environ.get("OPENCODE_DB")
        paths = [data / chosen] if chosen else sorted(data.glob("opencode*.db"))
        return [
            found
            for path in paths
            if path.is_file()
            for found in self._sessions(str(path), folders)
        ]

    def _sessions(self, path: str, folders: Sequence[str] | None) -> list[Transcript]:
        wanted = cache(lambda folder: inside(folder, folders))
        found = []
        with read_only(path) as database:
            rows = database.execute(
                "SELECT id, directory, time_updated, revert IS NOT NULL FROM session"
            ).fetchall()
            for id, folder, updated, reverted in rows:
                if wanted(folder):  # rows change in place, not always with the session's own time
                    sql = "SELECT time_updated FROM part WHERE session_id = ? ORDER BY rowid DESC LIMIT 20"
                    recent = [time for (time,) in database.execute(sql, (id,))]
                    stamp = f"{updated}:{reverted}:{sum(recent)}"
                    found.append(
                        Transcript(self.name, id, id, path, stamp, max([updated, *recent]) / 1000)
                    )
        return found

    def identify(self, path: str) -> list[Transcript]:
        return self._sessions(path, None) if is_database(path) else []

    def origin(self, transcript: Transcript) -> Origin | None:
        with read_only(transcript.path) as database:
            sql = "SELECT directory, coalesce(parent_id, '') FROM session WHERE id = ?"
            return next(map(Origin._make, database.execute(sql, (transcript.session,))), None)

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        """The whole session in one step. A revert deletes rows, so all is taken back and then what stands is listed."""
        cursor.clear()
        with read_only(transcript.path) as database:
            sql = """
                SELECT parent_id, json_extract(revert, '$.messageID'), directory, title
                FROM session WHERE id = ?
            """
            session = database.execute(sql, (transcript.session,)).fetchone()
            parent, reverted, folder, title = session or (None, None, "", "")
            commands = opencode_commands.defined_in(
                [Path(folder) / ".opencode", Path(folder), self.home()]
            )
            rows = database.execute(_PARTS, (transcript.session,))
            items: list[Item] = [Rewind()]
            hidden: int | None = None
            for (message, time, data), parts in groupby(rows, lambda row: row[:3]):
                hidden = len(items) if message == reverted else hidden
                for number, (*_, part_id, part) in enumerate(parts):
                    # A fork copies messages under new ids but with their times, so the key rests on those.
                    row = {
                        "time": time,
                        "number": number,
                        "message": data,
                        "id": part_id,
                        "part": part,
                    }
                    items += jsonl.parsed(
                        row, lambda row: _parse(row, commands, child=bool(parent))
                    )
        first = (
            next((item for item in items[hidden:] if isinstance(item, RawEvent)), None)
            if hidden
            else None
        )
        if first:
            items.append(Rewind(first.key))
        items.append(SessionFact("folder", folder, transcript.modified))
        if title and not title.startswith(_UNTITLED):
            items.append(SessionFact("title", title, transcript.modified))
        yield items

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring.configs import opencode

        return opencode(self.home(), executable)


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
            events.append(
                place.event(0, "user", "message", opencode_commands.as_typed(bare, commands))
            )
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
