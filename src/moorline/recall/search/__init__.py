"""Search gives one ranked list over notes and history."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from moorline.recall import open_ends
from moorline.recall.search import (
    crowds,
    dated,
    excerpts,
    follow_ups,
    note_ranking,
    overviews,
    postings,
    query,
    scan,
)
from moorline.recall.search.postings import Postings
from moorline.recall.search.ranking import Ranking
from moorline.recall.sessions import titles
from moorline.recall.sources import Embedder, Sources, event_hit
from moorline.records import Filters, Hit
from moorline.text import periods, terms
from moorline.text.budget import counted, quoted
from moorline.text.days import Period
from moorline.text.periods import Named
from moorline.text.sentences import gist
from moorline.text.terms import Term

_PROMPT_BYTES = 240
_MENTIONS = 2  # of a date, shown from outside its period
_SCAN_UNFINISHED = "there was no time to match all of history loosely, which relay can finish"


class Results(NamedTuple):
    hits: list[Hit]
    remarks: tuple[str, ...] = ()  # what was relaxed, respelled or found nowhere
    unmatched: tuple[str, ...] = ()


class _Request(NamedTuple):
    """This is what stays the same while a search tries one reading of its question or another."""

    sources: Sources
    text: str
    limit: int
    filters: Filters
    embedder: Embedder | None = None


def answer(
    sources: Sources,
    text: str,
    limit: int,
    filters: Filters,
    embedder: Embedder | None = None,
    *,
    scans: bool = True,
) -> Results:
    """Searches for a person or an agent: it forgives the query, and adds follow-ups to hits.

    Without `scans` it uses only the indexes.
    """
    request = _Request(sources, text, limit, filters, embedder)
    is_dated = filters.since or filters.until or filters.session
    named = None if is_dated or _is_for_notes(filters) else periods.named_in(text)
    ends = None if _is_for_notes(filters) else overviews.still_open(sources, text, named, filters)
    if ends is not None:
        remark = f"{counted(len(ends), 'open end')} in the newest {open_ends.SESSIONS} sessions"
        results = Results(ends[:limit], (remark,))
    elif named and overviews.has_no_subject(named.rest):
        results = _of_period(request, named)
    else:
        results = _of_subject(request, named, scans=scans)
    return results._replace(hits=titles.added(sources.archive, results.hits))


def _of_period(request: _Request, named: Named) -> Results:
    """Lists the sessions of a period. Where the date is all that was typed, it may be a name."""
    sources, text, limit, filters, _ = request
    naming = search(sources, f'"{named.name}"', limit, filters)
    if naming and terms.words(text) == terms.words(named.name) and not named.is_relative:
        return Results(naming)
    for period in named.readings:
        if not (sessions := overviews.sessions_in(sources.archive, period, filters)):
            continue
        if filters.speaker or filters.kind or filters.path:
            hits = _requests(sources, limit, dated.within(filters, period))
        else:
            hits = overviews.hits(sources.archive, sessions, period, limit)
        remark = f"{_reading(named, period)}, which has {counted(len(sessions), 'session')}"
        if len(sessions) > limit:
            remark += f", of which these are the newest {limit}"
        return Results(hits, (remark,))
    remark = f"{_reading(named, named.readings[0])}, which has no session"
    if naming and not named.is_relative:
        return Results(naming, (remark, "these only mention it"))
    return Results([], (remark,))


def _of_subject(request: _Request, named: Named | None, *, scans: bool) -> Results:
    sources, text, limit, filters, embedder = request
    asked = query.understood(sources, named.rest if named else text)
    if not asked.terms:
        return Results(_requests(sources, limit, filters))
    if named and not query.subject(asked.terms):
        # "What did we fix yesterday" is answered by that day's sessions, if not by the word.
        found = _postings(sources, asked.terms, filters)
        if not dated.narrowed(sources.archive, named, found, filters):
            return _of_period(request, named)
    results = Results([], asked.remarks, asked.unmatched)
    if embedder or not asked.fits_nothing:
        found = _postings(sources, asked.terms, filters)
        if named:
            hits, remark = _dated_hits(request, named, found)
            results = Results(hits, (remark, *asked.remarks), asked.unmatched)
        else:
            results = results._replace(hits=_ranked(request, found, filters))
    is_finished = True
    if scans and asked.unmatched and not _is_for_notes(filters):
        loose, is_finished = scan.briefly(sources.archive, asked, filters)
        results = results._replace(hits=crowds.near_the_top(results.hits, loose)[:limit])
    if asked.fits_nothing and not results.hits:
        results = results._replace(remarks=(*results.remarks, "so nothing fits"))
    if not is_finished:
        results = results._replace(remarks=(*results.remarks, _SCAN_UNFINISHED))
    return results


def _dated_hits(request: _Request, named: Named, found: list[Postings]) -> tuple[list[Hit], str]:
    """Returns the hits of a question that names a period, and a remark on how it was used."""
    archive, filters = request.sources.archive, request.filters
    favoured = [(start, end or math.inf) for start, end in named.readings]
    if narrowed := dated.narrowed(archive, named, found, filters):
        period, inside = narrowed
        hits = _ranked(request, inside, dated.within(filters, period), favoured)
        remark = f"{_reading(named, period)}, and history was narrowed to that"
    else:
        hits = _ranked(request, found, filters, favoured)
        reading = _reading(named, named.readings[0])
        remark = f"{reading}, but nothing fits there, so all of history was searched"
    # The date may be the subject, as in a rule about Fridays, or be told of on a later day.
    if naming := dated.mentions(archive, named, found, filters):
        history, _ = _hits(request._replace(embedder=None), naming, filters)
        flagged = [
            hit._replace(flags=(*hit.flags, "names the date")) for hit in history[:_MENTIONS]
        ]
        hits = crowds.near_the_top(hits, flagged)[: request.limit]
    return hits, remark


def _reading(named: Named, period: Period) -> str:
    return f"{quoted(named.words, 80)} was read as {periods.shown(period)}"


def _ranked(
    request: _Request, found: list[Postings], filters: Filters, favoured: Sequence[Period] = ()
) -> list[Hit]:
    """`filters` may be narrower than the request's, which alone decide on follow-ups."""
    sources = request.sources
    is_free = request.filters._replace(session="", host="") == Filters()
    in_context = is_free and not any(entry.term.required for entry in found)
    history, notes = _hits(request, found, filters, favoured, in_context=in_context)
    if history and (standouts := crowds.standouts(sources.archive.lookup, found, filters)):
        others, _ = _hits(request._replace(embedder=None), standouts, filters)
        history = crowds.near_the_top(history, others)
    if is_free:
        history, notes = follow_ups.added(sources, history, notes, request.text, found), []
    return _best(history + notes, request.limit)


