"""This module keeps the order of a session's events, which their ids do not tell.

Positions fall in three zones. A read from a transcript's start fills `SETTLED`. Events that it has
yet to reach wait behind it, in `WAITING`, so that the session is in order at every commit. The
newest part of a long transcript, read ahead with a hole before it, stands in `DETACHED`.
"""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moorline.records import Rewind
from moorline.store.database import Database

ZONE_SIZE = 2**40
SETTLED, WAITING, DETACHED = 0, ZONE_SIZE, 2 * ZONE_SIZE
# The values of `entries.rewound`. A retired event is one that today's reader does not yield.
LIVE, REWOUND, RETIRED = 0, 1, 2


class Placement(NamedTuple):
    event: int
    state: int
    position: int
    time: float
    record: str


class Listing:
    """A listing is one session's entries. The caller holds the transaction."""

    def __init__(self, archive: Database, session: int) -> None:
        self._db, self._session = archive, session

    def has_unsettled(self) -> bool:
        sql = "SELECT 1 FROM entries WHERE session = ? AND position >= ? LIMIT 1"
        return bool(self._db.value(sql, self._session, WAITING))

    def entries(self) -> list[Placement]:
        rows = self._db.rows(
            "SELECT event, rewound, position, time, record FROM entries x "
            "JOIN events e ON e.id = x.event WHERE x.session = ? ORDER BY position",
            self._session,
        )
        return list(map(Placement._make, rows))

    def replace(self, entries: Sequence[Placement], zone: int) -> None:
        """Make `entries` the whole list."""
        self._db.run("DELETE FROM entries WHERE session = ?", self._session)
        rows = []
        for position, entry in enumerate(entries, zone + 1):
            rows.append((self._session, position, entry.event, entry.state))
        self._db.many("INSERT INTO entries VALUES (?, ?, ?, ?)", rows)

    def move_detached_to_waiting(self) -> None:
        self._db.run(
            "UPDATE entries SET position = position + ? WHERE session = ? AND position >= ?",
            self._end_of(WAITING) - DETACHED,
            self._session,
            DETACHED,
        )

    def extend(self, events: Iterable[int], zone: int) -> set[int]:
        """List events at the end of a zone. Return those that came from another zone."""
        ids = list(dict.fromkeys(events))
        sql = (
            "SELECT event, position FROM json_each(?) j CROSS JOIN "
            "entries ON event = j.value AND session = ?"
        )
        listed = dict(self._db.rows(sql, json.dumps(ids), self._session))
        end = self._end_of(zone)
        placed, revived, moved = [], [], set()
        for id in ids:
            if id in listed:
                if listed[id] < WAITING or zone <= listed[id] < zone + ZONE_SIZE:
                    revived.append((id, self._session))
                    continue
                moved.add(id)
            end += 1
            placed.append((self._session, end, id))
        self._db.many("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, 0)", placed)
        sql = "UPDATE entries SET rewound = 0 WHERE event = ? AND session = ? AND rewound"
        self._db.many(sql, revived)
        return moved

    def rewind(self, rewind: Rewind, zone: int) -> None:
        first: int | None = 0
        last = None
        if rewind.first:
            first, last = self._position(rewind.first), self._position(rewind.last)
        if first is None and zone == DETACHED:  # the turn began in the part that is still unread
            first = DETACHED
        last = last or self._end_of(zone)
        if rewind.until and (stop := self._position(rewind.until)):
            last = min(last, stop - 1)
        old, new = (REWOUND, LIVE) if rewind.undone else (LIVE, REWOUND)
        sql = (
            "UPDATE entries SET rewound = ? "
            "WHERE session = ? AND position BETWEEN ? AND ? AND rewound = ?"
        )
        if rewind.keeps_compactions:
            sql += (
                " AND (SELECT kind FROM events WHERE id = event) NOT IN ('compaction', 'summary')"
            )
        self._db.run(sql, new, self._session, first, last, old)

    def _position(self, key: int) -> int | None:
        sql = (
            "SELECT position FROM events e JOIN entries x ON x.event "
            "= e.id WHERE key = ? AND x.session = ?"
        )
        position: int | None = self._db.value(sql, key, self._session)
        return position

    def _end_of(self, zone: int) -> int:
        sql = "SELECT max(position) FROM entries WHERE session = ? AND position BETWEEN ? AND ?"
        return self._db.value(sql, self._session, zone, zone + ZONE_SIZE - 1) or zone
