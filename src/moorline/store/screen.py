"""This module takes excluded sessions and hidden text out of the archive, for every query at once.

SQLite looks for a name among a connection's temporary views before its tables. So a second
connection with views named `events`, `bodies` and so on answers the archive's own SQL as if the
rest had never been stored, and no query has a filter of its own to remember.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from moorline.errors import Damaged
from moorline.store.archive import Archive
from moorline.store.bodies import unpacked
from moorline.text import terms

_CACHED_TEXTS = 2_000  # about as many as one search looks at
_VIEWS = {
    "sessions": "SELECT * FROM main.sessions WHERE id NOT IN excluded",
    "events": """SELECT id, key, record, session, time, speaker, kind, hide(tool) AS tool, action,
        hide_lines(paths) AS paths, status, call, size FROM main.events
        WHERE session NOT IN excluded""",
    "bodies": "SELECT event, hide(text) AS text FROM main.bodies",
    "entries": """SELECT x.* FROM main.entries x WHERE x.session NOT IN excluded
        AND EXISTS (SELECT 1 FROM events WHERE id = x.event)""",
    "facts": """SELECT rowid AS rowid, session, name, hide(value) AS value, time FROM main.facts
        WHERE session NOT IN excluded""",
    "names": """SELECT n.* FROM main.names n WHERE hide(n.name) = n.name AND EXISTS (
        SELECT 1 FROM events JOIN main.bodies b ON b.event = id
        WHERE id = n.event AND keeps_name(b.text, n.name))""",
    "vectors": """SELECT * FROM main.vectors v
        WHERE EXISTS (SELECT 1 FROM events WHERE id = v.event)""",
}


class Screen(NamedTuple):
    """A screen says what a reader may not see."""

    excludes: Callable[[str], bool] | None  # judges the folder in which a session was launched
    hide: Callable[[str], str] | None
    # Whether a search for hidden words must find nothing. That takes reading every match, which
    # is worth it for the user's own patterns, and not for a token that nobody could guess.
    hides_words: bool


class ScreenedArchive(Archive):
    def __init__(self, path: Path, wait: float, screen: Screen) -> None:
        super().__init__(path, wait)
        self._screen = screen
        self._hidden = lru_cache(_CACHED_TEXTS)(self._hide)
        for name, function, arguments in (
            ("hide", self._hidden, 1),
            ("hide_lines", self._hide_lines, 1),
            ("keeps_name", self._keeps_name, 2),
            ("keeps_match", self._keeps_match, 2),
        ):
            self._connection.create_function(name, arguments, function, deterministic=True)
        self.run("CREATE TEMP TABLE excluded (session INTEGER PRIMARY KEY)")
        for name, query in _VIEWS.items():
            self.run(f"CREATE TEMP VIEW {name} AS {query}")

    def find_excluded(self) -> None:
        """Looks for the sessions that began in an excluded folder, and for their subagents."""
        if not self._screen.excludes:
            return
        folders = self.column("SELECT DISTINCT value FROM main.facts WHERE name = 'launched'")
        for folder in filter(self._screen.excludes, folders):
            self.run(
                """WITH launched AS (SELECT s.name FROM main.facts f JOIN main.sessions s
                    ON s.id = f.session WHERE f.name = 'launched' AND f.value = ?)
                INSERT OR IGNORE INTO excluded
                SELECT id FROM main.sessions WHERE name IN launched OR parent IN launched""",
                folder,
            )

    def match_is_shown(self, event: str, match: str) -> str:
        if not self._screen.hides_words:
            return f"EXISTS (SELECT 1 FROM events shown WHERE shown.id = {event})"
        return (
            "EXISTS (SELECT 1 FROM events shown JOIN main.bodies body ON body.event = shown.id "
            f"WHERE shown.id = {event} AND keeps_match(body.text, {match}))"
        )

    def _hide(self, stored: str | bytes) -> str | bytes:
        """Returns what it was given, compressed or not, if there is nothing to hide in it."""
        if not self._screen.hide:
            return stored
        try:
            text = unpacked(stored)
        except Damaged:
            return stored  # whoever unpacks it next reports the damage
        hidden = self._screen.hide(text)
        return stored if hidden == text else hidden

    def _hide_lines(self, stored: str) -> str:
        return "\n".join(str(self._hidden(line)) for line in stored.split("\n"))

    def _keeps_name(self, stored: str | bytes, name: str) -> bool:
        if not self._screen.hides_words or self._hidden(stored) == stored:
            return True
        return name in str(self._hidden(stored)) or name not in unpacked(stored)

    def _keeps_match(self, stored: str | bytes, match: str) -> bool:
        hidden = self._hidden(stored)
        return hidden == stored or matches(str(hidden), match)


def matches(text: str, match: str) -> bool:
    """A word index holds the stored words, so a text with hidden ones is matched afresh."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute(
            "CREATE VIRTUAL TABLE words USING fts5 (text, parts, "
            "tokenize = 'porter unicode61 remove_diacritics 2')"
        )
        scratch.execute("INSERT INTO words VALUES (?, ?)", terms.indexed(text))
        return bool(scratch.execute("SELECT 1 FROM words (?)", [match]).fetchone())
