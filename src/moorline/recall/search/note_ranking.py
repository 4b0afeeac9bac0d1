"""This module scores notes, on the scale of history's passages."""

from collections import defaultdict

from moorline.pointer import Pointer
from moorline.recall.search.postings import Postings
from moorline.recall.sources import Sources, note_hit
from moorline.records import Filters, Hit, Note
from moorline.store.views import NotesView
from moorline.text import dates, terms
from moorline.text.budget import clip, one_line

_WHOLE_QUERY = 30.0  # above anything that a passage can score with the same terms
_IN_TITLE = 0.3
_STALE = 0.6
_PAGE = 0.5  # a page repeats its notes, and holds most words of its topic
_OF_A_HOST = 0.6  # an agent wrote it unasked, and no evidence for it was checked
_MOST_READ = 150
_TITLE_BYTES, _EXCERPT_BYTES = 160, 320


def passes(note: Note, filters: Filters) -> bool:
    time = dates.seconds(note.updated)
    return (
        not (filters.session or filters.host or filters.speaker)
        and filters.kind in ("", "note")
        and filters.type in ("", note.type)
        and filters.scope in ("", note.scope)
        and (not filters.path or any(filters.path in path for path, _ in note.files))
        and filters.since <= time < (filters.until or float("inf"))
    )


def scores(sources: Sources, found: list[Postings], filters: Filters) -> dict[Note, float]:
    scored: dict[Note, float] = {}
    for store in sources.note_stores():
        scored |= _in_store(store, found, filters)
    return scored


def _in_store(store: NotesView, found: list[Postings], filters: Filters) -> dict[Note, float]:
    held: dict[int, list[Postings]] = defaultdict(list)
    for entry in found:
        for id in store.matching(entry.term.match):
            held[id].append(entry)
    whole = sum(entry.weight for entry in found)
    required = sum(entry.term.required for entry in found)
    weights = {id: sum(entry.weight for entry in entries) for id, entries in held.items()}
    scored: dict[Note, float] = {}
    for id in sorted(weights, key=lambda id: (-weights[id], -id)):
        has_phrases = sum(entry.term.required for entry in held[id]) == required
        if has_phrases and (note := store.get(id)) and passes(note, filters):
            title = terms.folded(note.title)
            in_title = sum(one.weight for one in held[id] if terms.stem(one.term.text) in title)
            scored[note] = _WHOLE_QUERY * (weights[id] + _IN_TITLE * in_title) / whole
        if len(scored) == _MOST_READ:
            break
    return scored


def _best_first(scored: dict[Note, float]) -> list[Note]:
    """A file of a host's memory gives only its best piece, since any of them reads all of it."""
    best: dict[object, Note] = {}
    for note in sorted(scored, key=scored.__getitem__, reverse=True):
        is_piece = Pointer.parse(note.pointer).is_host_memory
        best.setdefault((note.origin, note.title) if is_piece else note.pointer, note)
    return list(best.values())


def hits(sources: Sources, scored: dict[Note, float], words: list[str], limit: int) -> list[Hit]:
    found = []
    for note in _best_first(scored)[:limit]:
        text = terms.excerpt(note.content, words, _EXCERPT_BYTES)
        if note.title != note.content:
            text = f"{clip(one_line(note.title), _TITLE_BYTES)}: {text}"
        score, flagged = scored[note], sources.flagged(note)
        if flagged.stale:
            score *= _STALE
        if note.type == "page":
            score *= _PAGE
        if Pointer.parse(note.pointer).is_host_memory:
            score *= _OF_A_HOST
        found.append(note_hit(flagged, text, score))
    return found
