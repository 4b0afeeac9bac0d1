"""This module finds forgotten text in a copy of a note, by the stored note's placeholders.

A short literal, such as a door code, leaves no trace in the store by which to know it again.
"""

import re

from moorline.records import Note
from moorline.text import literals
from moorline.text.literals import Trace

_CONTEXT = 24  # characters on each side of a mark, which the copy must have too
_LONGEST = 48  # a longer literal has a trace of its own


def traces_in(copy: Note, revisions: list[Note]) -> list[Trace]:
    """Returns traces of what `copy` has where its revisions have a placeholder. They must not be
    stored.
    """
    found = set()
    for revision in revisions:
        for stored, text in _same_fields(revision, copy):
            found |= _in_place_of_marks(stored, text)
    lost = [text for text in found if len(text) >= literals.SHORTEST and literals.MARK not in text]
    # What follows a mark at the end of a line may have been added by hand, and is then too long.
    return [literals.trace_of(text, salt="") for text in lost if literals.is_guessable(text)]


def _same_fields(stored: Note, copy: Note) -> list[tuple[str, str]]:
    """Returns each text of `stored` that has a placeholder, with the text in the same place in
    `copy`.
    """
    pairs = zip(stored.texts(), copy.texts(), strict=False)
    return [(one, other) for one, other in pairs if literals.MARK in one]


def _in_place_of_marks(stored: str, text: str) -> set[str]:
    pieces = stored.split(literals.MARK)
    found: set[str] = set()
    for index in range(1, len(pieces)):
        # A link reads differently in a file, and an edit may have changed the next line.
        before = re.split(r"\n|\]\]", pieces[index - 1])[-1][-_CONTEXT:]
        after = re.split(r"\n|\[\[", pieces[index])[0][:_CONTEXT]
        if not before and not after and len(stored.splitlines()) > 1:
            before = pieces[index - 1][-_CONTEXT:]  # it is a line of its own
        opening = re.escape(before) or r"\A"
        closing = re.escape(after) or r"(?=\n|\[\[|\Z)"
        places = re.findall(rf"{opening}(.{{1,{_LONGEST}}}?){closing}", text)
        # What the stored note still says was not forgotten.
        found.update(place for place in places if place not in stored)
    return found
