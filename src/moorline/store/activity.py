"""This module holds the queries about what was done in sessions, which are behind listing, reading
and blaming them.
"""

import json
from collections.abc import Sequence

from moorline.records import Session
from moorline.store.archive import Archive
from moorline.text.passages import PASSAGE_BITS

_FOR_EVER = float("inf")
# A session's live events, with those of its subagents.
_OF_FAMILY = """
    FROM sessions s JOIN entries x ON x.session = s.id JOIN events e ON e.id = x.event
    WHERE s.host = ?1 AND (s.name = ?2 OR s.parent = ?2) AND NOT x.rewound
"""
# This has a row if nothing has happened in session `s` since its host imported it.
_IMPORTED = """
    SELECT f.session FROM facts f
    WHERE f.session = s.id AND f.name = 'imported' AND f.time >= s.updated
"""
# The archived copy in which session `s` went on, unless `s` has itself gone on since.
_SUCCESSOR = """
    SELECT n.name FROM facts f JOIN sessions n ON n.host = s.host AND n.name = f.value
    WHERE f.session = s.id AND f.name = 'continued in' AND n.id != s.id
    AND (f.time >= s.updated OR NOT f.time AND n.updated >= s.updated)
"""


class Activity:
    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def attended(self, limit: int) -> list[Session]:
        """Returns the newest main sessions, less copies and those that only a script spoke in."""
        rows = self._db.rows(
            "SELECT * FROM sessions s WHERE +parent = '' "
            "AND (SELECT value FROM facts WHERE session = s.id AND name = 'scripted' "
            "ORDER BY time DESC, rowid DESC LIMIT 1) IS NOT 'yes' "
            f"AND NOT EXISTS ({_IMPORTED}) AND NOT EXISTS ({_SUCCESSOR}) "
            "ORDER BY updated DESC, id DESC LIMIT ?",
            limit,
        )
        return [Session(*row) for row in rows]

    def is_imported(self, session: Session) -> bool:
        """Says whether the session is only a copy of one that another host had."""
        sql = f"SELECT EXISTS ({_IMPORTED}) FROM sessions s WHERE id = ?"
        return bool(self._db.value(sql, session.id))

    def successor(self, session: Session) -> str:
        """Returns the name under which the session went on, if the host gave it a new one."""
        sql = f"SELECT ({_SUCCESSOR}) FROM sessions s WHERE id = ?"
        return self._db.value(sql, session.id) or ""

    def extent(self) -> tuple[int, float]:
        """Returns how many main sessions there are, and when the first began, or 0 if that is
        unknown.
        """
        ((count, began),) = self._db.rows(
            "SELECT count(*), min(nullif(started, 0)) FROM sessions WHERE +parent = ''"
        )
        return count, began or 0.0

    def commands(self, session: Session) -> list[int]:
        """Returns the shell commands of a session and its subagents."""
        sql = f"SELECT DISTINCT e.id {_OF_FAMILY} AND kind = 'call' AND action = 'run'"
        return self._db.column(sql, session.host, session.name)

    def work_events(self, session: Session, commands: Sequence[int] = ()) -> list[int]:
        """Returns, in order of time, the requests, the edits, the commands of git and its kin, and
        the other `commands`, with results.
        """
        return self._db.column(
            f"""WITH own AS (SELECT e.* {_OF_FAMILY}),
            calls AS (SELECT id FROM own WHERE kind = 'call' AND (action IN ('edit', 'create')
                OR id IN (SELECT value FROM json_each(?3))
                OR tool LIKE '%create_pull_request' OR action = 'run' AND (SELECT
                instr(text, 'git ') OR instr(text, ' pr ') OR instr(text, ' mr ')
                OR instr(text, ' api ')
                FROM bodies WHERE event = id)))
            SELECT DISTINCT id FROM own WHERE speaker = 'user' OR id IN calls OR call IN calls
            ORDER BY time, id""",
            session.host,
            session.name,
            json.dumps(commands),
        )

    def last_words(self, session: int, since: float, until: float) -> list[int]:
        """Returns the last few messages and calls, newest first."""
        return self._db.column(
            "SELECT e.id FROM entries x JOIN events e ON e.id = x.event WHERE x.session = ? "
            "AND NOT x.rewound AND e.speaker IN ('user', 'agent') AND e.kind != 'plan' "
            "AND e.time >= ? AND e.time < ? ORDER BY x.position DESC LIMIT 30",
            *(session, since, until or _FOR_EVER),
        )

    def times(self, session: int, since: float, until: float) -> tuple[float, float] | None:
        """Returns the first and last times at which the user or the agent did something in a
        period.
        """
        ((first, last),) = self._db.rows(
            "SELECT min(time), max(time) FROM entries x JOIN events e ON e.id = x.event "
            "WHERE x.session = ? AND speaker != 'host' AND time >= ? AND time < ?",
            *(session, since, until or _FOR_EVER),
        )
        return None if first is None else (first, last)

    def statuses(self, results: Sequence[int]) -> dict[int, tuple[int, int | None]]:
        """Returns the id and exit status of each call's result."""
        sql = "SELECT call, id, status FROM events WHERE id IN (SELECT value FROM json_each(?))"
        return {row[0]: row[1:] for row in self._db.rows(sql, json.dumps(results))}

    def _families(self, sessions: str, *parameters: object) -> set[tuple[str, str]]:
        """Returns the host and name of some sessions, and of those that they worked for."""
        rows = self._db.rows(
            f"SELECT host, name, parent FROM sessions WHERE id IN ({sessions})", *parameters
        )
        return {(host, each) for host, *names in rows for each in names if each}

    def editing(self, text: str) -> set[tuple[str, str]]:
        """Returns the sessions that may have changed a file whose path holds `text`.

        A command may do so if it names the file, or edits the files that match a pattern.
        """
        return self._families(
            """SELECT x.session FROM events e JOIN entries x ON x.event = e.id WHERE
            action IN ('edit', 'create') AND instr(lower(replace(paths, '\\', '/')), lower(?1))
            OR kind = 'call' AND action IN ('run', 'create') AND (SELECT
                instr(lower(text), lower(?1)) OR text GLOB '*sed -*[*]*' OR text GLOB '*perl -*[*]*'
                FROM bodies WHERE event = e.id)""",
            text,
        )

    def holding(self, match: str, *, in_talk: bool = False) -> set[tuple[str, str]]:
        """Returns the sessions with an event that matches."""
        table, event = "words", "words.rowid"
        if in_talk:
            table, event = "passages", f"passages.rowid >> {PASSAGE_BITS}"
        events = f"SELECT {event} FROM {table}(?1) WHERE {self._db.match_is_shown(event, '?1')}"
        return self._families(f"SELECT session FROM entries WHERE event IN ({events})", match)

    def stating(self, fact: str, text: str) -> set[tuple[str, str]]:
        """Returns the sessions with such a fact that holds `text`."""
        sql = "SELECT session FROM facts WHERE name = ? AND instr(lower(value), lower(?))"
        return self._families(sql, fact, text)
