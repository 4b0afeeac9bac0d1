"""This module records where in a host's transcripts credentials were recognised. The rows hold only
numbers.

They lie among the cursors, under keys that start alike for a session and all its subagents.
"""

import json
from typing import NamedTuple

from moorline.store.archive import Archive

_INFIX = "\nsightings\n"


class Sighting(NamedTuple):
    offset: int  # of the record, in a transcript that can be read from the middle
    key: int  # of the event


class Sightings(NamedTuple):
    """These are the places of credentials in one transcript."""

    places: tuple[Sighting, ...] = ()
    is_swept: bool = True  # False while text that was archived earlier may hold their values


def of_family(archive: Archive, host: str, root: str) -> dict[str, Sightings]:
    """Returns the places by session, for the session `root` and its subagents."""
    prefix = root + _INFIX
    sql = "SELECT key, cursor FROM cursors WHERE host = ? AND key > ? AND key < ?"
    found = {}
    for key, stored in archive.rows(sql, host, prefix, prefix + "\U0010ffff"):
        row = json.loads(stored)
        places = tuple(Sighting(*place) for place in row["places"])
        found[key.removeprefix(prefix)] = Sightings(places, row["is_swept"])
    return found


def save(archive: Archive, host: str, root: str, session: str, sightings: Sightings) -> None:
    sql = "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)"
    archive.run(sql, host, root + _INFIX + session, json.dumps(sightings._asdict()))


def events_of_family(archive: Archive, host: str, root: str) -> list[int]:
    return archive.column(
        "WITH RECURSIVE family (name) AS (VALUES (?) UNION "
        "SELECT s.name FROM sessions s JOIN family ON s.parent = family.name WHERE s.host = ?) "
        "SELECT DISTINCT event FROM entries WHERE session IN "
        "(SELECT id FROM sessions WHERE host = ? AND name IN family) ORDER BY event",
        root,
        host,
        host,
    )
