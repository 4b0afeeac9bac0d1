"""This module holds the SQL for dividing one project's sessions between two."""

import json
from collections.abc import Collection, Iterable

from moorline.records import Session
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.registry import Owner, Registry

_CHOSEN = "(SELECT value FROM json_each(?1))"


def events_only_in(archive: Archive, sessions: Iterable[Session]) -> list[int]:
    """Returns the events that no other session lists, as a fork would."""
    return archive.column(
        f"SELECT event FROM entries WHERE session IN {_CHOSEN} "
        f"EXCEPT SELECT event FROM entries WHERE session NOT IN {_CHOSEN}",
        json.dumps([session.id for session in sessions]),
    )


def drop_sessions(archive: Archive, sessions: Collection[Session]) -> None:
    """Remove sessions whose own events are gone. What they shared passes to one that stays."""
    ids = json.dumps([session.id for session in sessions])
    archive.run(f"DELETE FROM entries WHERE session IN {_CHOSEN}", ids)
    archive.run(
        "UPDATE events SET session = (SELECT min(session) FROM entries WHERE event = events.id) "
        f"WHERE session IN {_CHOSEN} AND EXISTS (SELECT 1 FROM entries WHERE event = events.id)",
        ids,
    )
    Intake(archive).drop_empty_sessions()


def drop_cursors(archive: Archive, host: str, session: str) -> None:
    """Have a session's transcripts read from the start, if they are this project's again."""
    for table in ("cursors", "stamps"):
        archive.run(f"DELETE FROM {table} WHERE host = ? AND instr(key, ?)", host, session)


def reassign(registry: Registry, host: str, session: str, owner: Owner) -> None:
    registry.run("DELETE FROM owners WHERE host = ? AND session = ?", host, session)
    registry.own(host, session, owner)
