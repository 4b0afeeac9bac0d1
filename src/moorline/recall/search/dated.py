"""This module decides whether the period in a question should narrow it."""

import math
from collections import defaultdict

from moorline.recall.search import postings
from moorline.recall.search.postings import Postings
from moorline.records import Filters, Session
from moorline.store.views import ArchiveView
from moorline.text import terms
from moorline.text.days import Period
from moorline.text.passages import PASSAGE_BITS
from moorline.text.periods import Named
from moorline.text.terms import Term

# Something fits if it holds this share of what the best event of any time holds, by rarity.
_FITS = 0.7
_OF_DATE = 1.0  # the weight of the date among the words, which is that of a common one


def within(filters: Filters, period: Period) -> Filters:
    return filters._replace(since=period[0], until=period[1])


def overlaps(session: Session, period: Period) -> bool:
    return session.updated >= period[0] and session.started < (period[1] or math.inf)


def narrowed(
    archive: ArchiveView, named: Named, found: list[Postings], filters: Filters
) -> tuple[Period, list[Postings]] | None:
    """Returns the first reading of the period in which something fits, with what it holds."""
    sessions = archive.sessions(subagents=True)
    for period in named.readings:
        if any(overlaps(session, period) for session in sessions):
            inside = _again(archive, found, within(filters, period))
            if _fits(inside, found):
                return period, inside
    return None


def mentions(
    archive: ArchiveView, named: Named, found: list[Postings], filters: Filters
) -> list[Postings]:
    """Returns what fits and names the date itself, whenever it was said."""
    date = Term(terms.phrase(named.name), named.name, required=True)
    *naming, of_date = _again(archive, [*found, Postings(date, _OF_DATE, set(), set())], filters)
    return [*naming, of_date] if _fits(naming, found) else []


def _again(archive: ArchiveView, found: list[Postings], filters: Filters) -> list[Postings]:
    """A word keeps the rarity that it has in all of history."""
    wanted = [entry.term for entry in found]
    again = postings.of(archive.lookup, wanted, filters, archive.span())
    return [new._replace(weight=old.weight) for old, new in zip(found, again, strict=True)]


def _fits(some: list[Postings], found: list[Postings]) -> bool:
    return _most_held(some) >= _FITS * _most_held(found) > 0


def _most_held(found: list[Postings]) -> float:
    held: dict[int, float] = defaultdict(float)
    for entry in found:
        for event in entry.events | {row >> PASSAGE_BITS for row in entry.passages}:
            held[event] += entry.weight
    return max(held.values(), default=0)
