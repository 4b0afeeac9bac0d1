"""This module gives hits back their tables, lists and code, for a person to read."""

from moorline.pointer import Pointer
from moorline.recall.sources import Sources
from moorline.records import Hit, Note
from moorline.text import layout, passages


def restored(sources: Sources, hit: Hit) -> Hit:
    """Returns the hit with the lines that its text had in the event or the note."""
    if hit.source == "history":
        events = sources.archive.events([Pointer.parse(hit.pointer).number])
        whole = "".join(event.text for event in events)
    else:
        notes = [note for store in sources.note_stores() for note in store.all()]
        whole = "".join(_text_of(note, hit) for note in notes if note.pointer == hit.pointer)
    is_markdown = hit.source != "history" or hit.kind in passages.PROSE_KINDS
    return hit._replace(text=layout.restored(hit.text, whole, is_markdown=is_markdown))


def _text_of(note: Note, hit: Hit) -> str:
    """A hit begins with the note's title, unless the body says the same."""
    if hit.text.startswith(f"{note.title}:") and not note.content.startswith(f"{note.title}:"):
        return f"{note.title}:\n\n{note.content}"
    return note.content
