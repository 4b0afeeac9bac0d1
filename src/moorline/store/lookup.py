"""Reading the word, name and vector indexes."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

from moorline.records import Filters
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.listing import ZONE_SIZE


class Candidate(NamedTuple):
    """What ranking needs to know of an event, without its text."""

    id: int
    session: int
    subagent: bool
    time: float
    kind: str
    size: int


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


class Lookup:
    def __init__(self, archive: Archive, hide: Callable[[str], str] | None = None) -> None:
        self._db, self._hide = archive, hide

    def matching(self, match: str, limit: int, filters: Filters | None = None) -> list[int]:
        """The newest events that match.

        FTS5 walks its lists from the end, so the cost is that of `limit`.
        """
        where, values = _narrowed(filters) if filters else ("", [])
        join = f"CROSS JOIN events e ON e.id = words.rowid AND {where}" if where else ""
        sql = (
            f"SELECT words.rowid FROM words {join} WHERE words MATCH "
            "? ORDER BY words.rowid DESC LIMIT ?"
        )
        return self._db.column(sql, *values, match, limit)

    def candidates(self, ids: Iterable[int], filters: Filters) -> list[Candidate]:
        where, values = _narrowed(filters)
        rows = self._db.rows(
            "SELECT e.id, e.session, s.parent != '', e.time, e.kind, e.size "
            "FROM json_each(?) j CROSS JOIN events e ON e.id = j.value "
            "JOIN sessions s ON s.id = e.session "
            f"WHERE {where or 1}",
            json.dumps(sorted(ids)),
            *values,
        )
        return list(map(Candidate._make, rows))

    def session_lengths(self, sessions: Iterable[int]) -> dict[int, int]:
        sql = (
            "SELECT value, coalesce((SELECT max(position) FROM entries WHERE "
            "session = value) % ?, 1) FROM json_each(?)"
        )
        return dict(self._db.rows(sql, ZONE_SIZE, json.dumps(list(sessions))))

    def explaining(self, name: str, limit: int) -> list[tuple[int, int]]:
        """The events that best explain a name, each with its strength: the strongest first, then
        the newest.
        """
        sql = (
            "SELECT event, strength FROM names WHERE name = ? ORDER BY "
            "strength DESC, time DESC, event DESC LIMIT ?"
        )
        return self._db.rows(sql, name, limit)

    def names_like(self, name: str, limit: int) -> list[str]:
        """Indexed names that share this one's first letters, in either case."""
        starts = dict.fromkeys(
            [name[:2], name[:2].lower(), name[:2].upper(), name[:2].capitalize()]
        )
        sql = "SELECT DISTINCT name FROM names WHERE name >= ? AND name < ? LIMIT ?"
        names = []
        for start in starts:
            names += self._db.column(sql, start, start + "\U0010ffff", limit)
        if self._hide:
            return [found for found in names if self._hide(found) == found]
        return names

    def vectors(self, model: str) -> list[tuple[int, bytes]]:
        return (
            self._db.rows("SELECT event, vector FROM vectors")
            if self._db.setting(settings.EMBEDDER) == model
            else []
        )
