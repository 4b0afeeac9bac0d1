"""This module writes the word, passage, name and vector indexes. All can be rebuilt from the
events.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moorline.records import Event
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.text import passages, terms

_TABLES = ("words", "passages")

Row = tuple[int, str, str]


class Rows(NamedTuple):
    """These are what the indexes of words and of passages hold for some events.

    They keep no copy, so a deletion must present the same again.
    """

    words: list[Row]
    passages: list[Row]


def rows_of(events: Iterable[Event]) -> Rows:
    rows = Rows([], [])
    for event in events:
        text = event.text if event.kind != "compaction" else ""
        rows.words.append((event.id, *terms.indexed(text)))
        if event.kind in passages.PROSE_KINDS:
            for row, passage in enumerate(passages.split(text), event.id << passages.PASSAGE_BITS):
                rows.passages.append((row, *terms.indexed(passage)))
    return rows


class Indexes:
    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def through(self) -> int:
        """Returns the id up to which every event is indexed."""
        return int(self._db.setting(settings.INDEXED))

    def add(self, rows: Rows, names: Iterable[tuple[str, int, int, int]]) -> None:
        db = self._db
        db.many("INSERT INTO words (rowid, text, parts) VALUES (?, ?, ?)", rows.words)
        db.many("INSERT INTO passages (rowid, text, parts) VALUES (?, ?, ?)", rows.passages)
        db.many("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)", names)
        db.set(settings.INDEXED, max(self.through(), *(row[0] for row in rows.words)))
        db.set(settings.PASSAGES, db.setting(settings.PASSAGES) + len(rows.passages))

    def remove(self, events: Sequence[Event]) -> None:
        db, through = self._db, self.through()
        rows = rows_of(event for event in events if event.id <= through)
        for table, entries in zip(_TABLES, rows, strict=True):
            sql = f"INSERT INTO {table} ({table}, rowid, text, parts) VALUES ('delete', ?, ?, ?)"
            db.many(sql, entries)
        db.many("DELETE FROM vectors WHERE event = ?", [(event.id,) for event in events])
        db.set(settings.PASSAGES, db.setting(settings.PASSAGES) - len(rows.passages))
        db.set(settings.ERASURES, db.setting(settings.ERASURES) + 1)

    def _command(self, command: str) -> None:
        for table in _TABLES:
            self._db.run(f"INSERT INTO {table} ({table}) VALUES (?)", command)

    def remove_names(self, ids: Iterable[int]) -> None:
        self._db.run(
            "DELETE FROM names WHERE event IN (SELECT value FROM json_each(?))",
            json.dumps(list(ids)),
        )

    def clear(self) -> None:
        self._command("delete-all")
        self._db.set(settings.PASSAGES, 0)
        self._db.run("DELETE FROM names")
        self._db.set(settings.INDEXED, 0)
        self._db.set(settings.ERASURES, self._db.setting(settings.ERASURES) + 1)

    def merge(self) -> None:
        """FTS5 keeps the words of deleted rows until its segments are merged."""
        self._command("optimize")

    def check(self) -> None:
        self._command("integrity-check")

    def unembedded(self, model: str) -> list[int]:
        """Returns the prose that has no vector from this model yet.

        Tool output is left to the keyword index.
        """
        if self._db.setting(settings.EMBEDDER) != model:
            with self._db.transaction():
                self._db.run("DELETE FROM vectors")
                self._db.set(settings.EMBEDDER, model)
        return self._db.column(
            "SELECT id FROM events WHERE kind IN ('message', 'plan', 'summary') "
            "AND id NOT IN (SELECT event FROM vectors) ORDER BY id"
        )

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        with self._db.transaction():
            sql = "INSERT OR REPLACE INTO vectors SELECT id, ? FROM events WHERE id = ?"
            self._db.many(sql, [(vector, id) for id, vector in vectors])
