"""This module reads a query, and relaxes, respells or reports what history does not hold."""

from typing import NamedTuple

from moorline.recall.sources import Sources
from moorline.text import spelling, terms
from moorline.text.budget import bare, quoted
from moorline.text.terms import Term

_SHORTEST_RESPELLED, _LONGEST_RESPELLED = 5, 20
_MOST_RESPELLED = 4  # each takes some hundreds of look-ups


class Query(NamedTuple):
    terms: list[Term]
    remarks: tuple[str, ...] = ()  # for whoever asked
    unmatched: tuple[str, ...] = ()


def understood(sources: Sources, text: str) -> Query:
    wanted, remarks = [], []
    for term in terms.parse(text):
        if term.required and not _occurs(sources, term):
            remarks.append(f"{quoted(term.text, 80)} occurs nowhere, so its words were looked for")
            wanted += terms.parse(term.text)
        else:
            wanted.append(term)
    missing = [term for term in wanted if not _occurs(sources, term)]
    for term in missing[:_MOST_RESPELLED]:
        if meant := _respelled(sources, term.text):
            remarks.append(f"{bare(term.text)} was read as {bare(meant.text)}")
            wanted[wanted.index(term)] = meant
            missing.remove(term)
    # A pair of Chinese or Japanese characters, or a hyphenated word, need not be a word at all.
    unmatched = [term.text for term in missing if term.share == 1 and not terms.is_cjk(term.text)]
    if unmatched:
        remarks.append(f"no match for {', '.join(bare(word, 40) for word in unmatched)}")
    return Query(wanted[: terms.MOST_TERMS], tuple(remarks), tuple(unmatched))


def _occurs(sources: Sources, term: Term) -> bool:
    if sources.archive.lookup.matching(term.match, 1):
        return True
    return any(store.matching(term.match) for store in sources.note_stores())


def _respelled(sources: Sources, word: str) -> Term | None:
    if not word.isalpha() or not _SHORTEST_RESPELLED <= len(word) <= _LONGEST_RESPELLED:
        return None
    slips = spelling.slips(word)
    meant = sources.archive.lookup.commonest(slips)
    for store in sources.note_stores():
        if not meant and store.count():
            meant = next((slip for slip in slips if store.matching(terms.phrase(slip))), "")
    return Term(terms.phrase(meant), meant) if meant else None
