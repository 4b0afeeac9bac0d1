"""This module turns Copilot CLI's records into events."""

import re
from collections.abc import Iterator
from typing import TypedDict, cast

from moorline.hosts import facts, jsonl, questions
from moorline.hosts.base import field
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.copilot import folders
from moorline.hosts.events import NOT_RUN, Place, key, text_of
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, Move, Rewind, Transcript
from moorline.text.dates import seconds

# A type is a family and a name, as in `hook.start`. The rest of these families keep books, or
# repeat prompts and injected text. Nearly every release adds to them.
_BOOKKEEPING = frozenset(
    """abort agent assistant auto_mode_switch capabilities command commands elicitation
    exit_plan_mode external_tool hook human_response mcp mcp_app model pending_messages permission
    prompt_cache_break sampling sandbox session session_limits_exhausted skill subagent system tool
    tool_search ui user_input workflow""".split()
)
_CALL_RECORDS = ("tool.execution_start", "tool.user_requested", "external_tool.requested")
# The first sets the status line. What the second says comes again as `session.task_complete`.
_SILENT_TOOLS = ("report_intent", "task_complete")
_CALLS_REMEMBERED = 50  # more than the calls that an agent makes at once
# As in "<exited with exit code 1>" (1.0.20) and "<shellId: 0 completed with exit code 3>".
_EXIT_LINE = re.compile(r"\n?<[^<>\n]* with exit code (-?\d{1,10})>\s*\Z")
_EXIT_LINE_CHARS = 200
_ANSWER = re.compile(r"User (?:selected|responded):\s*(.+)", re.DOTALL)


class CopilotCursor(TypedDict, total=False):
    requested: dict[str, int]  # the latest calls' keys, each with 1 if its tool is silent
    top: int  # a checksum of the repository or folder that the session is in


