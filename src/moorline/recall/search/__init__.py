"""Search gives one ranked list over notes and history."""

from typing import NamedTuple

from moorline.recall.search import excerpts, note_ranking, postings
from moorline.recall.search.ranking import Ranking
from moorline.recall.sessions import titles
from moorline.recall.sources import Embedder, Sources, event_hit
from moorline.records import Filters, Hit
from moorline.text import days, terms
from moorline.text.sentences import gist
from moorline.text.terms import Term

_PROMPT_BYTES = 240


class Results(NamedTuple):
    hits: list[Hit]
    remarks: tuple[str, ...] = ()  # what was relaxed, respelled or found nowhere
    unmatched: tuple[str, ...] = ()


def answer(
    sources: Sources, text: str, limit: int, filters: Filters, embedder: Embedder | None = None
) -> Results:
    """Searches for a person or an agent: it forgives the query, and adds follow-ups to hits."""
    from moorline.recall.search import follow_ups, query

    asked = query.understood(sources, text)
    if not asked.terms:
        return Results(titles.added(sources.archive, _requests(sources, limit, filters)))
    found = _postings(sources, asked.terms, filters)
    is_free = filters._replace(session="", host="") == Filters()
    has_phrase = any(term.required for term in asked.terms)
    in_context = is_free and not has_phrase
    history, notes = _hits(sources, text, found, limit, filters, embedder, in_context=in_context)
    if is_free:
        history, notes = follow_ups.added(sources, history, notes, text, found), []
    hits = titles.added(sources.archive, _best(history + notes, limit))
    return Results(hits, asked.remarks, asked.unmatched)


def search(sources: Sources, text: str, limit: int, filters: Filters) -> list[Hit]:
    """Returns only what holds a word of `text` as it is written."""
    found = _postings(sources, terms.parse(text), filters)
    history, notes = _hits(sources, text, found, limit, filters, None, in_context=False)
    return _best(history + notes, limit)


def _is_for_notes(filters: Filters) -> bool:
    return bool(filters.type or filters.scope or filters.kind == "note")


def _postings(sources: Sources, wanted: list[Term], filters: Filters) -> list[postings.Postings]:
    narrowed = Filters() if _is_for_notes(filters) else filters
    return postings.of(sources.archive.lookup, wanted, narrowed, sources.archive.span())


def _words(found: list[postings.Postings]) -> list[str]:
    return [word for entry in found for word in entry.term.text.split()]


def _best(hits: list[Hit], limit: int) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _hits(
    sources: Sources,
    text: str,
    found: list[postings.Postings],
    limit: int,
    filters: Filters,
    embedder: Embedder | None,
    *,
    in_context: bool,
) -> tuple[list[Hit], list[Hit]]:
    """Returns the hits in history, and those in notes."""
    index, words = sources.archive.lookup, _words(found)
    notes = note_ranking.scores(sources, found, filters)
    nearness: dict[int, float] = {}
    if embedder and not any(entry.term.required for entry in found):
        from moorline.recall.search.semantic import SemanticScorer

        meaning = SemanticScorer(embedder, text)
        meaning.raise_notes(sources, notes, filters)
        nearness = {} if _is_for_notes(filters) else meaning.of_events(index, filters)
    history = []
    if not _is_for_notes(filters):
        ranking = Ranking(index, found, days.named_in(text), nearness)
        is_question = in_context and len(found) > 2  # a keyword wants only what holds it
        ranked = ranking.best(with_unmatched=is_question)
        history = excerpts.hits(sources.archive, ranked, words, limit)
    return history, note_ranking.hits(sources, notes, words, limit)


def _requests(sources: Sources, limit: int, filters: Filters) -> list[Hit]:
    """Returns what the user asked in a period or a session, for a query with no words."""
    if not (filters.since or filters.until or filters.session) or _is_for_notes(filters):
        return []
    prompts = sources.archive.events(sources.archive.lookup.prompts(filters, limit))
    return [event_hit(event, gist(event.text, _PROMPT_BYTES)) for event in prompts]
