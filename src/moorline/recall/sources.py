"""Sources are what the gateway hands down for reading. They cannot open another project."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from moorline.pointer import Pointer
from moorline.recall.injected.brief.line import Brief
from moorline.records import Event, Hit, Note
from moorline.store.views import ArchiveView, NotesView
from moorline.text.budget import when
from moorline.text.dates import iso


class Chat(Protocol):
    """A chat model takes instructions and a prompt, and returns text."""

    def __call__(self, system: str, prompt: str, /) -> str: ...


class Embedder(Protocol):
    """`name` tells one model's vectors from another's."""

    name: str

    def __call__(self, texts: Sequence[str], /) -> Sequence[Sequence[float]]: ...


class Sources(NamedTuple):
    project: str
    folder: Path  # the working tree that the caller is in
    root: Path  # the project's main one
    archive: ArchiveView
    notes: NotesView
    personal: NotesView
    granted: tuple[NotesView, ...]
    clean: Callable[[str], str]  # redaction, for text that did not come from the store
    flagged: Callable[[Note], Note]  # fills in `stale`
    excludes: Callable[[str], bool]  # whether the policy keeps a folder out of memory
    gap: str = ""  # why history is incomplete, if it is
    at_end: bool = True  # False if the session's newest lines could not be read
    brief: Brief = Brief()  # set only where text is injected
    of_hosts: tuple[NotesView, ...] = ()  # the hosts' own memory; set only for a search

    def note_stores(self) -> tuple[NotesView, ...]:
        return (self.notes, self.personal, *self.granted, *self.of_hosts)


def event_hit(event: Event, text: str, score: float = 0.0, rung: str = "") -> Hit:
    flags = (
        *when(event.rewound, "rewound"),
        *when(event.subagent, "subagent"),
        *when((event.status or 0) > 0, "failed"),
    )
    where = (event.record, event.session, event.host, iso(event.time), event.paths)
    return Hit(
        event.pointer,
        "history",
        text,
        event.speaker,
        event.kind,
        *where,
        flags,
        round(score, 3),
        rung,
    )


def note_hit(note: Note, text: str, score: float = 0.0, rung: str = "") -> Hit:
    if Pointer.parse(note.pointer).is_host_memory:
        hit = Hit(note.pointer, "host", text, "host", "memory", host=note.origin)
        return hit._replace(date=note.updated, score=round(score, 3), rung=rung)
    flags = (
        *when(note.pinned, "pinned"),
        *when(note.origin, "imported"),
        *when(note.stale, f"stale? {note.stale}"),
    )
    return Hit(
        note.pointer,
        "note",
        text,
        note.author,
        note.type,
        date=note.updated,
        flags=flags,
        score=round(score, 3),
        rung=rung,
    )