def read(transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
    """A rewind cuts the file short. Then all is taken back, and what stands is read again."""
    was_read = bool(jsonl.place_of(cursor).get("offset"))
    if was_read and not jsonl.check_place(transcript.path, cursor):
        yield [Rewind()]
    yield from jsonl.read(transcript.path, cursor, _Reader(transcript, cursor).parse)


class _Reader:
    def __init__(self, transcript: Transcript, cursor: Cursor) -> None:
        self._session, self._cursor = transcript.session, cursor
        self._bookmarks = Bookmarks(transcript.path, cursor)
        self._state = cast(CopilotCursor, cursor)
        self._requested = self._state.setdefault("requested", {})

    def parse(self, record: Record) -> Iterator[Item]:
        self._bookmarks.advance()
        kind, data = record["type"], record.get("data") or {}
        had_begun = facts.has_begun(self._cursor)
        items = list(self._items(kind, data, self._place(record, data)))
        if not record.get("agentId") and (context := folders.context_of(record)):
            self._bookmarks.add("context")
            items += self._move(context)
        elif items and not had_begun:  # a session keeps no fact that comes before its first event
            context = folders.context_of(self._bookmarks.record("context"))
        else:
            context = {}
        stated: facts.Stated = {"branch": field(context, "branch"), "folder": field(context, "cwd")}
        return facts.with_facts(items, stated, self._cursor)

    def _move(self, context: Record) -> Iterator[Move]:
        if folder := field(context, "cwd"):
            top = key(folders.top_folder(context))
            if self._state.setdefault("top", top) != top:
                self._state["top"] = top
                yield Move(folder)

    def _place(self, record: Record, data: Record) -> Place:
        """A record's own id is enough, so a fork's copy of it is the same event."""
        time = seconds(record.get("timestamp"))
        of_subagent = bool(record.get("agentId") or data.get("parentToolCallId"))
        if own_id := field(record, "id"):
            return Place(f"copilot {time}", own_id, time, of_subagent)
        return Place(self._session, str(jsonl.place_of(self._cursor)["line"]), time, of_subagent)

    def _items(self, kind: str, data: Record, place: Place) -> Iterator[Item]:
        if kind == "user.message":
            yield from _prompt(data, place)
        elif kind == "assistant.message":
            yield place.event(0, "agent", "message", text_of(data.get("content")))
            for block, request in enumerate(data.get("toolRequests") or (), 1):
                yield from self._call(place, block, request["name"], request)
        elif kind in _CALL_RECORDS:
            if str(key(data["toolCallId"])) not in self._requested:
                yield from self._call(place, 0, data["toolName"], data)
        elif kind == "tool.execution_complete":
            yield from self._result(data, place)
        elif kind == "session.task_complete":
            yield place.event(0, "agent", "message", text_of(data.get("summary")))
        elif kind == "session.compaction_complete":
            if data.get("success"):
                yield place.event(0, "host", "compaction", "The context was compacted.")
                yield place.event(1, "host", "summary", text_of(data.get("summaryContent")))
        elif kind.partition(".")[0] not in _BOOKKEEPING:
            yield jsonl.unknown(kind)

    def _call(self, place: Place, block: int, tool: str, request: Record) -> Iterator[Item]:
        call, arguments = request["toolCallId"], request.get("arguments") or {}
        requested = self._requested
        requested[str(key(call))] = int(tool in _SILENT_TOOLS)
        if len(requested) > _CALLS_REMEMBERED:
            del requested[next(iter(requested))]
        if tool in _SILENT_TOOLS:
            return
        if tool in questions.ASKING_TOOLS:
            self._bookmarks.add(call)
        if tool == "str_replace_editor":  # the one file tool of old versions
            command = arguments["command"]
            tool = command if command in ("view", "create") else "edit"
        yield place.call(block, call, tool, arguments)

    def _result(self, data: Record, place: Place) -> Iterator[Item]:
        call = data["toolCallId"]
        if self._requested.get(str(key(call))):
            return
        if data.get("success") is False:
            yield from _failure(call, data, place)
            return
        text = text_of((data.get("result") or {}).get("content"))
        said = _ANSWER.match(text)
        if said and (question := _question(self._bookmarks.record(call), call)):
            yield from questions.exchange(place, 0, [questions.Answer(question, said[1].strip())])
            return
        # `success` is true of a command that failed, and old versions give its status only as text.
        status = 0
        if ending := _EXIT_LINE.search(text, max(len(text) - _EXIT_LINE_CHARS, 0)):
            text, status = text[: ending.start()], int(ending[1])
        status = (data.get("shellExecution") or {}).get("exitCode", status)
        yield place.result(0, call, text, status)


def _prompt(data: Record, place: Place) -> Iterator[Item]:
    """`content` is what was typed. Text that a skill, an agent or the host sent has a `source`."""
    text, source = text_of(data["content"]), data.get("source") or "user"
    if place.of_subagent or source.startswith("agent"):
        yield place.event(0, "agent", "message", text, action="task")
    elif source == "user" and not data.get("isAutopilotContinuation"):
        attached = (field(one, "path") for one in data.get("attachments") or ())
        yield place.event(0, "user", "message", text, paths=tuple(filter(None, attached)))


def _failure(call: str, data: Record, place: Place) -> Iterator[Item]:
    error = data.get("error") or {}
    text = text_of(error.get("message")) or text_of((data.get("result") or {}).get("content"))
    if error.get("code") == "rejected" or text.startswith("The user rejected this tool call"):
        yield from questions.refusal(place, 0, call, text.partition("User feedback:")[2])
    else:
        yield place.result(0, call, text, NOT_RUN if error.get("code") == "denied" else 1)


def _question(record: Record, call: str) -> str:
    """Returns what `call` asked, if it is in the record. A form has a `message` for a question."""
    data = record.get("data", {})
    for request in data.get("toolRequests") or [data]:
        if request.get("toolCallId") == call:
            return field(request["arguments"], "question") or field(request["arguments"], "message")
    return ""
