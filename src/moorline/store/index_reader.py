"""This module reads the word, name and vector indexes."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from moorline.records import Filters
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.event_order import ZONE_SIZE
from moorline.text.passages import PASSAGE_BITS


class Candidate(NamedTuple):
    """A candidate is what ranking needs to know of an event, without its text."""

    id: int
    session: int
    turn: int  # the id of the user's last message up to it
    speaker: str
    kind: str
    size: int
    time: float
    subagent: bool


_CANDIDATE = """
    SELECT e.id, e.session,
           coalesce((SELECT max(id) FROM events WHERE speaker = 'user' AND id <= e.id), 0),
           e.speaker, e.kind, e.size, e.time, s.parent != ''
    FROM {source} JOIN sessions s ON s.id = e.session WHERE {where}
"""
_EVENT_OF_PASSAGE = f"passages.rowid >> {PASSAGE_BITS}"
_CONDITIONS = {
    "session": "e.id IN (SELECT event FROM entries WHERE session IN "
    "(SELECT id FROM sessions WHERE instr(name, ?) = 1))",
    "host": "e.session IN (SELECT id FROM sessions WHERE host = ?)",
    "speaker": "e.speaker = ?",
    "kind": "e.kind = ?",
    "path": "instr(e.paths, ?)",
    "since": "e.time >= ?",
    "until": "e.time < ?",
}


def _narrowed(filters: Filters) -> tuple[str, list[object]]:
    """Returns the SQL condition for the filters that are given, and its parameters."""
    given = {name: getattr(filters, name) for name in _CONDITIONS if getattr(filters, name)}
    return " AND ".join(_CONDITIONS[name] for name in given), list(given.values())


class Lookup:
    def __init__(self, archive: Archive) -> None:
        self._db = archive

    def matching(self, match: str, limit: int, filters: Filters | None = None) -> list[int]:
        """Returns the newest events that match."""
        return self._walk("words", "words.rowid", match, limit, filters, "DESC")

    def passages(self, match: str, limit: int, filters: Filters | None = None) -> list[int]:
        """Returns the newest passages that match, by their row ids."""
        return self._walk("passages", _EVENT_OF_PASSAGE, match, limit, filters, "DESC")

    def oldest_passages(self, match: str, limit: int, filters: Filters) -> list[int]:
        return self._walk("passages", _EVENT_OF_PASSAGE, match, limit, filters, "ASC")

    def _walk(
        self, table: str, event: str, match: str, limit: int, filters: Filters | None, order: str
    ) -> list[int]:
        """FTS5 walks its lists from either end, so the cost is that of `limit`."""
        where, values = _narrowed(filters) if filters else ("", [])
        join = f"CROSS JOIN events e ON e.id = {event} AND {where}" if where else ""
        sql = (
            f"SELECT {table}.rowid FROM {table}(?1) {join} "
            f"WHERE {self._db.match_is_shown(event, '?1')} ORDER BY {table}.rowid {order} LIMIT ?"
        )
        return self._db.column(sql, match, *values, limit)

    def passage_count(self) -> int:
        return self._db.setting(settings.PASSAGES)

    def passage_counts(self, matches: Iterable[str], most: int) -> list[int]:
        """Returns for each expression how many passages match it, counting up to `most`."""
        shown = self._db.match_is_shown(f"passages.rowid >> {PASSAGE_BITS}", "wanted.value")
        return self._db.column(
            f"SELECT (SELECT count(*) FROM (SELECT 1 FROM passages(wanted.value) WHERE {shown} "
            "LIMIT ?)) FROM json_each(?) wanted ORDER BY wanted.key",
            most,
            json.dumps(list(matches)),
        )

    def reply_to(self, id: int, within: int) -> tuple[int, int]:
        """Returns the user's next message in the event's session, or 0 if none is `within` events.

        The second number is how many messages the agent wrote in between.
        """
        following = self._db.rows(
            "SELECT later.id, later.speaker FROM events e "
            "JOIN entries x ON x.event = e.id AND x.session = e.session "
            "JOIN entries y ON y.session = x.session AND y.position > x.position "
            "AND y.position <= x.position + ? AND NOT y.rewound "
            "JOIN events later ON later.id = y.event AND later.kind = 'message' "
            "WHERE e.id = ? AND NOT x.rewound ORDER BY y.position",
            within,
            id,
        )
        between = 0
        for message, speaker in following:
            if speaker == "user":
                return message, between
            between += speaker == "agent"
        return 0, between

    def result_of(self, call: int, within: int) -> int:
        """Returns the id of a call's result, or 0 if none is `within` events after it."""
        sql = (
            "SELECT e.id FROM entries x JOIN entries y ON y.session = x.session "
            "AND y.position > x.position AND y.position <= x.position + ? "
            "JOIN events e ON e.id = y.event AND e.call = x.event WHERE x.event = ? LIMIT 1"
        )
        return int(self._db.value(sql, within, call) or 0)

    def commonest(self, words: Iterable[str]) -> list[str]:
        """Returns those of `words` that events hold, the commonest first."""
        match = """'"' || slip.value || '"'"""
        shown = self._db.match_is_shown("words.rowid", match)
        rows = self._db.rows(
            f"SELECT value, (SELECT count(*) FROM (SELECT 1 FROM words({match}) WHERE {shown} "
            "LIMIT 20)) AS n FROM json_each(?) slip ORDER BY n DESC, key",
            json.dumps(list(words)),
        )
        return [word for word, count in rows if count]

    def candidates(self, ids: Iterable[int], filters: Filters) -> list[Candidate]:
        where, values = _narrowed(filters)
        source = "json_each(?) j CROSS JOIN events e ON e.id = j.value"
        sql = _CANDIDATE.format(source=source, where=where or 1)
        return list(map(Candidate._make, self._db.rows(sql, json.dumps(sorted(ids)), *values)))

    def among(self, ids: Iterable[int], filters: Filters) -> set[int]:
        """Returns those of `ids` that pass the filters."""
        where, values = _narrowed(filters)
        sql = f"SELECT e.id FROM json_each(?) j CROSS JOIN events e ON e.id = j.value AND {where}"
        return set(self._db.column(sql, json.dumps(sorted(ids)), *values))

    def messages_in(self, session: int, first: int, end: int, limit: int) -> list[Candidate]:
        """Returns the last of a session's messages whose ids are from `first` up to `end`."""
        where = "e.id >= ? AND e.id < ? AND e.session = ? AND e.kind = 'message'"
        sql = _CANDIDATE.format(source="events e", where=f"{where} ORDER BY e.id DESC LIMIT ?")
        return list(map(Candidate._make, self._db.rows(sql, first, end, session, limit)))[::-1]

    def turn_ends(self, turns: Iterable[int]) -> dict[int, int]:
        """Returns for each turn the id of the user's next message, or one past the last id."""
        sql = (
            "SELECT value, coalesce((SELECT min(id) FROM events WHERE speaker = 'user' "
            "AND id > value), (SELECT max(id) + 1 FROM events)) FROM json_each(?)"
        )
        return dict(self._db.rows(sql, json.dumps(list(turns))))

    def closing(self, ids: Iterable[int]) -> set[int]:
        """Returns those of `ids` after which the agent handed the turn back."""
        sql = (
            "SELECT e.id FROM json_each(?) j CROSS JOIN events e ON e.id = j.value "
            "WHERE e.speaker = 'agent' AND coalesce((SELECT speaker = 'user' OR session != "
            "e.session FROM events WHERE id > e.id AND speaker != 'host' ORDER BY id LIMIT 1), 1)"
        )
        return set(self._db.column(sql, json.dumps(list(ids))))

    def prompts(self, filters: Filters, limit: int) -> list[int]:
        """Returns the user's newest messages."""
        where, values = _narrowed(filters)
        sql = (
            "SELECT id FROM events e WHERE speaker = 'user' AND kind = 'message' "
            f"AND {where or 1} ORDER BY time DESC, id DESC LIMIT ?"
        )
        return self._db.column(sql, *values, limit)

    def first_requests(self, session: int, limit: int) -> list[int]:
        """Returns the first prompts and approved plans, or for a subagent its assignment."""
        return self._db.column(
            "SELECT e.id FROM entries x JOIN events e ON e.id = x.event WHERE x.session = ? "
            "AND NOT x.rewound AND (e.speaker = 'user' OR e.action IN ('task', 'approve')) "
            "ORDER BY x.position LIMIT ?",
            session,
            limit,
        )

    def session_lengths(self, sessions: Iterable[int]) -> dict[int, int]:
        sql = (
            "SELECT value, coalesce((SELECT max(position) FROM entries WHERE "
            "session = value) % ?, 1) FROM json_each(?)"
        )
        return dict(self._db.rows(sql, ZONE_SIZE, json.dumps(list(sessions))))

    def explaining(self, name: str, limit: int) -> list[tuple[int, int]]:
        """Returns the events that best explain a name, each with its strength: the strongest first,
        then the newest.
        """
        sql = (
            "SELECT event, strength FROM names WHERE name = ? ORDER BY "
            "strength DESC, time DESC, event DESC LIMIT ?"
        )
        return self._db.rows(sql, name, limit)

    def names_like(self, name: str, limit: int) -> list[str]:
        """Returns indexed names that share this one's first letters, in either case."""
        starts = dict.fromkeys(
            [name[:2], name[:2].lower(), name[:2].upper(), name[:2].capitalize()]
        )
        sql = "SELECT DISTINCT name FROM names WHERE name >= ? AND name < ? LIMIT ?"
        names = []
        for start in starts:
            names += self._db.column(sql, start, start + "\U0010ffff", limit)
        return names

    def vectors(self, model: str) -> list[tuple[int, bytes]]:
        if self._db.setting(settings.EMBEDDER) != model:
            return []
        return self._db.rows("SELECT event, vector FROM vectors")
