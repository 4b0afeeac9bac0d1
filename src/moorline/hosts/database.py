"""This module reads a host's SQLite database without changing it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

_WAIT_SECONDS = 0.5


@contextmanager
def read_only(path: str | Path) -> Iterator[sqlite3.Connection]:
    """Opens with `mode=ro`, and not `immutable`: recent rows are often only in the WAL.

    Failures are OSErrors, as a file's are.
    """
    try:
        uri = f"{Path(path).absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=_WAIT_SECONDS)) as connection:
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            yield connection
    except sqlite3.Error as error:
        raise OSError(f"{path}: {error}") from None


def is_database(path: str | Path) -> bool:
    with open(path, "rb") as file:
        return file.read(15) == b"SQLite format 3"
