"""Spotting rewinds in a transcript whose records name their parents.

A turn is rewound only when a later prompt branches from before it. Real chains dangle and run through
bookkeeping records, so a parent that cannot be found means file order.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from moorline.hosts import jsonl
from moorline.records import Cursor, Item, RawEvent, Rewind

_REMEMBERED = 200_000  # records; bounds the memory that a huge file takes


Parser = Callable[[jsonl.Record, Cursor], Iterator[Item]]


class Chain:
    """Reads a transcript with `parse`, and adds a `Rewind` wherever a prompt abandons earlier turns."""

    def __init__(self, path: str, parse: Parser) -> None:
        self._path, self._parse = path, parse
        self._prompts: list[int] = []
        self._turn_of: dict[str, int] = {}  # for each record, how many prompts had been made by then
        self._leaf: int | None = None  # on a resumed read, a checksum of the last uuid before it

    def read(self, cursor: Cursor) -> Iterator[list[Item]]:
        self._leaf = cursor.get("leaf") if jsonl.check_place(self._path, cursor) else None
        follow = partial(self._follow, cursor=cursor)
        return (jsonl.parsed(record, follow) for record in jsonl.records(self._path, cursor))

    def _follow(self, record: jsonl.Record, cursor: Cursor) -> Iterator[Item]:
        items = list(self._parse(record, cursor))
        if record.get("uuid") and not record.get("isSidechain"):
            uuid = str(record["uuid"])
            opening = items[0] if items and record["type"] == "user" else None
            if isinstance(opening, RawEvent) and opening.speaker == "user":
                yield from self._prompt(uuid, str(record.get("parentUuid") or ""), opening.key, cursor["line"])
            if len(self._turn_of) >= _REMEMBERED:
                self._turn_of = dict(islice(self._turn_of.items(), _REMEMBERED // 2, None))
            self._turn_of.setdefault(uuid, len(self._prompts))
            cursor["leaf"] = _checksum(uuid)
        yield from items

    def _prompt(self, uuid: str, parent: str, key: int, line: int) -> Iterator[Rewind]:
        if self._leaf is not None and parent and parent not in self._turn_of:
            if _checksum(parent) == self._leaf:
                self._turn_of[parent] = 0
            else:
                self._go_over(line - 1)
        if uuid not in self._turn_of:  # else it is being written again, after a compaction
            abandoned = self._prompts[self._turn_of.get(parent, len(self._prompts)) :]
            self._prompts.append(key)
            yield from map(Rewind, abandoned[:1])

    def _go_over(self, lines: int) -> None:
        """Learn the part that an earlier read covered. Only a prompt that points into it makes this worth doing."""
        self._leaf, self._prompts, self._turn_of = None, [], {}
        earlier: Cursor = {}
        for record in islice(jsonl.records(self._path, earlier), lines):
            jsonl.parsed(record, partial(self._follow, cursor=earlier))


def _checksum(uuid: str) -> int:
    return zlib.crc32(uuid.encode(errors="replace"))
