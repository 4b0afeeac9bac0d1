"""This module finds Codex's rollout files, which forks and reverts chain into one thread."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from moorline.hosts import jsonl
from moorline.hosts.base import entries, field
from moorline.hosts.codex import cards
from moorline.hosts.codex.header import parent_of, session_meta
from moorline.records import Cursor, Item, Rewind, Transcript
from moorline.text.dates import DAY

_PREFIX = len("rollout-2026-01-01T00-00-00-")
_WHOLE = float("inf")
_LONGEST_CHAIN = 200


class RolloutsCursor(jsonl.FileCursor, total=False):
    layout: int  # a checksum of the files that make up the thread
    part: int  # which of them is being read


class Rollout(NamedTuple):
    thread: str
    id: str  # a revert's file has an id of its own after the thread's
    path: str


class Part(NamedTuple):
    """A part is the records of one file below an ordinal."""

    rollout: Rollout
    end: float
    after_revert: bool = False


def named(path: str) -> Rollout:
    thread, _, id = os.path.basename(path)[_PREFIX:].partition(".")[0].partition("_")
    return Rollout(thread, id or thread, path)


def folders(home: Path) -> list[str]:
    """Returns sessions/YEAR/MONTH/DAY, those above and the archive, which may hold rollouts."""
    level = [os.path.join(home, "sessions")]
    found = [os.path.join(home, "archived_sessions"), *level]
    for _ in ("year", "month", "day"):
        level = [entry.path for above in level for entry in entries(above) if entry.is_dir()]
        found += level
    return found


def names_in(folder: str) -> list[str]:
    return [
        entry.name
        for entry in entries(folder)
        if entry.name.startswith("rollout-")
        and entry.name.endswith((".jsonl", ".jsonl.zst"))
        and not entry.is_symlink()
    ]


def in_order(paths: Iterable[str]) -> list[Rollout]:
    """Sorts oldest first by id, since the local time in a name can run backwards.

    A plain file outranks its .zst.
    """

    def age(file: Rollout) -> tuple[bool, str, bool]:
        return file.id != file.thread, file.id, not file.path.endswith(".zst")

    return sorted(map(named, paths), key=age)


def listed(home: Path) -> list[Rollout]:
    """Returns live, archived and compressed rollouts, oldest first."""
    return in_order(os.path.join(one, name) for one in folders(home) for name in names_in(one))


def of_thread(home: Path, thread: str) -> list[Rollout]:
    """A thread's id holds the time at which it began, so earlier days are looked in last."""
    first_day = ""
    with suppress(ValueError, OverflowError, OSError):
        began = int(thread.replace("-", "")[:12], 16) / 1000
        first_day = time.strftime(os.path.join("%Y", "%m", "%d"), time.gmtime(began - DAY))
    every = folders(home)
    since = os.path.join(home, "sessions", first_day)
    for searched in ([folder for folder in every if folder >= since], every):
        paths = [os.path.join(one, name) for one in searched for name in _of(thread, one)]
        if paths:
            return [file for file in in_order(paths) if file.thread == thread]
    return []


def _of(thread: str, folder: str) -> list[str]:
    return [name for name in names_in(folder) if thread in name]


def _chain(rollout: Rollout, files: dict[str, Rollout]) -> list[Part]:
    """A fork or revert holds none of the earlier history: `history_base` points to it."""
    parts = [Part(rollout, _WHOLE)]
    while len(parts) < _LONGEST_CHAIN:
        base = session_meta(parts[0].rollout.path).get("history_base")
        if not isinstance(base, dict) or field(base, "thread_id") not in files:
            break
        end = base.get("end_ordinal_exclusive")
        parts.insert(0, Part(files[base["thread_id"]], end if isinstance(end, int) else _WHOLE))
    return parts


def _parts(home: Path, transcript: Transcript) -> list[Part]:
    latest = named(transcript.path)
    if latest.thread != transcript.session:  # a file that the user named, under any name
        latest = Rollout(transcript.session, transcript.session, transcript.path)
    if latest.id == latest.thread and "history_base" not in session_meta(latest.path):
        return [Part(latest, _WHOLE)]
    files = {file.id: file for file in listed(home)}
    older = [
        file for file in files.values() if file.thread == latest.thread and file.id != latest.id
    ]
    first, *rest = _chain(latest, files)
    if not older:
        return [first, *rest]
    # Reverted turns are archived too: read all that the thread ever held, then say which part still
    # stands.
    past = [*_chain(older[0], files), *(Part(file, _WHOLE) for file in older[1:])]
    return [*past, first._replace(after_revert=True), *rest]


def _layout(parts: list[Part]) -> int:
    from moorline.hosts.events import key  # late, since most hooks read no rollout

    return key(*(part.rollout.id for part in parts))


def midway(home: Path, transcript: Transcript) -> Cursor | None:
    if transcript.path.endswith(".zst"):
        return None
    parts = _parts(home, transcript)
    return {"layout": _layout(parts), "part": len(parts) - 1}


def read(home: Path, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
    from moorline.hosts.codex.reader import Reader

    parts = _parts(home, transcript)
    layout = _layout(parts)
    place = cast(RolloutsCursor, cursor)
    if place.get("layout") != layout:
        cursor.clear()
    jsonl.check_place(parts[place.get("part", 0)].rollout.path, cursor)
    place["layout"] = layout
    for number in range(place.get("part", 0), len(parts)):
        part = parts[number]
        if number != place.setdefault("part", number):
            place.update({"part": number, "offset": 0, "line": 0})
            if part.after_revert:
                cards.reverted(cursor)
                yield [Rewind()]
        opening = [
            record
            for record in jsonl.head(part.rollout.path, 8)
            if record.get("type") == "session_meta"
        ]
        metas = [
            record["payload"] for record in opening if isinstance(record.get("payload"), dict)
        ] or [{}]
        reader = Reader(
            part.rollout.path, part.rollout.id, metas, bool(parent_of(metas[0])), cursor
        )
        for record in jsonl.records(part.rollout.path, cursor):
            ordinal = record.get("ordinal") if isinstance(record, dict) else None
            if isinstance(ordinal, int) and ordinal >= part.end:
                break
            yield jsonl.parsed(record, reader.parse)
