"""This module holds the schema of history.db, and reads events and sessions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from moorline.limits import LOCK_SECONDS
from moorline.records import Event, Session, SessionFact
from moorline.store.bodies import unpacked
from moorline.store.database import Database, Format, statements
from moorline.store.event_order import DETACHED, RETIRED
from moorline.store.outline import Heading, Outline

_TO_VERSION_1 = statements(
    """CREATE TABLE sessions (id INTEGER PRIMARY KEY, host TEXT NOT NULL, name TEXT NOT NULL,
        parent TEXT NOT NULL, started REAL NOT NULL DEFAULT 0,
        updated REAL NOT NULL DEFAULT 0, UNIQUE (name, host))""",
    "CREATE INDEX sessions_by_time ON sessions (updated)",
    """CREATE TABLE stamps (host TEXT NOT NULL, key TEXT NOT NULL, stamp TEXT NOT NULL,
        PRIMARY KEY (host, key)) WITHOUT ROWID""",
    """CREATE TABLE cursors (host TEXT NOT NULL, key TEXT NOT NULL, cursor TEXT NOT NULL,
        PRIMARY KEY (host, key))""",
    """CREATE TABLE events ( id INTEGER PRIMARY KEY, key INTEGER NOT NULL UNIQUE,
        record TEXT NOT NULL, session INTEGER NOT NULL, time REAL NOT NULL,
        speaker TEXT NOT NULL, kind TEXT NOT NULL, tool TEXT NOT NULL,
        action TEXT NOT NULL, paths TEXT NOT NULL, status INTEGER, call INTEGER,
        size INTEGER NOT NULL)""",
    "CREATE INDEX events_of_users ON events (id) WHERE speaker = 'user'",
    "CREATE TABLE bodies (event INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    """CREATE TABLE entries (session INTEGER NOT NULL, position INTEGER NOT NULL,
        event INTEGER NOT NULL, rewound INTEGER NOT NULL, PRIMARY KEY (session,
        position)) WITHOUT ROWID""",
    "CREATE UNIQUE INDEX entries_by_event ON entries (event, session)",
    "CREATE TABLE kept (event INTEGER PRIMARY KEY, fingerprints TEXT NOT NULL)",
    "CREATE TABLE checked (event INTEGER PRIMARY KEY)",
    """CREATE VIRTUAL TABLE words USING fts5 (text, parts, content = '', columnsize = 0,
        tokenize = 'porter unicode61 remove_diacritics 2')""",
    """CREATE TABLE names (name TEXT NOT NULL, strength INTEGER NOT NULL, time INTEGER NOT NULL,
        event INTEGER NOT NULL, PRIMARY KEY (name, strength, time, event)) WITHOUT ROWID""",
    "CREATE TABLE vectors (event INTEGER PRIMARY KEY, vector BLOB NOT NULL)",
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value NOT NULL)",
)
_TO_VERSION_2 = statements(
    """CREATE TABLE facts (session INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
        time REAL NOT NULL, UNIQUE (session, name, value))""",
    "CREATE INDEX sessions_by_parent ON sessions (parent)",
    """CREATE VIRTUAL TABLE passages USING fts5 (text, parts, content = '', columnsize = 0,
        tokenize = 'porter unicode61 remove_diacritics 2')""",
)
_FORGET_FINDINGS = """
    DELETE FROM findings WHERE session = {session};
    DELETE FROM studied WHERE session = {session};
    DELETE FROM briefs;
"""
_TO_VERSION_3 = statements(
    """CREATE TABLE findings (session INTEGER NOT NULL, kind TEXT NOT NULL, event INTEGER NOT NULL,
        key TEXT NOT NULL, text TEXT NOT NULL, sort TEXT NOT NULL, detail TEXT NOT NULL)""",
    "CREATE INDEX findings_of_sessions ON findings (session)",
    "CREATE INDEX findings_by_kind ON findings (kind, key)",
    "CREATE TABLE studied (session INTEGER PRIMARY KEY, stamp TEXT NOT NULL)",
    "CREATE TABLE briefs (host TEXT PRIMARY KEY, brief TEXT NOT NULL)",
    "CREATE TABLE shown (line TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID",
    f"""CREATE TRIGGER findings_of_erased AFTER DELETE ON events BEGIN
        {_FORGET_FINDINGS.format(session="old.session")} END""",
    f"""CREATE TRIGGER findings_of_rewritten AFTER UPDATE ON events BEGIN
        {_FORGET_FINDINGS.format(session="old.session")} END""",
)
FORMAT = Format(
    application_id=0x6D6C6873,  # "mlhs"
    precious=False,
    migrations=(_TO_VERSION_1, _TO_VERSION_2, _TO_VERSION_3),
)

_EVENT = """
    SELECT e.id, e.key, e.record, s.host, s.name, s.parent != '', e.time, e.speaker, e.kind,
           e.tool, e.action, e.paths, e.status, e.call,
           (SELECT min(rewound) FROM entries WHERE event = e.id), b.text
    FROM {source} JOIN sessions s ON s.id = e.session JOIN bodies b ON b.event = e.id {rest}
