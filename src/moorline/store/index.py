"""The derived indexes in history.db: words, names and vectors. All can be rebuilt from the events."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moorline.records import Event, Filters
from moorline.store.archive import Archive
from moorline.store.listing import ZONE_SIZE
from moorline.text import terms


class Candidate(NamedTuple):
    """What ranking needs to know of an event, without its text."""

    id: int
    session: int
    subagent: bool
    time: float
    kind: str
    size: int


def word_row(event: Event) -> tuple[int, str, str]:
    """What the word index holds for an event. It keeps no copy, so a deletion must present the same again."""
    return (event.id, *terms.indexed(event.text if event.kind != "compaction" else ""))


def _narrowed(filters: Filters) -> tuple[str, list[object]]:
    session = "SELECT id FROM sessions WHERE substr(name, 1, length(?)) = ?"
    clauses: list[tuple[object, str, tuple[object, ...]]] = [
        (
            filters.session,
            f"e.id IN (SELECT event FROM entries WHERE session IN ({session}))",
            (filters.session, filters.session),
        ),
        (filters.host, "e.session IN (SELECT id FROM sessions WHERE host = ?)", (filters.host,)),
        (filters.speaker, "e.speaker = ?", (filters.speaker,)),
        (filters.kind, "e.kind = ?", (filters.kind,)),
        (filters.path, "instr(e.paths, ?)", (filters.path,)),
        (filters.since, "e.time >= ?", (filters.since,)),
        (filters.until, "e.time < ?", (filters.until,)),
    ]
    used = [(sql, values) for given, sql, values in clauses if given]
    return " AND ".join(sql for sql, _ in used), [value for _, values in used for value in values]


class Index:
    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def through(self) -> int:
        """Every event up to this id is indexed."""
        return int(self._db.setting("indexed"))

    def add(
        self, words: Sequence[tuple[int, str, str]], names: Iterable[tuple[str, int, int, int]]
    ) -> None:
        self._db.many("INSERT INTO words (rowid, text, parts) VALUES (?, ?, ?)", words)
        self._db.many("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?)", names)
        self._db.set("indexed", max(self.through(), *(row[0] for row in words)))

    def remove(self, events: Sequence[Event]) -> None:
        through = self.through()
        self._db.many(
            "INSERT INTO words (words, rowid, text, parts) VALUES ('delete', ?, ?, ?)",
            [word_row(event) for event in events if event.id <= through],
        )
        self._db.many("DELETE FROM vectors WHERE event = ?", [(event.id,) for event in events])
        self._db.set("erasures", self._db.setting("erasures") + 1)

    def remove_names(self, ids: Iterable[int]) -> None:
        self._db.run(
            "DELETE FROM names WHERE event IN (SELECT value FROM json_each(?))",
            json.dumps(list(ids)),
        )

    def clear(self) -> None:
        self._db.run("INSERT INTO words (words) VALUES ('delete-all')")
        self._db.run("DELETE FROM names")
        self._db.set("indexed", 0)
        self._db.set("erasures", self._db.setting("erasures") + 1)

    def merge(self) -> None:
        """FTS5 keeps the words of deleted rows until its segments are merged."""
        self._db.run("INSERT INTO words (words) VALUES ('optimize')")

    def check(self) -> None:
        self._db.run("INSERT INTO words (words) VALUES ('integrity-check')")

    def matching(self, match: str, limit: int, filters: Filters | None = None) -> list[int]:
        """The newest events that match. FTS5 walks its lists from the end, so the cost is that of `limit`."""
        where, values = _narrowed(filters) if filters else ("", [])
        join = f"CROSS JOIN events e ON e.id = words.rowid AND {where}" if where else ""
        sql = f"SELECT words.rowid FROM words {join} WHERE words MATCH ? ORDER BY words.rowid DESC LIMIT ?"
        return self._db.column(sql, *values, match, limit)

    def candidates(self, ids: Iterable[int], filters: Filters) -> list[Candidate]:
        where, values = _narrowed(filters)
        rows = self._db.rows(
            "SELECT e.id, e.session, s.parent != '', e.time, e.kind, e.size "
            "FROM json_each(?) j CROSS JOIN events e ON e.id = j.value JOIN sessions s ON s.id = e.session "
            f"WHERE {where or 1}",
            json.dumps(sorted(ids)),
            *values,
        )
        return list(map(Candidate._make, rows))

    def session_lengths(self, sessions: Iterable[int]) -> dict[int, int]:
        sql = "SELECT value, coalesce((SELECT max(position) FROM entries WHERE session = value) % ?, 1) FROM json_each(?)"
        return dict(self._db.rows(sql, ZONE_SIZE, json.dumps(list(sessions))))

    def explaining(self, name: str, limit: int) -> list[tuple[int, int]]:
        """The events that best explain a name, each with its strength: the strongest first, then the newest."""
        sql = "SELECT event, strength FROM names WHERE name = ? ORDER BY strength DESC, time DESC, event DESC LIMIT ?"
        return self._db.rows(sql, name, limit)

    def names_like(self, name: str, limit: int) -> list[str]:
        """Indexed names that share this one's first letters, in either case."""
        starts = dict.fromkeys(
            [name[:2], name[:2].lower(), name[:2].upper(), name[:2].capitalize()]
        )
        sql = "SELECT DISTINCT name FROM names WHERE name >= ? AND name < ? LIMIT ?"
        return [
            found
            for start in starts
            for found in self._db.column(sql, start, start + "\U0010ffff", limit)
        ]

    def unembedded(self, model: str) -> list[int]:
        """Prose that has no vector from this model yet. Tool output is left to the keyword index."""
        if self._db.setting("embedder", "") != model:
            with self._db.transaction():
                self._db.run("DELETE FROM vectors")
                self._db.set("embedder", model)
        return self._db.column(
            "SELECT id FROM events WHERE kind IN ('message', 'plan', 'summary') "
            "AND id NOT IN (SELECT event FROM vectors) ORDER BY id"
        )

    def add_vectors(self, vectors: Iterable[tuple[int, bytes]]) -> None:
        with self._db.transaction():
            sql = "INSERT OR REPLACE INTO vectors SELECT id, ? FROM events WHERE id = ?"
            self._db.many(sql, [(vector, id) for id, vector in vectors])

    def vectors(self, model: str) -> list[tuple[int, bytes]]:
        return (
            self._db.rows("SELECT event, vector FROM vectors")
            if self._db.setting("embedder", "") == model
            else []
        )
