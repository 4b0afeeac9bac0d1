"""Writing to history.db: events with the cursor that follows them, and erasure."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from moorline.records import Event, RawEvent, Rewind, SessionFact, Transcript
from moorline.store.archive import Archive


class Intake:
    """Every method but the plain reads expects the caller to hold `archive.transaction()`."""

    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def stamps(self, host: str) -> dict[str, str]:
        return dict(self._db.rows("SELECT key, stamp FROM stamps WHERE host = ?", host))

    def stamp(self, transcript: Transcript) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)", transcript.host, transcript.key, transcript.stamp
        )

    def look_again(self) -> None:
        """Have the next sync reconsider every transcript, since their owners may have changed."""
        self._db.run("DELETE FROM stamps")

    def cursor(self, transcript: Transcript) -> str:
        sql = "SELECT cursor FROM cursors WHERE host = ? AND key = ?"
        return self._db.value(sql, transcript.host, transcript.key) or "{}"

    def move_cursor(self, transcript: Transcript, cursor: str) -> None:
        self._db.run("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", transcript.host, transcript.key, cursor)

    def skips(self) -> dict[str, Counter[str]]:
        """For each host, the records that could not be read, by reason."""
        found: dict[str, Counter[str]] = {}
        for host, skips in self._db.rows("SELECT host, cursor -> 'skips' AS skips FROM cursors WHERE skips NOT NULL"):
            found.setdefault(host, Counter()).update(json.loads(skips))
        return found

    def session(self, host: str, name: str, parent: str) -> int:
        self._db.run("INSERT OR IGNORE INTO sessions (host, name, parent) VALUES (?, ?, ?)", host, name, parent)
        return int(self._db.value("SELECT id FROM sessions WHERE name = ? AND host = ?", name, host))

    def append(self, session: int, events: Sequence[RawEvent], last_id: int) -> int:
        """List redacted events in a session, storing those that are new. Return the highest id used."""
        db = self._db
        keys = json.dumps([key for event in events for key in (event.key, event.call)])
        known = {
            row[0]: row[1:]
            for row in db.rows(
                "SELECT key, id, tool, action, paths FROM events WHERE key IN (SELECT value FROM json_each(?))", keys
            )
        }
        stored = json.dumps([row[0] for row in known.values()])
        sql = "SELECT event FROM entries WHERE session = ? AND event IN (SELECT value FROM json_each(?))"
        listed = set(db.column(sql, session, stored))
        position = db.value("SELECT max(position) FROM entries WHERE session = ?", session) or 0
        rows, bodies, entries, revived = [], [], [], []
        for event in events:
            if event.key not in known:
                last_id += 1
                call, *about = known.get(event.call) or (None, event.tool, event.action, "\n".join(event.paths))
                known[event.key] = (last_id, *about)
                who = (event.record, session, event.time, event.speaker, event.kind)
                rows.append((last_id, event.key, *who, *about, event.status, call, len(event.text)))
                bodies.append((last_id, event.text))
                if event.kept:
                    db.run("INSERT INTO kept VALUES (?, ?)", last_id, " ".join(event.kept))
            id = known[event.key][0]
            if id in listed:
                revived.append((id, session))
            else:
                listed.add(id)
                position += 1
                entries.append((session, position, id))
        db.many("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        db.many("INSERT INTO bodies VALUES (?, ?)", bodies)
        db.many("INSERT INTO entries VALUES (?, ?, ?, 0)", entries)
        db.many("UPDATE entries SET rewound = 0 WHERE event = ? AND session = ? AND rewound", revived)
        if times := [event.time for event in events if event.time]:
            db.run(
                "UPDATE sessions SET started = min(coalesce(nullif(started, 0), ?), ?), updated = max(updated, ?) "
                "WHERE id = ?",
                min(times),
                min(times),
                max(times),
                session,
            )
        return last_id

    def add_fact(self, session: int, fact: SessionFact) -> None:
        self._db.run("INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?)", session, *fact)

    def rewind(self, session: int, rewind: Rewind) -> None:
        sql = "SELECT position FROM events e JOIN entries x ON x.event = e.id WHERE key = ? AND x.session = ?"
        first = self._db.value(sql, rewind.first, session) if rewind.first else 0
        last = self._db.value(sql, rewind.last, session) if rewind.first else None
        self._db.run(
            "UPDATE entries SET rewound = 1 WHERE session = ? AND position BETWEEN ? AND ?",
            session,
            first,
            last or 2**62,
        )

    def of_session(self, host: str, name: str) -> list[int]:
        """Every event listed in a session or its subagents."""
        return self._db.column(
            "SELECT DISTINCT event FROM entries WHERE session IN "
            "(SELECT id FROM sessions WHERE host = ? AND ? IN (name, parent)) ORDER BY event",
            host,
            name,
        )

    def keys(self, ids: Iterable[int]) -> list[int]:
        return self._db.column(
            "SELECT key FROM events WHERE id IN (SELECT value FROM json_each(?))", json.dumps(list(ids))
        )

    def keys_not_before(self, time: float) -> list[int]:
        return self._db.column("SELECT key FROM events WHERE time = 0 OR time >= ?", time)

    def with_keys(self, keys: Iterable[int]) -> list[int]:
        return self._db.column(
            "SELECT id FROM events WHERE key IN (SELECT value FROM json_each(?))", json.dumps(list(keys))
        )

    def older_than(self, time: float) -> list[int]:
        return self._db.column(
            "SELECT e.id FROM sessions s JOIN entries x ON x.session = s.id JOIN events e ON e.id = x.event "
            "WHERE s.started < ? AND e.session = s.id AND e.time > 0 AND e.time < ?",
            time,
            time,
        )

    def rewrite(self, event: Event) -> None:
        self._db.run("UPDATE bodies SET text = ? WHERE event = ?", event.text, event.id)
        self._db.run(
            "UPDATE events SET record = ?, tool = ?, paths = ?, size = ? WHERE id = ?",
            event.record,
            event.tool,
            "\n".join(event.paths),
            len(event.text),
            event.id,
        )

    def delete(self, ids: Iterable[int]) -> None:
        listed = json.dumps(list(ids))
        self._db.run("DELETE FROM events WHERE id IN (SELECT value FROM json_each(?))", listed)
        for table in ("bodies", "entries", "kept", "checked"):
            self._db.run(f"DELETE FROM {table} WHERE event IN (SELECT value FROM json_each(?))", listed)

    def drop_empty_sessions(self) -> None:
        empty = "SELECT id FROM sessions WHERE NOT EXISTS (SELECT 1 FROM entries WHERE session = sessions.id)"
        self._db.run(f"DELETE FROM facts WHERE session IN ({empty})")
        self._db.run(f"DELETE FROM sessions WHERE id IN ({empty})")
