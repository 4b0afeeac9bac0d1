"""What `moorline view` needs that no other request gives."""

from pathlib import Path

from moorline import files
from moorline.gateway import pointers
from moorline.operations.memory import Memory
from moorline.records import Note
from moorline.store.notes import number


def open_view(memory: Memory, notes: list[Note]) -> dict[str, list[Note]]:
    """Log one view, and return each note's earlier revisions by pointer, newest first.

    Nobody asked for these notes one by one, so none is logged as read.
    """
    access = memory._access
    earlier: dict[str, list[Note]] = {}
    with access.gate.audited("view", access.audit):
        access.audit.log("view")
        for note in notes:
            earlier[note.pointer] = []
            if note.revision > 1:
                store, _ = pointers.note(access, note.pointer)
                revisions = store.revisions(number(note.pointer))
                earlier[note.pointer] = list(reversed(revisions[:-1]))
    return earlier


def save_view(memory: Memory, page: str, output: Path | None) -> Path:
    """Write the page, by default beside the store, where an erasure also removes it."""
    path = output or Path(memory.projects.current().store, "view.html")
    files.replace(path, page.encode(errors="replace"))
    return path.absolute()
