"""catalog.db records where in the hosts' folders each project's transcripts lie. It can be deleted.

It covers projects that have no memory too, so folders and remotes are held only as hashes.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from moorline.store.database import Database, Format, statements

_TO_VERSION_1 = statements(
    """CREATE TABLE shelves (id INTEGER PRIMARY KEY, host TEXT NOT NULL, hash TEXT NOT NULL,
        stamp INTEGER NOT NULL, UNIQUE (host, hash))""",
    """CREATE TABLE labels (label TEXT NOT NULL, shelf INTEGER NOT NULL, name TEXT NOT NULL,
        PRIMARY KEY (label, shelf, name)) WITHOUT ROWID""",
    "CREATE INDEX labels_by_shelf ON labels (shelf, name)",
)
FORMAT = Format(application_id=0x6D6C6374, precious=False, migrations=(_TO_VERSION_1,))  # "mlct"


class Catalog(Database):
    """The catalog lists the names in each folder of a host, labelled by their launch folder."""

    def __init__(self, path: Path | None, wait: float) -> None:
        super().__init__(path, FORMAT, wait)

    def stamps(self, host: str) -> dict[str, int]:
        return dict(self.rows("SELECT hash, stamp FROM shelves WHERE host = ?", host))

    def names(self, host: str, folder: str) -> set[str]:
        sql = "SELECT name FROM labels JOIN shelves ON id = shelf WHERE host = ? AND hash = ?"
        return set(self.column(sql, host, folder))

    def update(
        self, host: str, folder: str, stamp: int, new: Mapping[str, Iterable[str]], gone: set[str]
    ) -> None:
        """`new` gives the labels of each name."""
        with self.transaction():
            id = self.value(
                "INSERT INTO shelves (host, hash, stamp) VALUES (?1, ?2, ?3) "
                "ON CONFLICT (host, hash) DO UPDATE SET stamp = ?3 RETURNING id",
                *(host, folder, stamp),
            )
            rows = [(label, id, name) for name, labels in new.items() for label in labels]
            self.many("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", rows)
            sql = "DELETE FROM labels WHERE shelf = ? AND name = ?"
            self.many(sql, [(id, name) for name in gone])

    def labelled(self, host: str, labels: Iterable[str]) -> list[tuple[str, str]]:
        """Returns each folder and name that has one of `labels`."""
        return self.rows(
            "SELECT DISTINCT hash, name FROM json_each(?) j CROSS JOIN labels ON label = j.value "
            "JOIN shelves ON shelves.id = shelf WHERE host = ?",
            json.dumps(list(labels)),
            host,
        )
