"""This module reads engram's notes, from its database or an export, old or new. Prompts are never
read.
"""

import json
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from moorline.curate.identity import identity
from moorline.errors import Invalid
from moorline.files import read_text
from moorline.hosts.base import folder_from
from moorline.hosts.database import is_database, read_only
from moorline.records import Note
from moorline.text import dates
from moorline.text.budget import fingerprint

Row = dict[str, Any]


class Observations(NamedTuple):
    rows: list[Row]  # the live ones, oldest first
    folders: dict[str, set[str]]  # engram knows a project by name; these are where its sessions ran


def default_path() -> Path:
    return folder_from("ENGRAM_DATA_DIR", ".engram") / "engram.db"


def read(path: Path) -> Observations:
    try:
        tables = _database(path) if is_database(path) else json.loads(read_text(path))
        rows = [dict(row) for row in tables["observations"] or () if not row.get("deleted_at")]
        sessions = {session.get("id"): session for session in tables.get("sessions") or ()}
        folders: dict[str, set[str]] = {}
        for session in sessions.values():
            folders.setdefault(str(session.get("project") or ""), set()).add(
                str(session.get("directory") or "")
            )
        for row in rows:
            row["project"] = str(
                row.get("project") or sessions.get(row.get("session_id"), {}).get("project") or ""
            )
    except OSError as error:
        raise Invalid(
            f"{path} cannot be read: {error.strerror or error}",
            "Name engram's database or an export",
        ) from None
    except json.JSONDecodeError as error:
        raise Invalid(f"{path} is not valid JSON: {error}", "Run `engram export` again") from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise Invalid(
            f"{path} is not an engram export",
            "Run `engram export`, and name the file that it writes",
        ) from None
    return Observations(
        sorted(rows, key=lambda row: dates.seconds(row.get("updated_at") or row.get("created_at"))),
        folders,
    )


def _database(path: Path) -> dict[str, list[Row]]:
    """Reads every column that there is, since versions differ in which they have."""
    with read_only(path) as database:
        database.row_factory = sqlite3.Row
        return {
            table: list(map(dict, database.execute(f"SELECT * FROM {table}")))
            for table in ("observations", "sessions")
        }


def is_personal(row: Row) -> bool:
    return str(row.get("scope") or "").lower() in ("personal", "global")


def note_of(row: Row) -> Note:
    def text(name: str) -> str:
        return str(row.get(name) or "")

    def time(name: str) -> str:
        return text(name) and dates.typed(text(name), f"`{name}`")

    created = time("created_at")
    updated = time("updated_at") or created
    return Note(
        text("title"),
        text("content"),
        text("type"),
        "personal" if is_personal(row) else "project",
        text("topic_key"),
        verified=updated[:10],
        expires=(time("review_after") or time("expires_at"))[:10],
        pinned=text("pinned").lower() in ("1", "true"),
        author="import",
        origin="engram",
        uuid=identity(
            "engram",
            text("sync_id")
            or (row["project"], created, text("title"), fingerprint(text("content"))),
        ),
        created=created,
        updated=updated,
    )