"""
_FORK_DEPTH = 20
_END = 2**62  # beyond every position
_SHORT_NAME_CHARS = 8


def _event(row: Sequence[Any]) -> Event:
    event = Event._make(row)
    return event._replace(
        subagent=bool(row[5]),
        paths=tuple(row[11].split("\n")) if row[11] else (),
        rewound=bool(row[14]),
        text=unpacked(row[15]),
    )


class Archive(Database):
    def __init__(self, path: Path | None, wait: float = LOCK_SECONDS) -> None:
        super().__init__(path, FORMAT, wait)

    def match_is_shown(self, event: str, match: str) -> str:
        """Returns the SQL condition that every query of a word index must add to its MATCH.

        The arguments are SQL too. A view cannot stand in for an FTS5 table, so this is where a
        screened archive takes out what it hides.
        """
        return "1"

    def _events(self, rest: str, *parameters: object, source: str = "events e") -> list[Event]:
        return [
            _event(row) for row in self.rows(_EVENT.format(source=source, rest=rest), *parameters)
        ]

    def events(self, ids: Iterable[int]) -> list[Event]:
        """Returns the events that exist among `ids`, in that order."""
        source = "json_each(?) j CROSS JOIN events e ON e.id = j.value"
        return self._events("ORDER BY j.key", json.dumps(list(ids)), source=source)

    def event(self, id: int) -> Event | None:
        return next(iter(self.events([id])), None)

    def by_key(self, key: int) -> Event | None:
        return next(iter(self._events("WHERE e.key = ?", key)), None)

    def after(self, id: int, limit: int) -> list[Event]:
        return self._events("WHERE e.id > ? ORDER BY e.id LIMIT ?", id, limit)

    def between(self, first: int, last: int) -> list[Event]:
        return self._events("WHERE e.id BETWEEN ? AND ? ORDER BY e.id", first, last)

    def __iter__(self) -> Iterator[Event]:
        last = 0
        while batch := self.after(last, 500):
            yield from batch
            last = batch[-1].id

    def said_with(self, word: str) -> list[int]:
        """Returns the user's messages that hold `word`, newest first."""
        return self.column(
            "SELECT id FROM events JOIN bodies ON event = id WHERE "
            "speaker = 'user' AND instr(text, ?) "
            "ORDER BY time DESC, id DESC",
            word,
        )

    def span(self) -> tuple[int, int]:
        """Returns the lowest and highest event id."""
        first, last = self.rows(
            "SELECT (SELECT min(id) FROM events), (SELECT max(id) FROM events)"
        )[0]
        return first or 0, last or 0

    def count(self) -> int:
        return int(self.value("SELECT count(*) FROM events"))

    def sessions(self, limit: int = -1, *, subagents: bool = False) -> list[Session]:
        """Returns the sessions, newest first."""
        sql = "SELECT * FROM sessions WHERE parent = '' OR ? ORDER BY updated DESC, id DESC LIMIT ?"
        return [Session(*row) for row in self.rows(sql, subagents, limit)]

    def sessions_named(self, name: str) -> list[Session]:
        """Returns the session of this name, or else the main sessions whose names start so."""
        rows = self.rows("SELECT * FROM sessions WHERE name = ?", name) or self.rows(
            # The plus keeps SQLite from the index of parents, where nearly all are alike.
            "SELECT * FROM sessions WHERE name > ? AND name < ? AND +parent = ''",
            name,
            name + "\U0010ffff",
        )
        return [Session(*row) for row in rows]

    def short_name(self, session: Session) -> str:
        """Returns the id's first eight characters, or more if another session shares those."""
        for length in range(_SHORT_NAME_CHARS, len(session.name)):
            if self.sessions_named(session.name[:length]) == [session]:
                return session.name[:length]
        return session.name

    def session(self, host: str, name: str) -> Session | None:
        rows = self.rows("SELECT * FROM sessions WHERE name = ? AND host = ?", name, host)
        return Session(*rows[0]) if rows else None

    def facts(self, session: int) -> list[SessionFact]:
        """Returns each distinct fact about a session, in the order of their last mention."""
        sql = "SELECT name, value, time FROM facts WHERE session = ? ORDER BY time, rowid"
        return [SessionFact(*row) for row in self.rows(sql, session)]

    def continued(self, session: int) -> str:
        """Returns the name of the session whose work this one carries on, if there is one."""
        names = [fact.value for fact in self.facts(session) if fact.name == "continues"]
        return names[-1] if names else ""

    def outline(self, session: int) -> Outline:
        """Returns the live events of a session, in order.

        A fork that copied only the end of its parent's history gets the rest from the parent, and
        a continuation starts with the session that it continues. While the middle of a session is
        unread, only the part after it is given: the middle may reverse anything said before.
        """
        rows: list[Any] = []
        end, seen = _END, {session}
        for _ in range(_FORK_DEPTH):
            sql = "SELECT 1 FROM entries WHERE session = ? AND position BETWEEN ? AND ? LIMIT 1"
            has_hole = self.value(sql, session, DETACHED, end)
            rows[:0] = self.rows(
                "SELECT e.id, e.speaker, e.kind, e.size FROM entries x "
                "JOIN events e ON e.id = x.event WHERE x.session = ? AND x.position >= ? "
                "AND x.position < ? AND NOT x.rewound ORDER BY x.position",
                session,
                DETACHED if has_hole else 0,
                end,
            )
            earlier = self._before(session)
            if has_hole or not earlier or earlier[0] in seen:
                break
            session, end = earlier
            seen.add(session)
        return Outline(dict.fromkeys(map(Heading._make, rows)))

    def _before(self, session: int) -> tuple[int, int] | None:
        """Returns the session that holds this one's past, and the position where it ends."""
        found = self.rows(
            "SELECT session, position FROM entries x WHERE event = "
            "(SELECT event FROM entries WHERE session = ? ORDER BY position LIMIT 1) "
            "AND EXISTS (SELECT 1 FROM entries WHERE session = x.session "
            "AND position < x.position AND rewound != ?) ORDER BY position DESC",
            session,
            RETIRED,
        )
        if not found and (name := self.continued(session)):
            sql = (
                "SELECT id, ? FROM sessions WHERE name = ? AND host = "
                "(SELECT host FROM sessions WHERE id = ?)"
            )
            found = self.rows(sql, _END, name, session)
        return found[0] if found else None

    def neighbours(self, id: int, before: int, after: int) -> list[Event]:
        """Returns an event with those around it in the session that first held it."""
        return self.events(
            self.column(
                "SELECT y.event FROM events e JOIN entries x ON x.event "
                "= e.id AND x.session = e.session "
                "JOIN entries y ON y.session = x.session AND y.position "
                "BETWEEN x.position - ? AND x.position + ? "
                "WHERE e.id = ? AND (y.rewound != ? OR y.event = e.id) ORDER BY y.position",
                before,
                after,
                id,
                RETIRED,
            )
        )

    def kept_at(self, compaction: int) -> list[str]:
        """Returns fingerprints of the user's messages that the host kept at this compaction."""
        return str(
            self.value("SELECT fingerprints FROM kept WHERE event = ?", compaction) or ""
        ).split()

    def check(self) -> None:
        super().check()
        last = 0
        sql = "SELECT event, text FROM bodies WHERE event > ? AND typeof(text) = 'blob' LIMIT 500"
        while rows := self.rows(sql, last):
            for _, body in rows:
                unpacked(body)
            last = rows[-1][0]

    def claim_check(self, summary: int) -> bool:
        """Returns true for the one caller that gets to report on this summary."""
        with self.if_free():
            return bool(
                self.rows("INSERT OR IGNORE INTO checked VALUES (?) RETURNING event", summary)
            )
        return False
