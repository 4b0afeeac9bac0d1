"""This module lists notes for injection: the user's, then constraints, pinned and recent ones."""

from moorline.recall.sources import Sources
from moorline.records import Evidence, Note
from moorline.text.budget import counted, one_line, quoted, size, when
from moorline.text.sentences import gist

MOST_LINES = 100
_QUOTE_BYTES = 500  # a longer quote is left out whole, since a cut could drop its "never"
_SHORT_BYTES = 160
_RULE_WORDS = ("always", "never", "must", "please", "use", "don")


def lines(sources: Sources, budget: int) -> tuple[list[str], str]:
    """Returns the section, and what was left out of it."""
    notes = sources.notes.for_injection(MOST_LINES) + sources.personal.for_injection(
        MOST_LINES, pinned_only=True
    )
    notes.sort(key=lambda note: (note.author != "user", note.type != "constraint", not note.pinned))
    section = ["Notes"]
    budget -= size("Notes\n")
    for note in notes[: MOST_LINES - 1]:
        text = line(sources.flagged(note))
        if size(text) >= budget:
            text = _title(note)
        if size(text) >= budget:
            break
        section.append(text)
        budget -= size(text) + 1
    left = sources.notes.count() + sources.personal.count(pinned_only=True) - len(section) + 1
    return section if section[1:] else [], counted(left, "note") if left else ""


def line(note: Note) -> str:
    is_one_line = one_line(note.content) == note.title  # so no content follows a title that is cut
    text = _title(note, _QUOTE_BYTES if is_one_line else _SHORT_BYTES)
    binding = note.type == "constraint" or note.pinned
    quote = _users_words(note) if binding else None
    said_already = [one_line(note.title), quote.quote if quote else ""]
    if note.type != "page" and one_line(note.content) not in said_already:
        if binding:
            text += f", {quoted(gist(note.content, _QUOTE_BYTES))}"
        elif size(note.content) <= _SHORT_BYTES:
            text += f", {quoted(note.content)}"
    if quote:
        # A personal note's pointer is some other project's.
        place = f" ({quote.pointer})" if note.scope == "project" else ""
        text += f"; the user's words{place}: {quoted(quote.quote)}"
    return f"{text} (stale? {note.stale})" if note.stale else text


def _title(note: Note, limit: int = _SHORT_BYTES) -> str:
    marks = [note.type, *when(note.pinned, "pinned"), *when(note.origin, "imported")]
    return f"  {note.pointer} {', '.join(marks)}: {quoted(note.title, limit)}"


def _users_words(note: Note) -> Evidence | None:
    """A quote that has nothing to do with the note lends it no authority."""
    subject = _stems(f"{note.title} {note.content}")
    for item in note.evidence:
        if (
            item.speaker == "user"
            and size(item.quote) <= _QUOTE_BYTES
            and subject & _stems(item.quote)
        ):
            return item
    return None


def _stems(text: str) -> set[str]:
    from moorline.text import terms  # most notes quote nobody, and a hook is spared it

    words = terms.words(text.lower())
    return {
        terms.stem(word)
        for word in words
        if word not in terms.STOP_WORDS and word not in _RULE_WORDS
    }
