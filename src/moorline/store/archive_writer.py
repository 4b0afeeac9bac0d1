"""This module writes events to history.db with the cursor that follows them, and erases them."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moorline.records import Event, RawEvent, SessionFact, Transcript
from moorline.store.archive import Archive
from moorline.store.bodies import packed
from moorline.store.event_order import DETACHED, SETTLED, Listing
from moorline.text.literals import MARK

NO_CURSOR = "{}"
_AHEAD = "\nahead"  # ends the key of a transcript's second cursor
# A cursor has a checksum of each fact. It would confirm a guess at what was erased from one.
_DROP_CHECKSUM = "UPDATE cursors SET cursor = json_remove(cursor, '$.facts.' || ?)"
_INSERT_EVENT = """INSERT INTO events VALUES (:id, :key, :record, :session, :time, :speaker, :kind,
    :tool, :action, :paths, :status, :call, :size)"""


class _Stored(NamedTuple):
    id: int
    tool: str
    action: str
    paths: str


class Intake:
    """Every method but the plain reads expects the caller to hold `archive.transaction()`."""

    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def stamps(self, host: str) -> dict[str, str]:
        return dict(self._db.rows("SELECT key, stamp FROM stamps WHERE host = ?", host))

    def dormant(self, newest: int) -> set[str]:
        """Returns the keys of archived transcripts that are older than the `newest` sessions."""
        return set(
            self._db.column(
                "SELECT key FROM stamps JOIN sessions USING (host) WHERE name = key AND updated < "
                "(SELECT updated FROM sessions WHERE +parent = '' "
                "ORDER BY updated DESC LIMIT 1 OFFSET ?)",
                newest - 1,
            )
        )

    def stamp(self, transcript: Transcript) -> None:
        self._db.run(
            "INSERT OR REPLACE INTO stamps VALUES (?, ?, ?)",
            transcript.host,
            transcript.key,
            transcript.stamp,
        )

    def look_again(self) -> None:
        """Have the next sync reconsider every transcript, since their owners may have changed."""
        self._db.run("DELETE FROM stamps")

    def cursor(self, transcript: Transcript) -> str:
        """Returns the cursor that is nearest the transcript's end."""
        ahead = self.cursor_ahead(transcript)
        return self.cursor_from_start(transcript) if ahead == NO_CURSOR else ahead

    def cursor_from_start(self, transcript: Transcript) -> str:
        """Returns the cursor before which everything has been read."""
        return self._cursor(transcript.host, transcript.key)

    def cursor_ahead(self, transcript: Transcript) -> str:
        """Returns the cursor that follows the newest lines until the cursor from the start has
        caught up.
        """
        return self._cursor(transcript.host, transcript.key + _AHEAD)

    def _cursor(self, host: str, key: str) -> str:
        sql = "SELECT cursor FROM cursors WHERE host = ? AND key = ?"
        return self._db.value(sql, host, key) or NO_CURSOR

    def move_cursor(self, transcript: Transcript, cursor: str, *, ahead: bool = False) -> None:
        key = transcript.key + _AHEAD if ahead else transcript.key
        if cursor == NO_CURSOR:
            self._db.run("DELETE FROM cursors WHERE host = ? AND key = ?", transcript.host, key)
        else:
            sql = "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)"
            self._db.run(sql, transcript.host, key, cursor)
            erased = self._db.column(
                "SELECT f.name FROM sessions s JOIN facts f ON f.session = s.id "
                "WHERE s.name = ? AND host = ? AND instr(value, ?)",
                transcript.session,
                transcript.host,
                MARK,
            )
            for name in erased:
                self._db.run(
                    f"{_DROP_CHECKSUM} WHERE host = ? AND key = ?", name, transcript.host, key
                )

    def skips(self) -> dict[str, Counter[str]]:
        """Counts, for each host, the records that could not be read, by reason."""
        found: dict[str, Counter[str]] = {}
        sql = (
            "SELECT host, json_extract(cursor, '$.skips') AS skips FROM cursors "
            "WHERE skips NOT NULL AND NOT instr(key, ?)"
        )
        for host, skips in self._db.rows(sql, _AHEAD):
            found.setdefault(host, Counter()).update(json.loads(skips))
        return found

    def session(self, host: str, name: str, parent: str) -> int:
        self._db.run(
            "INSERT OR IGNORE INTO sessions (host, name, parent) VALUES (?, ?, ?)",
            host,
            name,
            parent,
        )
        return int(
            self._db.value("SELECT id FROM sessions WHERE name = ? AND host = ?", name, host)
        )

    def append(
        self, session: int, events: Sequence[RawEvent], last_id: int, zone: int = SETTLED
    ) -> tuple[int, dict[int, RawEvent]]:
        """List redacted events in a session, storing those that are new.

        Return the highest id used, and by id the events that an earlier read had listed, with
        their results.
        """
        db = self._db
        keys = json.dumps([key for event in events for key in (event.key, event.call)])
        sql = (
            "SELECT key, id, tool, action, paths FROM events "
            "WHERE key IN (SELECT value FROM json_each(?))"
        )
        known = {key: _Stored(*columns) for key, *columns in db.rows(sql, keys)}
        rows, bodies = [], []
        by_id: dict[int, RawEvent] = {}
        for event in events:
            if event.key not in known:
                last_id += 1
                stored = _Stored(last_id, event.tool, event.action, "\n".join(event.paths))
                if call := known.get(event.call):  # a result takes its call's tool and paths
                    stored = call._replace(id=last_id)
                known[event.key] = stored
                row = event._asdict() | stored._asdict()
                row.update(session=session, call=call and call.id, size=len(event.text))
                rows.append(row)
                bodies.append((last_id, packed(event.kind, event.text)))
                if event.kept:
                    db.run("INSERT INTO kept VALUES (?, ?)", last_id, " ".join(event.kept))
            by_id.setdefault(known[event.key].id, event)
        db.many(_INSERT_EVENT, rows)
        db.many("INSERT INTO bodies VALUES (?, ?)", bodies)
        moved = Listing(db, session).extend(by_id, zone)
        if times := [event.time for event in events if event.time]:
            db.run(
                "UPDATE sessions SET started = min(coalesce(nullif(started, 0), "
                "?), ?), updated = max(updated, ?) "
                "WHERE id = ?",
                min(times),
                min(times),
                max(times),
                session,
            )
        calls = {by_id[id].key for id in moved}
        return last_id, {id: one for id, one in by_id.items() if id in moved or one.call in calls}

    def match_read_ahead(self, session: int, events: Sequence[RawEvent]) -> None:
        """Give its true key to each of `events` that was read ahead under another.

        A key may count earlier turns, which a read from the middle of a transcript cannot know.
        """
        rows = self._db.rows(
            "SELECT e.id, e.key, e.time, e.kind, e.size FROM entries x "
            "JOIN events e ON e.id = x.event WHERE x.session = ? AND x.position >= ? "
            "AND e.session = x.session ORDER BY x.position",
            session,
            DETACHED,
        )
        keys = {event.key for event in events}
        alike: dict[tuple[float, str, int], list[int]] = {}
        for id, key, time, kind, size in rows:
            if key not in keys:
                alike.setdefault((time, kind, size), []).append(id)
        for event in events:
            ids = alike.get((event.time, event.kind, len(event.text)))
            if ids and self._db.rows(
                "UPDATE OR IGNORE events SET key = ?, record = ? WHERE id = ? "
                "AND (SELECT text FROM bodies WHERE event = id) = ? RETURNING id",
                event.key,
                event.record,
                ids[0],
                packed(event.kind, event.text),
            ):
                del ids[0]

    def add_fact(self, session: int, fact: SessionFact) -> None:
        sql = "SELECT time FROM facts WHERE session = ? AND name = ? AND value = ?"
        if (self._db.value(sql, session, fact.name, fact.value) or 0) <= fact.time:
            self._db.insert("facts", "REPLACE", session=session, **fact._asdict())

    def fact_values(self) -> list[str]:
        return self._db.column("SELECT DISTINCT value FROM facts")

    def rewrite_facts(self, old: str, new: str) -> None:
        sql = "UPDATE OR REPLACE facts SET value = ? WHERE value = ? RETURNING name"
        for name in set(self._db.column(sql, new, old)):
            self._db.run(_DROP_CHECKSUM, name)

    def every_fact(self) -> list[tuple[str, SessionFact]]:
        """Returns each fact, with the name of its session."""
        sql = "SELECT s.name, f.name, value, time FROM facts f JOIN sessions s ON s.id = f.session"
        return [(session, SessionFact(*fact)) for session, *fact in self._db.rows(sql)]

    def titles(self, host: str, name: str) -> list[str]:
        return self._db.column(
            "SELECT value FROM facts f JOIN sessions s ON s.id = f.session "
            "WHERE f.name = 'title' AND host = ? AND s.name = ?",
            host,
            name,
        )

    def delete_titles(self, ids: Iterable[int], titles: Sequence[str]) -> None:
        """From the sessions that list any of these events, take each title that repeats one."""
        self._db.run(
            "DELETE FROM facts WHERE name = 'title' AND session IN (SELECT session FROM entries "
            "WHERE event IN (SELECT value FROM json_each(?))) "
            "AND EXISTS (SELECT 1 FROM json_each(?) title WHERE instr(facts.value, title.value))",
            json.dumps(list(ids)),
            json.dumps(titles),
        )

    def rewrite_kept(self, old: str, new: str) -> None:
        """Change a message's fingerprint in the compactions that kept it."""
        sql = "UPDATE kept SET fingerprints = replace(fingerprints, ?, ?) "
        sql += "WHERE instr(fingerprints, ?)"
        self._db.run(sql, old, new, old)

    def delete_facts_before(self, time: float) -> bool:
        """Return whether there were any. An undated fact is as old as its session."""
        deleted = self._db.rows(
            "DELETE FROM facts WHERE coalesce(nullif(time, 0), "
            "(SELECT nullif(started, 0) FROM sessions WHERE id = session)) < ? RETURNING 1",
            time,
        )
        return bool(deleted)

    def of_session(self, host: str, name: str) -> list[int]:
        """Returns every event listed in a session or its subagents."""
        return self._db.column(
            "SELECT DISTINCT event FROM entries WHERE session IN "
            "(SELECT id FROM sessions WHERE host = ? AND ? IN (name, parent)) ORDER BY event",
            host,
            name,
        )

    def keys(self, ids: Iterable[int]) -> list[int]:
        return self._db.column(
            "SELECT key FROM events WHERE id IN (SELECT value FROM json_each(?))",
            json.dumps(list(ids)),
        )

    def keys_by_id(self, ids: Iterable[int]) -> dict[int, int]:
        sql = "SELECT id, key FROM events WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._db.rows(sql, json.dumps(list(ids))))

    def every_key(self) -> list[int]:
        return self._db.column("SELECT key FROM events")

    def newest_time(self) -> float:
        return self._db.value("SELECT max(updated) FROM sessions") or 0.0

    def with_keys(self, keys: Iterable[int]) -> list[int]:
        return self._db.column(
            "SELECT id FROM events WHERE key IN (SELECT value FROM json_each(?))",
            json.dumps(list(keys)),
        )

    def older_than(self, time: float) -> list[int]:
        return self._db.column(
            "SELECT e.id FROM sessions s JOIN entries x ON x.session = s.id "
            "JOIN events e ON e.id = x.event "
            "WHERE s.started < ? AND e.session = s.id AND e.time > 0 AND e.time < ?",
            time,
            time,
        )

    def rewrite(self, event: Event) -> None:
        body = packed(event.kind, event.text)
        self._db.run("UPDATE bodies SET text = ? WHERE event = ?", body, event.id)
        self._db.run(
            "UPDATE events SET speaker = ?, kind = ?, action = ?, status = ?, call = ?, "
            "record = ?, tool = ?, paths = ?, size = ? WHERE id = ?",
            event.speaker,
            event.kind,
            event.action,
            event.status,
            event.call,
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
            self._db.run(
                f"DELETE FROM {table} WHERE event IN (SELECT value FROM json_each(?))", listed
            )

    def drop_empty_sessions(self) -> None:
        empty = (
            "SELECT id FROM sessions WHERE NOT EXISTS (SELECT 1 FROM entries "
            "WHERE session = sessions.id)"
        )
        self._db.run(f"DELETE FROM facts WHERE session IN ({empty})")
        self._db.run(f"DELETE FROM sessions WHERE id IN ({empty})")
