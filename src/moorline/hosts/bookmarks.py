"""Bookmarks lead back to an earlier record, such as the call that a result answers.

A cursor may hold no text, so it holds the record's place in the file.
"""

import os
from typing import TypedDict, cast

from moorline.hosts import jsonl
from moorline.hosts.events import key
from moorline.records import Cursor

_REMEMBERED = 50  # more than the calls that an agent makes at once


class BookmarksCursor(TypedDict, total=False):
    span: tuple[int, int]  # where the current record starts and ends
    bookmarks: dict[str, tuple[int, int, int]]  # a file's checksum, and a span in it


class Bookmarks:
    def __init__(self, path: str, cursor: Cursor) -> None:
        self._path = path
        self._place = jsonl.place_of(cursor)
        self._cursor = cast(BookmarksCursor, cursor)

    def _file(self) -> int:
        return key(os.path.basename(self._path))  # hosts move a transcript, but keep its name

    def advance(self) -> None:
        """This must be called once for each record, before `add`."""
        self._cursor["span"] = (self._place.get("line_start", 0), self._place.get("offset", 0))

    def add(self, name: object) -> None:
        """Remembers the current record under `name`."""
        bookmarks = self._cursor.setdefault("bookmarks", {})
        bookmarks.pop(label := str(key(name)), None)
        bookmarks[label] = (self._file(), *self._cursor["span"])
        if len(bookmarks) > _REMEMBERED:
            del bookmarks[next(iter(bookmarks))]

    def record(self, name: object) -> jsonl.Record:
        """Returns the record remembered under `name`, or an empty one."""
        bookmarks = self._cursor.get("bookmarks")
        if not bookmarks or not (bookmark := bookmarks.get(str(key(name)))):
            return {}
        file, start, end = bookmark
        if file != self._file() or not self._path:  # a Codex thread runs through several files
            return {}
        place: Cursor = {"offset": start}
        for record in jsonl.records(self._path, place):
            if place["offset"] >= end:
                return record if isinstance(record, dict) else {}
        return {}
