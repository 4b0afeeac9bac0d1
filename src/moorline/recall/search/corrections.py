"""This module puts a note before the history that it corrects."""

from moorline.recall import links
from moorline.recall.search import later_words
from moorline.recall.search.later_words import Names
from moorline.recall.sources import Sources, note_hit
from moorline.records import Event, Hit, Note
from moorline.text import changes, dates, terms

_NOTES_READ = 10
_EXCERPT_BYTES = 320
# A note is on a hit's subject if it has this share of the words that the hit and the query share.
_SAME_SUBJECT, _FEWEST_WORDS = 0.5, 2


def of(
    sources: Sources, event: Event, hit: Hit, rare: Names, query: str, found: list[Hit]
) -> Hit | None:
    """Returns a newer note that turns against one of the hit's names, or is on its subject.

    `found` are the notes that the query itself finds, of which this need not be one.
    """
    if not sources.notes.count():
        return None
    as_found = {one.pointer: one for one in found}
    wanted = [*rare.coined, *rare.words]
    asked = later_words.subjects(query) & later_words.subjects(hit.text)
    match = " OR ".join(map(terms.phrase, [*wanted, event.pointer]))
    ids = sources.notes.matching(match)[::-1][:_NOTES_READ]
    for note in filter(None, map(sources.notes.get, ids)):
        if not is_newer(sources, note, event.time):
            continue
        text = note.title if note.title == note.content else f"{note.title}: {note.content}"
        shared = len(asked & later_words.subjects(text))
        is_on_subject = shared >= max(_FEWEST_WORDS, _SAME_SUBJECT * len(asked))
        is_linked = event.pointer in links.targets(note.content)
        if note.pointer in as_found and (is_on_subject or is_linked):
            return as_found[note.pointer]
        for name in wanted:
            if changes.turns_against(text, name, is_sure=name in rare.coined or shared > 0):
                excerpt = terms.excerpt(text, [name], _EXCERPT_BYTES)
                return as_found.get(note.pointer) or note_hit(note, excerpt)
    return None


def is_newer(sources: Sources, note: Note, time: float) -> bool:
    """Tells whether the note was written after `time`, and nothing casts doubt on it."""
    if note.type == "page" or note.status != "active" or dates.seconds(note.updated) < int(time):
        return False
    return not sources.flagged(note).stale
