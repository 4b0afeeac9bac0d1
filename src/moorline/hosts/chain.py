"""Spotting rewinds in a transcript whose records name their parents.

A turn is rewound only when a later prompt branches from before it. Real chains dangle and run through
bookkeeping records, so a parent that cannot be found means file order.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from moorline.hosts import jsonl
from moorline.hosts.events import key
from moorline.records import Cursor, Item, RawEvent, Rewind

_REMEMBERED = 200_000  # records; bounds the memory that a huge file takes


Parser = Callable[[jsonl.Record, Cursor], Iterator[Item]]


class Chain:
    """Reads a transcript with `parse`, and adds a `Rewind` wherever a prompt abandons earlier turns."""

    def __init__(self, path: str, parse: Parser) -> None:
        self._path, self._parse = path, parse
        self._prompts: list[int] = []
        self._turn_of: dict[int, int] = {}  # for each record, how many prompts had been made by then
        self._resumed = False

    def read(self, cursor: Cursor) -> Iterator[list[Item]]:
        self._resumed = jsonl.check_place(self._path, cursor)
        self._turn_of = {cursor["leaf"]: 0} if "leaf" in cursor else {}
        for record in jsonl.records(self._path, cursor):
            yield jsonl.parsed(record, lambda record: self._follow(record, cursor))

    def _follow(self, record: jsonl.Record, cursor: Cursor) -> Iterator[Item]:
        items = list(self._parse(record, cursor))
        if record.get("uuid") and not record.get("isSidechain"):
            uuid, parent = key(record["uuid"]), key(record.get("parentUuid"))
            opening = items[0] if items and record["type"] == "user" else None
            if isinstance(opening, RawEvent) and opening.speaker == "user":
                if self._resumed and record.get("parentUuid") and parent not in self._turn_of:
                    self._go_over(cursor["line"] - 1)
                if uuid not in self._turn_of:  # else it is being written again, after a compaction
                    abandoned = self._prompts[self._turn_of.get(parent, len(self._prompts)) :]
                    yield from map(Rewind, abandoned[:1])
                    self._prompts.append(opening.key)
            if len(self._turn_of) >= _REMEMBERED:
                self._turn_of = dict(islice(self._turn_of.items(), _REMEMBERED // 2, None))
            self._turn_of.setdefault(uuid, len(self._prompts))
            cursor["leaf"] = uuid
        yield from items

    def _go_over(self, lines: int) -> None:
        """Learn the part that an earlier read covered. Only a prompt that points into it makes this worth doing."""
        self._resumed, self._prompts, self._turn_of = False, [], {}
        earlier: Cursor = {}
        for record in islice(jsonl.records(self._path, earlier), lines):
            jsonl.parsed(record, lambda record: self._follow(record, earlier))
