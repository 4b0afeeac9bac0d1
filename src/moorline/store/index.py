"""Writing the word, name and vector indexes. All can be rebuilt from the events."""

import json
from collections.abc import Iterable, Sequence

from moorline.records import Event
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.text import terms


def word_row(event: Event) -> tuple[int, str, str]:
    """What the word index holds for an event.

    It keeps no copy, so a deletion must present the same again.
    """
    return (event.id, *terms.indexed(event.text if event.kind != "compaction" else ""))


class Indexes:
    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def through(self) -> int:
        """Every event up to this id is indexed."""
        return int(self._db.setting(settings.INDEXED))

    def add(
        self, words: Sequence[tuple[int, str, str]], names: Iterable[tuple[str, int, int, int]]
    ) -> None:
        self._db.many("INSERT INTO words (rowid, text, parts) VALUES (?, ?, ?)", words)
        self._db.many("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)", names)
        self._db.set(settings.INDEXED, max(self.through(), *(row[0] for row in words)))

    def remove(self, events: Sequence[Event]) -> None:
        through = self.through()
        self._db.many(
            "INSERT INTO words (words, rowid, text, parts) VALUES ('delete', ?, ?, ?)",
            [word_row(event) for event in events if event.id <= through],
        )
        self._db.many("DELETE FROM vectors WHERE event = ?", [(event.id,) for event in events])
        self._db.set(settings.ERASURES, self._db.setting(settings.ERASURES) + 1)

    def remove_names(self, ids: Iterable[int]) -> None:
        self._db.run(
            "DELETE FROM names WHERE event IN (SELECT value FROM json_each(?))",
            json.dumps(list(ids)),
        )

    def clear(self) -> None:
        self._db.run("INSERT INTO words (words) VALUES ('delete-all')")
        self._db.run("DELETE FROM names")
        self._db.set(settings.INDEXED, 0)
        self._db.set(settings.ERASURES, self._db.setting(settings.ERASURES) + 1)

    def merge(self) -> None:
        """FTS5 keeps the words of deleted rows until its segments are merged."""
        self._db.run("INSERT INTO words (words) VALUES ('optimize')")

    def check(self) -> None:
        self._db.run("INSERT INTO words (words) VALUES ('integrity-check')")

    def unembedded(self, model: str) -> list[int]:
        """Prose that has no vector from this model yet.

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
