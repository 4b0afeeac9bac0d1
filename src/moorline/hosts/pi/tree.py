"""This module follows the branches of a pi session.

Each entry names its parent, and the conversation is the path from the newest entry to the root.
`/tree` can go back to any entry, even one in mid-turn or on a branch that was left earlier.
Format 1 has no ids, and a broken line loses one, so a parent that cannot be found means file order.
"""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from moorline.hosts import jsonl
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, RawEvent, Rewind

_ROOT = 0  # the parent of a first entry; the others go by their line numbers, which start at 1


class _Entry(NamedTuple):
    parent: int
    first_key: int  # of its first event that the archive will hold, or 0
    prompt: str  # the user's words, if it has any


def _is_archived(event: RawEvent) -> bool:
    """A result may not be, since those of moorline's own tools are dropped with their calls."""
    return bool(event.text.strip()) and event.kind != "result"


class Tree:
    """This reads the file a second time, and only when a branch or a compaction calls for it."""

    def __init__(self, path: str, parse: Callable[[Record, int], Iterator[Item]]) -> None:
        self._path, self._parse = path, parse
        self._cursor: Cursor = {}
        self._entries: dict[int, _Entry] = {}  # by line, in file order
        self._lines: dict[str, int] = {}  # by id
        self._leaf = _ROOT

    def rewinds(self, record: Record, line: int) -> Iterator[Rewind]:
        """Takes back what the entry on this line leaves, and restores what it returns to."""
        self._read_before(line)
        old, new = self._lineage(self._leaf), self._lineage(self._parent_of(record))
        for lines, undone in ((old - new, False), (new - old, True)):
            for first, until in self._runs(lines):
                yield Rewind(first, until=until, undone=undone)

    def kept_prompts(self, compaction: Record, line: int) -> tuple[str, ...]:
        """Returns the user's messages that stay in the context after the compaction on `line`."""
        self._read_before(line)
        first = self._lines.get(str(compaction.get("firstKeptEntryId")), line)
        if isinstance(index := compaction.get("firstKeptEntryIndex"), int):
            first = index + 1  # format 1 counts lines from 0
        kept = sorted(one for one in self._lineage(self._parent_of(compaction)) if one >= first)
        return tuple(filter(None, (self._entries[one].prompt for one in kept)))

    def _read_before(self, line: int) -> None:
        place = jsonl.place_of(self._cursor)
        records = jsonl.records(self._path, self._cursor)
        while place.get("line", 0) < line - 1 and (record := next(records, None)) is not None:
            if isinstance(record, dict) and record.get("type") != "session":
                self._add(record, place["line"])

    def _add(self, record: Record, line: int) -> None:
        items = jsonl.parsed(record, lambda one: self._parse(one, line))
        events = [item for item in items if isinstance(item, RawEvent) and _is_archived(item)]
        first_key = events[0].key if events else 0
        prompt = "".join(event.text for event in events if event.speaker == "user")
        self._entries[line] = _Entry(self._parent_of(record), first_key, prompt)
        if "id" in record:
            self._lines[str(record["id"])] = line
        self._leaf = line
        edited = self._lines.get(str(record.get("targetId")))
        if edited and record.get("type") == "context_edit":  # the model may no longer see its words
            self._entries[edited] = self._entries[edited]._replace(prompt="")

    def _parent_of(self, record: Record) -> int:
        if record.get("parentId", "") is None:
            return _ROOT
        return self._lines.get(str(record.get("parentId")), self._leaf)

    def _lineage(self, line: int) -> set[int]:
        lines = set()
        while line != _ROOT:
            lines.add(line)
            line = self._entries[line].parent
        return lines

    def _runs(self, lines: set[int]) -> Iterator[tuple[int, int]]:
        """Yields the key at which each run of these lines starts, and the key after it, or 0."""
        with_events = (line for line, entry in self._entries.items() if entry.first_key)
        start = 0
        for is_chosen, run in groupby(with_events, lines.__contains__):
            first_key = self._entries[next(run)].first_key
            if start:
                yield start, first_key
            start = first_key if is_chosen else 0
        if start:
            yield start, 0