def search(sources: Sources, text: str, limit: int, filters: Filters) -> list[Hit]:
    """Returns only what holds a word of `text` as it is written."""
    found = _postings(sources, terms.parse(text), filters)
    history, notes = _hits(_Request(sources, text, limit, filters), found, filters)
    return _best(history + notes, limit)


def _is_for_notes(filters: Filters) -> bool:
    return bool(filters.type or filters.scope or filters.kind == "note")


def _postings(sources: Sources, wanted: list[Term], filters: Filters) -> list[Postings]:
    narrowed = Filters() if _is_for_notes(filters) else filters
    return postings.of(sources.archive.lookup, wanted, narrowed, sources.archive.span())


def _words(found: list[Postings]) -> list[str]:
    return [word for entry in found for word in entry.term.text.split()]


def _best(hits: list[Hit], limit: int) -> list[Hit]:
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _hits(
    request: _Request,
    found: list[Postings],
    filters: Filters,
    favoured: Sequence[Period] = (),
    *,
    in_context: bool = False,
) -> tuple[list[Hit], list[Hit]]:
    """Returns the hits in history, and those in notes."""
    sources, text, limit, _, embedder = request
    index, words = sources.archive.lookup, _words(found)
    notes = note_ranking.scores(sources, found, request.filters)  # a note holds whatever the day
    nearness: dict[int, float] = {}
    if embedder and not any(entry.term.required for entry in found):
        from moorline.recall.search.semantic import SemanticScorer

        meaning = SemanticScorer(embedder, text)
        meaning.raise_notes(sources, notes, request.filters)
        nearness = {} if _is_for_notes(filters) else meaning.of_events(index, filters)
    history = []
    if not _is_for_notes(filters):
        ranking = Ranking(index, found, list(favoured), nearness)
        ranked = ranking.best(with_unmatched=in_context)
        history = excerpts.hits(sources.archive, ranked, text, words, limit)
    return history, note_ranking.hits(sources, notes, words, limit)


def _requests(sources: Sources, limit: int, filters: Filters) -> list[Hit]:
    """Returns what the user asked in a period or a session, for a query with no words."""
    if not (filters.since or filters.until or filters.session) or _is_for_notes(filters):
        return []
    prompts = sources.archive.events(sources.archive.lookup.prompts(filters, limit))
    return [event_hit(event, gist(event.text, _PROMPT_BYTES)) for event in prompts]
