"""This module gives a session's messages in full, and each of its tool calls in a line."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from moorline.pointer import Pointer, event_pointer
from moorline.recall.injected.ledger.work import LINE_BREAK
from moorline.records import Event, Session
from moorline.store.views import ArchiveView
from moorline.text import dates, paths
from moorline.text.budget import clip, counted, one_line

_LINE_BYTES = 140
_BATCH_EVENTS = 500  # read at a time, so that a long session's edits are never in memory together


class Entry(NamedTuple):
    """An entry is a whole message or plan, or one line for a call, a summary or a notice."""

    pointer: str
    date: str
    speaker: str
    kind: str
    text: str
    whole: bool = True
    tool: str = ""
    result: str = ""  # of a call, as a pointer
    status: int | None = None


def entries(archive: ArchiveView, session: Session, folder: Path) -> Iterator[Entry]:
    outline = archive.outline(session.id)
    results = archive.activity.statuses(outline.of_kind("result").ids())
    ids = [heading.id for heading in outline if heading.kind != "result"]
    for start in range(0, len(ids), _BATCH_EVENTS):
        for event in archive.events(ids[start : start + _BATCH_EVENTS]):
            entry = _entry(event, folder)
            if result := results.get(event.id):
                entry = entry._replace(result=event_pointer(result[0]), status=result[1])
            yield entry


def _entry(event: Event, folder: Path) -> Entry:
    entry = Entry(event.pointer, dates.iso(event.time), event.speaker, event.kind, event.text)
    is_talk = event.speaker in ("user", "agent") or event.action == "task"
    is_checklist = event.kind == "plan" and not event.action
    if event.kind in ("message", "plan") and is_talk and not is_checklist:
        return entry
    return entry._replace(text=_folded(event, folder), whole=False, tool=event.tool)


def _folded(event: Event, folder: Path) -> str:
    if event.kind == "compaction":
        return "the context was compacted"
    if event.kind == "summary":
        return counted(len(event.text), "character")
    text = event.text[: _LINE_BYTES * 4].strip().replace(f"{folder}/", "")
    if event.paths and event.action in ("read", "edit", "create"):
        text = ", ".join(paths.shown(path, folder) for path in event.paths)
    return clip(one_line(text.replace("\n", LINE_BREAK)), _LINE_BYTES)


def place_of(every: list[Entry], event: Event) -> int:
    """Returns an event's place in its session, or its former place if it was rewound."""
    for place, entry in enumerate(every):
        if event.pointer in (entry.pointer, entry.result):
            return place
    earlier = [
        place for place, entry in enumerate(every) if Pointer.parse(entry.pointer).number < event.id
    ]
    return max(earlier, default=0)
