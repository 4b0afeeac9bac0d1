"""This module offers the hosts' own memory as notes that last for one request and cannot change."""

import re
import weakref
import zlib
from collections.abc import Iterator

from moorline.curate.identity import AUTO_MEMORY, identity
from moorline.errors import NotFound
from moorline.gateway import host_memory
from moorline.gateway.door import Access
from moorline.gateway.host_memory import Shown
from moorline.operations import catch_up
from moorline.pointer import HOST_MEMORY, Pointer
from moorline.recall.sources import Sources
from moorline.records import Note
from moorline.store.notes import NoteStore
from moorline.store.views import NotesView
from moorline.text import dates, passages

_NUMBERS = 10_000_000
# A long file holds most words of any question, so it is searched a few passages at a time.
_PASSAGES_PER_PIECE = 3
_FRONT_MATTER = re.compile(r"\A---\s*\n(.*?\n)--- *\n", re.DOTALL)


def sources(access: Access) -> Sources:
    """Returns memory with the hosts' own, which is then matched and ranked as notes are."""
    caught_up = catch_up.sources(access)
    if not (pieces := _pieces(access)):
        return caught_up
    store = NoteStore(None, HOST_MEMORY)
    store.put_all([[(note, note.author)] for note, _ in pieces.values()])
    view = NotesView(store)
    weakref.finalize(view, store.close)  # a program may search many times with one `Access`
    return caught_up._replace(of_hosts=(view,))


def read(access: Access, pointer: Pointer) -> Note:
    """Returns all of the file, or of Codex's group of tasks, that a hit was taken from."""
    if pointer.project or not (found := _pieces(access).get(pointer.number)):
        cause = f"There is no {pointer} in the hosts' own memory of this project"
        raise NotFound(cause, "Search again; the host may have changed its files")
    note, whole = found
    access.audit.log("read", pointer=note.pointer)
    return note._replace(title=whole.memory.path, content=whole.memory.text)


def _pieces(access: Access) -> dict[int, tuple[Note, Shown]]:
    """A piece's number comes from its file and its place there, so every request gives the same."""
    pieces: dict[int, tuple[Note, Shown]] = {}
    for whole in host_memory.shown(access):
        if _was_imported(access, whole):
            continue
        for place, text in enumerate(_split(whole.memory.text)):
            number = zlib.crc32(f"{whole.key} {place}".encode()) % _NUMBERS
            while number in pieces:
                number += 1
            note = Note(
                whole.memory.title,
                text,
                "memory",
                author="agent",
                origin=whole.host,
                uuid=str(number),
                updated=dates.iso(whole.memory.modified),
                pointer=f"{HOST_MEMORY}{number}",
                revision=1,
            )
            pieces[number] = note, whole
    return pieces


def _split(text: str) -> Iterator[str]:
    """Of a file's front matter, only the description says anything."""
    if front := _FRONT_MATTER.match(text):
        described = re.findall(r"(?m)^description: *(.*\n)", front[1])
        text = "".join([*described, text[front.end() :]])
    for section in re.split(r"(?m)^(?=#+ )", text):
        heading, _, body = section.partition("\n")
        if heading.startswith("#") and not body.strip():
            continue
        parts = passages.split(section.lstrip("# ").strip())
        for start in range(0, len(parts), _PASSAGES_PER_PIECE):
            yield "".join(parts[start : start + _PASSAGES_PER_PIECE])


def _was_imported(access: Access, whole: Shown) -> bool:
    """The note then stands for the file until that changes, and for good if it was forgotten."""
    uuid = identity(AUTO_MEMORY, whole.memory.title)
    if note := access.notes.by_uuid(uuid):
        return dates.seconds(note.updated) >= int(whole.memory.modified)
    return bool(access.notes.with_tombstones("note", [uuid]))
