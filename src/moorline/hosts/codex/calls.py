"""This module reads Codex's calls and results, which a rollout gives in one form or in two."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, TypedDict, TypeVar, cast

from moorline.hosts import jsonl, questions
from moorline.hosts.base import field
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.codex import batches, code_mode, planning
from moorline.hosts.events import Place, key, text_of
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, RawEvent
from moorline.text import paths

_REMEMBERED = 50
# A command may hold a password, and a whole checksum would confirm a guess at it.
_COMMAND_MASK = 0xFFFF
_Entry = TypeVar("_Entry")


class CallsCursor(TypedDict, total=False):
    """A call is known by a checksum of its id."""

    items: int  # how many calls have come as completed items
    latest: list[int]  # a short checksum of the text of each of the latest of those
    direct: list[int]  # calls that were read from what the model sent
    ended: list[int]  # calls whose result was read
    scripts: list[tuple[int, int, int]]  # a script's call, its offset, and `items` at that time
    polls: list[tuple[int, int]]  # a poll, and the process that it asks after
    running: list[tuple[int, int]]  # a process, and the call that started it


def patch_of(changes: list[tuple[str, str, str]]) -> str:
    """Returns triples of path, kind of change and diff as the text of an `apply_patch` call."""
    return "\n".join(
        f"*** {change.capitalize()} File: {path}\n{diff}" for path, change, diff in changes
    )


class Calls:
    """`place` says where the record with a given id stands."""

    def __init__(self, path: str, cursor: Cursor, place: Callable[[object], Place]) -> None:
        self._path, self._place = path, place
        self._cursor = cast(CallsCursor, cursor)
        self._bookmarks = Bookmarks(path, cursor)
        self.folder = ""  # where the session works now

    def completed(self, item: Record) -> Iterator[Item]:
        kind = item["type"]
        if kind == "CommandExecution":
            output = text_of(item.get("aggregated_output"))
            arguments = {"cmd": item["command"], "workdir": paths.from_host(field(item, "cwd"))}
            yield from self._done(
                item["id"], "exec_command", arguments, output, item.get("exit_code")
            )
        elif kind == "FileChange":
            changes = [
                (path, change["type"], change.get("unified_diff") or change.get("content") or "")
                for path, change in item["changes"].items()
            ]
            output = text_of(item.get("stdout")) + text_of(item.get("stderr"))
            yield from self._done(
                item["id"], "apply_patch", patch_of(changes), output, item["status"] != "completed"
            )
        elif kind == "McpToolCall":
            tool, output = (
                f"mcp__{item['server']}__{item['tool']}",
                text_of((item.get("result") or {}).get("content")),
            )
            yield from self._done(
                item["id"], tool, item.get("arguments"), output, item["status"] != "completed"
            )

    def _done(
        self, call: str, tool: str, arguments: Any, output: str, status: int | None
    ) -> Iterator[Item]:
        """Reads an item, which is a call with its result. In code mode nothing else has it."""
        self._cursor["items"] = self._cursor.get("items", 0) + 1
        _remember(self._cursor.setdefault("latest", []), self._checksum(tool, arguments))
        if key(call) not in self._cursor.get("direct", ()):
            yield self._called(call, tool, arguments)
        yield from self.finished(call, output, status)

    def _checksum(self, tool: str, arguments: Any) -> int:
        return key(self._place("").call("call", "", tool, arguments).text) & _COMMAND_MASK

    def _called(self, call: object, tool: str, arguments: Any) -> RawEvent:
        """A command that ran outside the session's folder says so, as it would in a shell."""
        event = self._place(call).call("call", call, tool, arguments)
        workdir = field(arguments, "workdir") if isinstance(arguments, dict) else ""
        if event.action == "run" and workdir not in ("", ".", self.folder):
            place = f'"{workdir}"' if " " in workdir else workdir
            return event._replace(text=f"cd {place} && {event.text}")
        return event

    def script_began(self, call: object, line_start: int) -> None:
        script = (key(call), line_start, self._cursor.get("items", 0))
        _remember(self._cursor.setdefault("scripts", []), script)

    def finished(
        self, call: object, output: str, status: int | None, hashed: int = 0
    ) -> Iterator[RawEvent]:
        hashed = hashed or key(call)
        if hashed not in self._cursor.get("ended", ()):
            _remember(self._cursor.setdefault("ended", []), hashed)
            result = self._place(call).result(
                "result", call, output, None if status is None else int(status)
            )
            yield result._replace(key=key(self._place(call).scope, hashed), call=hashed)

    def made(self, item: Record) -> Iterator[Item]:
        call = item.get("call_id")
        arguments = (
            json.loads(item["arguments"] or "{}")
            if item["type"] == "function_call"
            else item["input"]
        )
        if item["name"] == "write_stdin" and not arguments.get("chars"):  # a poll of a command
            _remember(
                self._cursor.setdefault("polls", []),
                (key(call), key(str(arguments.get("session_id")))),
            )
            return
        if item["name"] in questions.ASKING_TOOLS:
            self._bookmarks.add(call)
        _remember(self._cursor.setdefault("direct", []), key(call))
        tool = "__".join(filter(None, [item.get("namespace"), item["name"]]))
        yield self._called(call, tool, arguments)

    def output(self, call: object, output: str) -> Iterator[Item]:
        if asked := self._bookmarks.record(call):
            answers, result_key = (
                planning.answers(asked, output),
                key(self._place(call).scope, key(call)),
            )
            if events := questions.exchange(self._place(call), "result", answers, result_key):
                yield from events
                return
        for script, line_start, items in self._cursor.get("scripts", ()):
            if script == key(call):
                yield from self._script(
                    call, line_start, self._cursor.get("items", 0) - items, output
                )
                return
        text, status, process = code_mode.unwrapped(output)
        polled = dict(self._cursor.get("polls", ())).get(key(call), 0)
        started_by = dict(self._cursor.get("running", ())).get(polled, 0)
        if process:
            if not polled:
                _remember(self._cursor.setdefault("running", []), (key(process), key(call)))
            text = f"Process running with session ID {process}\n{text}"
            yield (
                self._place(call)
                .result("so far", call, text, None)
                ._replace(call=started_by or key(call))
            )
        else:
            yield from self.finished(call, text, status, started_by)

    def _script(self, call: object, line_start: int, items: int, output: str) -> Iterator[Item]:
        """In code mode, this keeps the script and its output only if a call left no item."""
        record = next(
            record
            for record in jsonl.records(self._path, {"offset": line_start})
            if isinstance(record, dict)
        )
        script = record["payload"]["input"]
        tools = re.findall(r"\btools\.(\w+)\(", script)
        text, status, _ = code_mode.unwrapped(output)
        batch = batches.paired(script, text) if set(tools) == {"exec_command"} else []
        if tools and max(len(tools), len(batch)) <= items:
            return
        if batch:
            yield from self._batch(call, batch, items)
            return
        if "exec_command" in tools and status is None:
            text, status = batches.joined(text) or (text, status)
        yield self._called(call, *code_mode.described(script, tools))
        yield from self.finished(call, text, status)

    def _batch(
        self, script: object, batch: list[tuple[dict[str, str], batches.Result]], items: int
    ) -> Iterator[RawEvent]:
        """Yields each command with its result, but for the `items` of them that have been read."""
        read = self._cursor.get("latest", [])[-items:] if items else []
        for number, (arguments, result) in enumerate(batch):
            if (checksum := self._checksum("exec_command", arguments)) in read:
                read.remove(checksum)
                continue
            call = f"{script} {number}"
            called = self._called(call, "exec_command", arguments)
            for event in (called, *self.finished(call, *result)):
                yield event._replace(record=str(script))


def _remember(entries: list[_Entry], entry: _Entry) -> None:
    entries[:] = [*entries[-_REMEMBERED:], entry]
