"""This module finds notes on the same subject as another, which may contradict it."""

from moorline.records import Note
from moorline.store.views import NotesView
from moorline.text import likeness, terms

_BINDING_TYPES = ("constraint", "decision", "preference", "config", "note")
_INFORMATIVE_WORDS = 3
_READ = 200


def statement(note: Note) -> likeness.Statement:
    """Returns the note's content, and its title too if the content alone says little."""
    said = likeness.statement(note.content)
    if len(said.words) >= _INFORMATIVE_WORDS:
        return said
    return likeness.statement(f"{note.title} {note.content}")


def binds(note: Note) -> bool:
    """Two findings may differ in a word and both be true."""
    return note.type in _BINDING_TYPES


def contradicted_by(note: Note, store: NotesView) -> list[Note]:
    words = [term.match for term in terms.parse(note.content[:500].replace('"', " "))]
    if not binds(note) or not words:
        return []
    newest = store.matching(" OR ".join(words))[::-1][:_READ]
    others = [one for one in filter(None, map(store.get, newest)) if one.pointer != note.pointer]
    said = statement(note)
    return [one for one in others if binds(one) and likeness.contradicts(said, statement(one))]
