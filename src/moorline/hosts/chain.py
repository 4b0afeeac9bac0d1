"""Spotting rewinds in a transcript whose records name their parents.

A turn is rewound only when a later prompt branches from before it. Real chains dangle and run
through bookkeeping records, so a parent that cannot be found means file order.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import cast

from moorline.hosts import jsonl
from moorline.records import Cursor, Item, RawEvent, Rewind

_REMEMBERED = 200_000  # records; bounds the memory that a huge file takes


Parser = Callable[[jsonl.Record, Cursor], Iterator[Item]]


class ChainCursor(jsonl.FileCursor, total=False):
    leaf: int  # a checksum of the last record's uuid


class Chain:
    """Reads a transcript with `parse`, and adds a `Rewind` wherever a prompt abandons earlier
    turns.
    """

    def __init__(self, path: str, parse: Parser) -> None:
        self._path, self._parse = path, parse
        self._prompts: list[int] = []
        # For each record, how many prompts had been made by then.
        self._turn_of: dict[str, int] = {}
        self._resumed = False  # whether records lie before those that this read has seen
        self._leaf: int | None = None  # on a resumed read, a checksum of the last uuid before it
        self._line_start = 0

    def read(self, cursor: Cursor) -> Iterator[list[Item]]:
        self._resumed = jsonl.check_place(self._path, cursor)
        place = cast(ChainCursor, cursor)
        self._leaf = place.get("leaf")
        self._line_start = place.get("offset", 0)
        follow = partial(self._follow, cursor=cursor)
        for record in jsonl.records(self._path, cursor):
            items = jsonl.parsed(record, follow)
            self._line_start = place["offset"]
            yield items

    def _follow(self, record: jsonl.Record, cursor: Cursor) -> Iterator[Item]:
        items = list(self._parse(record, cursor))
        if _in_chain(record):
            uuid = str(record["uuid"])
            if key := _prompt_key(record, items):
                yield from self._prompt(uuid, str(record.get("parentUuid") or ""), key)
            if len(self._turn_of) >= _REMEMBERED:
                self._turn_of = dict(islice(self._turn_of.items(), _REMEMBERED // 2, None))
            self._turn_of.setdefault(uuid, len(self._prompts))
            cast(ChainCursor, cursor)["leaf"] = _checksum(uuid)
        yield from items

    def _prompt(self, uuid: str, parent: str, key: int) -> Iterator[Rewind]:
        if uuid in self._turn_of:  # it is being written again, after a compaction
            return
        abandoned = []
        if parent in self._turn_of:
            abandoned = self._prompts[self._turn_of[parent] :]
        elif self._resumed and _checksum(parent) == self._leaf:
            abandoned = self._prompts[:1]
        elif self._resumed and parent:
            abandoned = list(islice(self._prompts_after(parent), 1))
            if abandoned and self._is_repeat(uuid, self._line_start):
                return
        self._prompts.append(key)
        yield from map(Rewind, abandoned[:1])

    def _prompts_after(self, parent: str) -> Iterator[int]:
        """The keys of the prompts since a record that this read has not seen.

        Searching the bytes for that record is far quicker than parsing up to it.
        """
        start = jsonl.find(self._path, "uuid", parent, self._line_start)
        if start is None:
            return
        cursor: Cursor = {"offset": start}
        for record in jsonl.records(self._path, cursor):
            if jsonl.place_of(cursor)["offset"] > self._line_start:
                return
            items = jsonl.parsed(record, lambda one: self._parse(one, cursor))
            if isinstance(record, dict) and _in_chain(record) and record["uuid"] != parent:
                key = _prompt_key(record, items)
                if key and not self._is_repeat(str(record["uuid"]), start):
                    yield key

    def _is_repeat(self, uuid: str, before: int) -> bool:
        return jsonl.find(self._path, "uuid", uuid, before) is not None


def _in_chain(record: jsonl.Record) -> bool:
    return bool(record.get("uuid")) and not record.get("isSidechain")


def _prompt_key(record: jsonl.Record, items: list[Item]) -> int:
    """The key of the user's message with which a record opens a turn, or 0."""
    if record.get("type") == "user":
        for item in items:
            if isinstance(item, RawEvent):
                return item.key if item.speaker == "user" else 0
    return 0


def _checksum(uuid: str) -> int:
    return zlib.crc32(uuid.encode(errors="replace"))
