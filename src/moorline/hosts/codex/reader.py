"""Codex's records as events.

A rollout says most things twice: as a `response_item` (what the model saw) and as an `event_msg`, which in the
current format is an item. Messages come from the second, since `role: user` does not mean that the user wrote it.
Direct calls come from the first, since a denied command or a rejected patch leaves no item. Both forms of a result
get one key, so whichever comes first is kept.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from moorline.hosts import jsonl
from moorline.hosts.base import field
from moorline.hosts.codex import cards
from moorline.hosts.events import Place, began_turn, key, text_of, undo_turns
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, RawEvent
from moorline.text.dates import seconds

_BOOKKEEPING = frozenset(
    {"inter_agent_communication_metadata", "session_meta", "token_usage_record", "turn_context", "world_state"}
)
_FROM_HOST = ("<environment_context>", "<subagent_notification>", "<turn_aborted>", "# AGENTS.md instructions")
_IDE_REQUEST = "## My request for Codex:"
_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_REMEMBERED = 50


def own_words(text: str) -> str:
    """An editor extension puts its open tabs before what the user typed."""
    return text.partition(_IDE_REQUEST)[2].strip() if text.lstrip().startswith("# ") and _IDE_REQUEST in text else text


def patch_of(changes: list[tuple[str, str, str]]) -> str:
    """(path, add | update | delete, diff) triples in the form of an `apply_patch` call."""
    return "\n".join(f"*** {change.capitalize()} File: {path}\n{diff}" for path, change, diff in changes)


class Reader:
    def __init__(self, path: str, file_id: str, metas: list[Record], subagent: bool, cursor: Cursor) -> None:
        self._path, self._cursor, self._subagent = path, cursor, subagent
        self._thread = field(metas[0], "id")
        self._items = metas[0].get("history_mode") == "paginated"
        self._own_from = metas[0].get("subagent_history_start_ordinal") or 0
        # A legacy fork copies its parent's lines, `session_meta` included. Sharing a scope makes them one event.
        self._copied = field(metas[-1], "id") != self._thread
        self._scope = field(metas[-1], "id") if self._copied and not self._items else file_id
        self._line_start = cursor.get("offset", 0)
        self._time = 0.0

    def parse(self, record: Record) -> Iterator[Item]:
        start, self._line_start = self._line_start, self._cursor["offset"]
        kind, payload = record["type"], record.get("payload")
        self._time = seconds(record.get("timestamp"))
        if kind in _BOOKKEEPING or self._inherited(record):
            return
        if kind == "event_msg":
            yield from self._event(payload)
        elif kind == "response_item":
            yield from self._response(payload, start)
        elif kind == "compacted":
            yield from self._compaction(payload)
        else:
            yield jsonl.unknown(kind)

    def _inherited(self, record: Record) -> bool:
        """Whether this is a subagent's copy of its parent's history."""
        if self._items or not (self._subagent and self._copied):
            return bool(record.get("ordinal", 0) < self._own_from)
        if record["payload"].get("type") == "task_started":  # 0.118: ids are time-ordered, and nothing else tells
            self._cursor["own"] = field(record["payload"], "turn_id") > self._thread
        return not self._cursor.get("own")

    def _place(self, record: object) -> Place:
        return Place(self._scope, str(record), self._time)

    def _unnamed(self, text: str) -> Place:
        """A place for a record with no id: its turn, its number among the turn's prompts and its content."""
        turn, prompts = self._cursor.get("turn", (0, 0))
        return self._place(f"{key(turn, prompts, text):x}")

    def _prompt(self, place: Place, text: str) -> Iterator[Item]:
        if self._subagent:
            yield place.event(0, "agent", "message", text, action="task")
        elif not text.startswith(_FROM_HOST):
            prompt = place.event(0, "user", "message", own_words(text))
            began_turn(self._cursor, prompt)
            yield prompt

    def _event(self, event: Any) -> Iterator[Item]:
        kind = event["type"]
        if kind == "item_completed" and self._items:
            yield from self._item(event["item"])
        elif kind == "task_started" and event.get("turn_id"):
            self._cursor["turn"] = (key(event["turn_id"]), 0)
        elif kind == "user_message" and not self._items:
            turn, prompts = self._cursor.get("turn", (0, 0))
            self._cursor["turn"] = (turn, prompts + 1)
            yield from self._prompt(self._unnamed(text := text_of(event["message"])), text)
        elif kind == "agent_message" and not self._items:
            yield self._unnamed(f"agent {event['message']}").event(0, "agent", "message", text_of(event["message"]))
        elif kind == "exec_command_end":
            yield from self._finished(event["call_id"], text_of(event.get("aggregated_output")), event.get("exit_code"))
        elif kind == "thread_rolled_back":
            yield from undo_turns(self._cursor, event["num_turns"])

    def _item(self, item: Record) -> Iterator[Item]:
        kind, place = item["type"], self._place(item["id"])
        if kind == "UserMessage":
            yield from self._prompt(place, text_of(item["content"]))
        elif kind == "AgentMessage":
            yield place.event(0, "agent", "message", text_of(item["content"]))
        elif kind == "CommandExecution":
            output = text_of(item.get("aggregated_output"))
            yield from self._done(item["id"], "exec_command", {"cmd": item["command"]}, output, item.get("exit_code"))
        elif kind == "FileChange":
            changes = [
                (path, change["type"], change.get("unified_diff") or change.get("content") or "")
                for path, change in item["changes"].items()
            ]
            output = text_of(item.get("stdout")) + text_of(item.get("stderr"))
            yield from self._done(item["id"], "apply_patch", patch_of(changes), output, item["status"] != "completed")
        elif kind == "McpToolCall":
            tool, output = f"mcp__{item['server']}__{item['tool']}", text_of((item.get("result") or {}).get("content"))
            yield from self._done(item["id"], tool, item.get("arguments"), output, item["status"] != "completed")

    def _done(self, call: str, tool: str, arguments: Any, output: str, status: int | None) -> Iterator[Item]:
        """An item: a call and its result at once. In code mode nothing else describes the call."""
        self._cursor["items"] = self._cursor.get("items", 0) + 1
        if key(call) not in self._cursor.get("direct", ()):
            yield self._place(call).call("call", call, tool, arguments)
        yield from self._finished(call, output, status)

    def _note(self, name: str, value: object) -> None:
        self._cursor[name] = [*self._cursor.get(name, [])[-_REMEMBERED:], value]

    def _finished(self, call: object, output: str, status: int | None, hashed: int = 0) -> Iterator[RawEvent]:
        hashed = hashed or key(call)
        if hashed not in self._cursor.get("ended", ()):
            self._note("ended", hashed)
            result = self._place(call).result("result", call, output, None if status is None else int(status))
            yield result._replace(key=key(self._scope, hashed), call=hashed)

    def _response(self, item: Any, line_start: int) -> Iterator[Item]:
        kind, call = item["type"], item.get("call_id")
        if kind != "message" or item["role"] == "assistant":
            cards.work_resumed(self._cursor)
        if kind == "message" and item["role"] == "developer":
            cards.injected(self._cursor, text_of(item["content"]))
        elif kind == "agent_message":  # between agents; a task's own text is encrypted
            text = text_of(item["content"])
            if self._subagent and "NEW_TASK" in text[:40]:
                yield self._unnamed(text).event(0, "agent", "message", text, action="task")
            else:  # not this session's agent speaking
                yield self._unnamed(text).event(0, "host", "message", text)
        elif kind == "custom_tool_call" and item["name"] == "exec":
            self._note("scripts", (key(call), line_start, self._cursor.get("items", 0)))
        elif kind in ("function_call", "custom_tool_call"):
            arguments = json.loads(item["arguments"] or "{}") if kind == "function_call" else item["input"]
            if item["name"] == "write_stdin" and not arguments.get("chars"):  # a poll of a command still running
                self._note("polls", (key(call), key(str(arguments.get("session_id")))))
            else:
                self._note("direct", key(call))
                tool = "__".join(filter(None, [item.get("namespace"), item["name"]]))
                yield self._place(call).call("call", call, tool, arguments)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self._output(call, text_of(item["output"]))

    def _output(self, call: object, output: str) -> Iterator[Item]:
        for script, line_start, items in self._cursor.get("scripts", ()):
            if script == key(call):
                yield from self._script(call, line_start, self._cursor.get("items", 0) - items, output)
                return
        text, status, process = _unwrapped(output)
        polled = dict(self._cursor.get("polls", ())).get(key(call))
        started_by = dict(self._cursor.get("running", ())).get(polled, 0)
        if process:
            if not polled:
                self._note("running", (key(process), key(call)))
            yield self._place(call).result("so far", call, text, None)._replace(call=started_by or key(call))
        else:
            yield from self._finished(call, text, status, started_by)

    def _script(self, call: object, line_start: int, items: int, output: str) -> Iterator[Item]:
        """Code mode: keep the JavaScript and its printout only if some call in it left no item."""
        record = next(
            record for record in jsonl.records(self._path, {"offset": line_start}) if isinstance(record, dict)
        )
        script = record["payload"]["input"]
        tools = re.findall(r"\btools\.(\w+)\(", script)
        if tools and len(tools) <= items:
            return
        place = self._place(call)
        commands = re.findall(rf"\bcmd\"?: ?{_STRING}", script)
        patch = re.search(r'"\*\*\* Begin Patch(?:[^"\\\n]|\\.)*+"', script)
        if own := [tool for tool in tools if "moorline" in tool]:
            yield place.call("call", call, own[0], {})
        elif tools == ["update_plan"]:
            steps = re.findall(rf"\bstep\"?: ?{_STRING},\s*\"?status\"?: ?\"(\w+)\"", script)
            plan = [{"step": _string(text), "status": status} for text, status in steps]
            yield place.call("call", call, "update_plan", {"plan": plan})
        elif patch:
            yield place.call("call", call, "apply_patch", _string(patch[0]))
        elif commands:
            yield place.call("call", call, "exec_command", "\n".join(map(_string, commands)))
        else:
            yield place.call("call", call, "exec", script)
        yield from self._finished(call, *_unwrapped(output)[:2])

    def _compaction(self, payload: Any) -> Iterator[Item]:
        cards.compacted(self._cursor)
        history = payload.get("replacement_history") or []
        contents = [item.get("content") or [] for item in history if item.get("role") == "user"]
        # An attached image adds blocks of its own around the typed one.
        kept = tuple(own_words(text_of(part)) for blocks in contents for part in (blocks, *([b] for b in blocks)))
        count = self._cursor["compactions"] = self._cursor.get("compactions", 0) + 1
        place = self._unnamed(f"compaction {payload.get('window_number', count)}")
        yield place.event(0, "host", "compaction", "The context was compacted.", kept=kept)
        # After a fixed first line. A remote compaction has none that can be read.
        message = text_of(payload.get("message"))
        yield place.event(1, "host", "summary", message.partition("\n")[2] or message)


def _string(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:  # an escape that JavaScript has and JSON lacks
        return literal[1:-1]


def _unwrapped(output: str) -> tuple[str, int | None, str]:
    """A tool's own output, its exit status, and the id of its process if that is still running."""
    header, found, body = output.partition("\nOutput:\n")
    if not found or len(header) > 400:
        header, body = "", output
    status = re.search(r"(?:exited with code|Exit code:) (\d+)", header)
    running = re.search(r"running with session ID (\d+)", header)
    failed = header.startswith("Script failed") or body.startswith("apply_patch verification failed")
    code = int(status[1]) if status else 1 if failed else None
    if body.lstrip().startswith('{"'):  # code mode prints the result as JSON, and so did the oldest shell tool
        try:
            printed = json.loads(body)
            return str(printed["output"]), printed.get("metadata", printed).get("exit_code"), ""
        except jsonl.MALFORMED:
            pass
    return body, code, running[1] if running else ""
