"""Codex's SQLite databases say where each thread ran, and its items if its rollout is gone."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from moorline.hosts import jsonl
from moorline.hosts.base import is_under
from moorline.hosts.codex import header, rollouts
from moorline.hosts.database import read_only
from moorline.hosts.jsonl import Record
from moorline.records import Cursor, Item, Transcript

_MOST_FOLDERS = 400  # SQLite takes a thousand parameters


class Thread(NamedTuple):
    id: str
    folder: str
    rollout: str
    updated: float
    source: str

    @property
    def parent(self) -> str:
        return (
            header.parent_of({"source": json.loads(self.source)})
            if self.source.startswith("{")
            else ""
        )


def _newest(home: Path, stem: str) -> Path | None:
    return max(
        home.glob(f"{stem}_*.sqlite"), key=lambda path: (len(path.name), path.name), default=None
    )


def threads(home: Path, where: str = "1", *parameters: str) -> dict[str, Thread]:
    """Returns none if the database is missing or locked, since the rollouts say the same."""
    if not (path := _newest(home, "state")):
        return {}
    sql = f"SELECT id, cwd, rollout_path, updated_at, source FROM threads WHERE {where}"
    try:
        with read_only(path) as database:
            return {row[0]: Thread(*row) for row in database.execute(sql, parameters)}
    except OSError:
        return {}


def thread(home: Path, id: str) -> Thread | None:
    return threads(home, "id = ?", id).get(id)


def threads_under(home: Path, folders: Sequence[str]) -> list[Thread]:
    if not _newest(home, "thread_history"):
        return []
    tops = [one for one in folders if not is_under(os.path.dirname(one), folders)] or folders
    where = " OR ".join(["cwd BETWEEN ? AND ?"] * len(tops[:_MOST_FOLDERS]))
    bounds = [bound for top in tops[:_MOST_FOLDERS] for bound in (top, f"{top}~")]
    return [one for one in threads(home, where, *bounds).values() if is_under(one.folder, folders)]


def transcripts(home: Path, gone: list[Thread]) -> list[Transcript]:
    path = _newest(home, "thread_history") if gone else None
    return [
        Transcript("codex", t.id, t.id, str(path), f"items:{t.updated}", t.updated)
        for t in gone
        if path
    ]


def holds(transcript: Transcript) -> bool:
    return transcript.path.endswith(".sqlite")


def read(home: Path, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
    """Items get the keys that the rollout's would, so nothing that was archived from it is archived
    again.
    """
    from moorline.hosts.codex.reader import Reader

    known = thread(home, transcript.session)
    if not known:
        raise OSError(f"{home}: the list of threads cannot be read")
    file_id = rollouts.named(known.rollout).id or known.id
    state: Cursor = {"offset": 0}
    meta = {"id": known.id, "history_mode": "paginated", "source": known.source}
    reader = Reader("", file_id, [meta], bool(known.parent), state)
    with read_only(transcript.path) as database:
        sql = (
            "SELECT item_json, created_at_ms FROM thread_items WHERE thread_id = ? "
            "ORDER BY rollout_ordinal"
        )
        for item, time in database.execute(sql, (file_id,)):
            yield jsonl.parsed(
                {"item": item, "time": time}, lambda row: reader.parse(_as_in_rollout(row))
            )


def _as_in_rollout(row: Record) -> Record:
    item = json.loads(row["item"])
    item["type"] = item["type"][0].upper() + item["type"][1:]
    if item["type"] == "AgentMessage":
        item["content"] = item["text"]
    elif item["type"] == "CommandExecution":
        item.update(
            command=shlex.split(item["command"]), aggregated_output=item["aggregatedOutput"]
        )
        item["exit_code"] = item["exitCode"]
    elif item["type"] == "FileChange":
        item["changes"] = {
            c["path"]: {"type": c["kind"]["type"], "content": c["diff"]} for c in item["changes"]
        }
    return {
        "type": "event_msg",
        "timestamp": row["time"],
        "payload": {"type": "item_completed", "item": item},
    }
