"""This module turns Cursor's records into events. They have no ids, and no tool's result.

A resumed session's file is written anew, so all of it is read each time.
"""

import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from moorline.hosts import jsonl
from moorline.hosts.events import Place, text_of, within
from moorline.hosts.jsonl import Record
from moorline.limits import FILE_BYTES
from moorline.records import Cursor, Item, RawEvent, Rewind, Skip, Transcript

# A block may hold a password, and a whole checksum would confirm a guess at it.
_CHECKSUM_MASK = 0x3FF
_HIDDEN_THINKING = "[REDACTED]"
_NO_RESULT = "(outcome unrecorded)"
_UNSPOKEN_BLOCKS = ("image", "thinking", "reasoning", "redacted-reasoning")
_OPENING_TAG = re.compile(r"<(\w+)(?: [^<>]*)?>")
# For example: Monday, Aug 24, 2026, 3:01 PM (UTC+5:30)
_TIMESTAMP = re.compile(
    r"\w+, (?P<local>.+ [AP]M) \(UTC(?:(?P<sign>[+-])(?P<hours>\d+)(?::(?P<minutes>\d+))?)?\)"
)
# These are Cursor's names for the usual tools and arguments, with those that `events` knows.
_TOOLS = {"StrReplace": "edit", "ApplyPatch": "apply_patch"}
_ARGUMENTS = {"contents": "content", "working_directory": "workdir"}


def read(transcript: Transcript, cursor: Cursor) -> list[Item]:
    """A turn that is taken back leaves the file, so all is rewound and what stands is listed."""
    if os.path.getsize(transcript.path) > FILE_BYTES:
        raise OSError(f"it is larger than the limit of {FILE_BYTES >> 20} MiB")
    cursor.pop("skips", None)  # they are about to be counted again
    reader = _Reader(transcript)
    items: list[Item] = [Rewind()]
    for record in jsonl.records(transcript.path, {}):
        items += jsonl.parsed(record, reader.parse)
    return items


class _Reader:
    def __init__(self, transcript: Transcript) -> None:
        self._session = transcript.session
        # A turn shares its prompt's time. Early versions wrote none, and then the file's stands in.
        self._time = transcript.modified
        self._seen = Counter[str]()

    def parse(self, record: Record) -> Iterator[Item]:
        role = record.get("role")
        if role == "user":
            yield from self._prompt(text_of(record["message"]["content"]))
        elif role == "assistant":
            content = record["message"]["content"]
            blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
            for block in blocks:
                yield from jsonl.parsed(block, self._block)
        elif record.get("type") != "turn_ended":
            yield jsonl.unknown(role or record.get("type"))

    def _place(self, *content: Any) -> Place:
        """A block is known by what it holds, so that it keeps its key when other lines move."""
        raw = json.dumps(content, sort_keys=True).encode()
        name = f"{len(raw):x}{zlib.crc32(raw) & _CHECKSUM_MASK:03x}"
        self._seen[name] += 1
        return Place(self._session, f"{name}{self._seen[name]:04x}", self._time)

    def _prompt(self, text: str) -> Iterator[Item]:
        """Cursor's own messages have the user's role too, but no `user_query`."""
        before, typed = _split_at_query(text)
        self._time = _seconds(within(before, "timestamp")) or self._time
        if typed and "/" in self._session:
            yield self._place("task", typed).event(0, "agent", "message", typed, action="task")
        elif typed:
            yield self._place("user", typed).event(0, "user", "message", typed)
        elif text.strip() and not _OPENING_TAG.search(text):
            yield Skip("message of unknown speaker")

    def _block(self, block: Record) -> Iterator[Item]:
        if block["type"] == "text":
            text = block["text"].strip().removesuffix(_HIDDEN_THINKING).strip()
            yield self._place("agent", text).event(0, "agent", "message", text)
        elif block["type"] == "tool_use":
            yield from self._call(block["name"], block.get("input"))
        elif block["type"] not in _UNSPOKEN_BLOCKS:
            yield jsonl.unknown(block["type"])

    def _call(self, name: str, given: Any) -> Iterator[RawEvent]:
        place = self._place(name, given)
        if name == "CallMcpTool":
            name, given = f"mcp__{given['server']}__{given['toolName']}", given.get("arguments")
        elif isinstance(given, dict):
            given = {_ARGUMENTS.get(label, label): value for label, value in given.items()}
        call = place.call(0, place.record, _TOOLS.get(name, name), given)
        yield call._replace(tool=str(name))
        # An edit with no result would count for nothing. Of a command, nothing is assumed.
        if call.action in ("create", "edit") and name != "Shell":
            yield place.result(1, place.record, _NO_RESULT, None)


def _split_at_query(text: str) -> tuple[str, str]:
    """Returns what Cursor put first, and what was typed. A tag in an attachment does not count."""
    position = 0
    while tag := _OPENING_TAG.search(text, position):
        if tag[1] == "user_query":
            return text[: tag.start()], text[tag.end() :].rpartition("</user_query>")[0].strip()
        position = max(tag.end(), text.find(f"</{tag[1]}>", tag.end()))
    return text, ""


def _seconds(stamp: str) -> float:
    """Returns 0 for a time in a form that is not known."""
    if not (parts := _TIMESTAMP.fullmatch(" ".join(stamp.split()))):
        return 0.0
    try:
        local = datetime.strptime(parts["local"], "%b %d, %Y, %I:%M %p").replace(tzinfo=UTC)
        offset = timedelta(hours=int(parts["hours"] or 0), minutes=int(parts["minutes"] or 0))
        return (local + offset if parts["sign"] == "-" else local - offset).timestamp()
    except (ValueError, OverflowError):
        return 0.0
