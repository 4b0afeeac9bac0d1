"""This module turns pi's records, of formats 1 to 3, into events."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict, cast

from moorline.hosts import jsonl
from moorline.hosts.bookmarks import Bookmarks
from moorline.hosts.events import Place, key, rooted, text_of
from moorline.hosts.jsonl import Record
from moorline.hosts.pi import prompts
from moorline.hosts.pi.tree import Tree
from moorline.records import Cursor, Item, RawEvent, SessionFact, Transcript
from moorline.text.dates import seconds

_BOOKKEEPING = frozenset(
    "context_edit custom custom_message label model_change thinking_level_change usage".split()
)
_INJECTED_ROLES = ("system", "custom", "hookMessage")  # the last is format 2's name for `custom`
_RUN_ENTRY = "moorline-run"  # the extension writes it, since pi does not record how it was run
_EXIT_CODE = re.compile(r"Command exited with code (\d{1,10})\s*\Z")


class PiCursor(TypedDict, total=False):
    last_entry: int  # a checksum of the last entry's id
    begun: bool  # whether the session has had an event


class Reader:
    """`folder` is where the session was launched, and `home` holds pi's settings."""

    def __init__(self, transcript: Transcript, folder: str, home: Path) -> None:
        self._transcript, self._folder = transcript, folder
        self._templates = prompts.templates_in([Path(folder, ".pi"), home])
        self._tree = Tree(transcript.path, self._items)

    def read(self, cursor: Cursor) -> Iterator[list[Item]]:
        return jsonl.read(self._transcript.path, cursor, lambda one: self._follow(one, cursor))

    def _follow(self, record: Record, cursor: Cursor) -> Iterator[Item]:
        line, own = jsonl.place_of(cursor)["line"], cast(PiCursor, cursor)
        if "parentId" in record:
            if "last_entry" in own and own["last_entry"] != key(record["parentId"]):
                yield from self._tree.rewinds(record, line)
            own["last_entry"] = key(record.get("id"))
        # It is parsed apart, so that a malformed entry still moves the conversation to its branch.
        items = jsonl.parsed(record, lambda one: self._items(one, line))
        if not own.get("begun"):
            items += self._early_title(record, items, cursor)
        for item in items:
            if isinstance(item, RawEvent) and item.kind == "compaction":
                yield item._replace(kept=self._tree.kept_prompts(record, line))
            else:
                yield item

    def _early_title(self, record: Record, items: list[Item], cursor: Cursor) -> list[Item]:
        """Repeats the name that `--name` gave, since a title is kept only after an event."""
        bookmarks = Bookmarks(self._transcript.path, cursor)
        bookmarks.advance()
        if record.get("type") == "session_info":
            bookmarks.add("title")
        if not any(isinstance(item, RawEvent) for item in items):
            return []
        cast(PiCursor, cursor)["begun"] = True
        naming = bookmarks.record("title")
        return list(self._items(naming, 0)) if naming else []

    def _items(self, record: Record, line: int) -> Iterator[Item]:
        kind, time = record["type"], seconds(record.get("timestamp"))
        # pi gives the entries of format 1 random ids when it loads them, so keys use times.
        when = str(time or f"{self._transcript.session} {line}")
        place = Place(f"pi {when}", kind, time)
        events: list[RawEvent] = []
        if kind == "message":
            role = record["message"]["role"]
            if role not in ("user", "assistant", "toolResult", "bashExecution", *_INJECTED_ROLES):
                yield jsonl.unknown(f"message/{role}")
            events += self._message(record["message"], place)
        elif kind == "compaction":
            events.append(place.event(0, "host", "compaction", "The context was compacted."))
            events.append(place.event(1, "host", "summary", record["summary"]))
        elif kind == "branch_summary":  # it tells of the branch that was left, and replaces nothing
            events.append(place.event(0, "host", "message", record["summary"]))
        elif kind == "session":
            yield SessionFact("folder", self._folder, time)
        elif kind == "session_info":
            if title := text_of(record.get("name")):
                yield SessionFact("title", title, time)
        elif kind == "custom" and record.get("customType") == _RUN_ENTRY:
            yield SessionFact("scripted", "yes" if record["data"]["scripted"] else "no", time)
        elif kind not in _BOOKKEEPING:
            yield jsonl.unknown(kind)
        for event in events:
            yield event._replace(record=str(record.get("id", line)))

    def _message(self, message: Record, place: Place) -> Iterator[RawEvent]:
        role, text = message["role"], text_of(message.get("content"))
        # Queued prompts and the results of parallel calls can be logged in one millisecond.
        identity = (role, message.get("timestamp"), message.get("toolCallId"), len(text))
        place = place._replace(record=str(identity))
        if role == "user":
            yield place.event(0, "user", "message", prompts.as_typed(text, self._templates))
        elif role == "assistant":
            yield from self._reply(message, place)
        elif role == "toolResult":
            yield place.result(0, message["toolCallId"], text, _status(message, text))
        elif role == "bashExecution" and not message.get("excludeFromContext"):
            # The user ran it with `!`. With `!!` they keep it from the model, and so from memory.
            yield place.call(0, "!", "bash", {"command": message["command"]})
            yield place.result(1, "!", message["output"], message.get("exitCode"))

    def _reply(self, message: Record, place: Place) -> Iterator[RawEvent]:
        yield place.event("text", "agent", "message", text_of(message["content"]))
        if message.get("stopReason") in ("aborted", "error"):
            return  # pi runs none of the calls of a reply that was cut short
        for number, block in enumerate(message["content"]):
            if isinstance(block, dict) and block.get("type") == "toolCall":
                arguments = block.get("arguments")
                if block["name"] == "edit" and isinstance(arguments, dict):
                    arguments = _usual_edit(arguments)
                yield rooted(
                    place.call(number, block["id"], block["name"], arguments), self._folder
                )


def _status(result: Record, text: str) -> int:
    if not result.get("isError"):
        return 0
    code = _EXIT_CODE.search(text)
    return int(code[1]) if code else 1


def _usual_edit(arguments: Record) -> dict[str, Any]:
    """Renames the arguments as other hosts have them. Older versions made one edit in a call."""
    edits = arguments.get("edits")
    if not isinstance(edits, list):
        edits = [arguments]
    usual = [{"old_string": one.get("oldText"), "new_string": one.get("newText")} for one in edits]
    return {"path": arguments.get("path"), "edits": usual}
