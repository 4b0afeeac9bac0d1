"""This is the index behind the brief. It holds what each session showed that a later one may need.

It is derived from the events. Triggers in history.db drop a session's findings, and every brief
that was kept, as soon as one of its events is erased or rewritten.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from moorline.records import Session
from moorline.store.archive import Archive

# A clause of the user's; a folder or document to which they point; a command that failed; one that
# ran clean; the repository's name.
FindingKind = Literal["direction", "place", "failure", "command", "repository"]

_STAMP = "s.updated || ' ' || (SELECT max(position) FROM entries WHERE session = s.id)"
_SCRIPTED = "SELECT session FROM facts WHERE name = 'scripted' AND value = 'yes'"
_FINDING = f"""
    SELECT f.kind, f.event, f.key, f.text, f.sort, f.detail, e.key, e.time, s.id, s.host
    FROM findings f JOIN events e ON e.id = f.event JOIN sessions s ON s.id = f.session
    WHERE f.session NOT IN ({_SCRIPTED}) AND {{where}}
    ORDER BY e.time, e.id, f.rowid
"""


class Finding(NamedTuple):
    kind: FindingKind
    event: int
    key: str  # what two findings are compared by
    text: str  # what may be quoted
    sort: str = ""
    detail: str = ""
    # Set when it is read:
    event_key: int = 0
    time: float = 0.0
    session: int = 0
    host: str = ""


class Findings:
    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def unstudied(self) -> list[tuple[Session, str]]:
        """Returns the sessions that are new or have gone on, newest first, each with its stamp."""
        rows = self._db.rows(
            f"SELECT s.*, {_STAMP} AS now FROM sessions s LEFT JOIN studied ON session = s.id "
            "WHERE parent = '' AND now IS NOT stamp ORDER BY updated DESC, id DESC"
        )
        return [(Session(*row[:-1]), row[-1]) for row in rows]

    def has_studied(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM studied LIMIT 1"))

    def events_to_study(self, session: int, limit: int) -> list[tuple[int, bool]]:
        """Returns the newest live events that the session did not inherit or import, in order.

        Each comes with whether its text is needed: that of the user's words and of commands is.
        """
        rows = self._db.rows(
            "SELECT e.id, speaker = 'user' OR action = 'run' FROM entries x "
            "JOIN events e ON e.id = x.event WHERE x.session = ?1 AND e.session = ?1 "
            "AND NOT EXISTS (SELECT 1 FROM facts f WHERE f.session = ?1 "
            "AND f.name = 'imported' AND f.time >= e.time) "
            "AND NOT x.rewound AND speaker != 'host' ORDER BY x.position DESC LIMIT ?2",
            *(session, limit),
        )
        return rows[::-1]

    def replace(self, session: int, stamp: str, findings: Iterable[Finding]) -> None:
        self._db.run("DELETE FROM findings WHERE session = ?", session)
        sql = "INSERT INTO findings VALUES (:session, :kind, :event, :key, :text, :sort, :detail)"
        self._db.many(sql, [finding._asdict() | {"session": session} for finding in findings])
        self._db.run("INSERT OR REPLACE INTO studied VALUES (?, ?)", session, stamp)

    def clear(self) -> None:
        for table in ("findings", "studied", "briefs"):
            self._db.run(f"DELETE FROM {table}")

    def of_kind(self, kind: FindingKind, since: float = 0.0) -> list[Finding]:
        """Returns them oldest first, without those of scripted runs."""
        sql = _FINDING.format(where="f.kind = ? AND s.updated >= ?")
        return list(map(Finding._make, self._db.rows(sql, kind, since)))

    def commands_like(self, key: str, since: float) -> list[Finding]:
        sql = _FINDING.format(where="f.kind = 'command' AND f.key = ? AND e.time > ?")
        return list(map(Finding._make, self._db.rows(sql, key, since)))

    def session_times(self) -> list[float]:
        """Returns when each session with the user was last written, oldest first."""
        return self._db.column(
            "SELECT updated FROM sessions WHERE parent = '' "
            f"AND id NOT IN ({_SCRIPTED}) ORDER BY updated"
        )

    def stamp(self) -> str:
        """Returns a value that changes whenever an event or a fact about a session is added."""
        return str(self._db.rows("SELECT (SELECT max(id) FROM events), max(rowid) FROM facts"))

    def kept_brief(self, host: str) -> str:
        return self._db.value("SELECT brief FROM briefs WHERE host = ?", host) or ""

    def keep_brief(self, host: str, brief: str) -> None:
        self._db.run("INSERT OR REPLACE INTO briefs VALUES (?, ?)", host, brief)

    def first_shown(self) -> dict[str, float]:
        """Returns when each line was first given to an agent, by its id."""
        return dict(self._db.rows("SELECT line, time FROM shown"))

    def mark_shown(self, lines: Iterable[str], time: float) -> None:
        self._db.many("INSERT OR IGNORE INTO shown VALUES (?, ?)", [(id, time) for id in lines])
