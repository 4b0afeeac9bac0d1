"""This module finds the notes that repeat something, and so must be erased with it."""

from collections.abc import Collection

from moorline.recall import links
from moorline.records import Note

_BY_A_DREAM = "dreamed"  # the `change` of a revision that an approved dream wrote


def with_repeats(revisions: list[Note], pointers: Collection[str]) -> set[str]:
    """Returns `pointers`, the notes that a dream merged with them, and pages that list any."""
    follows: list[tuple[str, str]] = []  # if the first goes, so does the second
    for note in revisions:
        if note.superseded_by and note.change == _BY_A_DREAM:
            follows += [(note.pointer, note.superseded_by), (note.superseded_by, note.pointer)]
        if note.type == "page" and note.author == "dream":
            follows += [(target, note.pointer) for target in links.targets(note.content)]
    found = set(pointers)
    while more := {second for first, second in follows if first in found} - found:
        found |= more
    return found


def dreamed_from(revisions: list[Note], keys: Collection[str]) -> set[str]:
    """Returns the notes that a dream made of these events, and that nobody has taken over.

    Their titles and contents are the events' words, so dropping their quotes is not enough.
    """
    authors = {note.pointer: note.author for note in revisions}  # the last revision's
    found = set()
    for note in revisions:
        if authors[note.pointer] == "dream" and any(item.key in keys for item in note.evidence):
            found.add(note.pointer)
    return found
