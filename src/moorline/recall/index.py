"""The index of notes: constraints, then pinned notes, then recent ones, a line each."""

from moorline.recall.sources import Sources
from moorline.records import Note
from moorline.text.budget import counted, one_line, quoted, size, when

MOST_LINES = 100
_QUOTE_BYTES = 500  # a longer quote is left out whole, since a cut could drop its "never"
_SHORT_BYTES = 160


def lines(sources: Sources, budget: int) -> tuple[list[str], str]:
    """The section, and what was left out of it."""
    notes = sources.notes.foremost(MOST_LINES) + sources.personal.foremost(MOST_LINES, pinned_only=True)
    notes.sort(key=lambda note: (note.type != "constraint", not note.pinned))
    section = ["Notes"]
    budget -= size("Notes\n")
    for note in notes[: MOST_LINES - 1]:
        text = line(sources.flagged(note))
        if size(text) >= budget:
            break
        section.append(text)
        budget -= size(text) + 1
    left = sources.notes.count() + sources.personal.count(pinned_only=True) - len(section) + 1
    return section if section[1:] else [], counted(left, "note") if left else ""


def line(note: Note) -> str:
    marks = [note.type, *when(note.pinned, "pinned"), *when(note.origin, "imported")]
    text = f"  {note.pointer} {', '.join(marks)}: {quoted(note.title, _SHORT_BYTES)}"
    words = next((item for item in note.evidence if item.speaker == "user" and size(item.quote) <= _QUOTE_BYTES), None)
    foremost = note.type == "constraint" or note.pinned
    if words and foremost:
        place = f" ({words.pointer})" if note.scope == "project" else ""  # a personal note's is some other project's
        text += f", the user's words{place}: {quoted(words.quote)}"
    elif (
        note.type != "page"
        and size(note.content) <= _SHORT_BYTES * (1 + foremost)
        and one_line(note.content) != one_line(note.title)
    ):
        text += f", {quoted(note.content)}"
    return f"{text} (stale? {note.stale})" if note.stale else text
