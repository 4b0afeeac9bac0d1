"""This module reads a query, and relaxes, respells or reports what history does not hold."""

import re
from itertools import pairwise
from typing import NamedTuple

from moorline.recall.sources import Sources
from moorline.text import spelling, terms
from moorline.text.budget import bare, quoted
from moorline.text.terms import Term

_SHORTEST_RESPELLED, _LONGEST_RESPELLED = 5, 20
_MOST_RESPELLED = 4  # each takes some hundreds of look-ups
_READ = 5  # events that are read to see how a word is written
_MOST_KEYWORDS = 3
_COMMON_SHARE, _FEWEST_COMMON = 0.01, 20  # a word in that many passages is no rare one
# Any question about any project may hold these, so a match on them alone answers nothing.
_GENERAL = frozenset(
    """add added adding adopt adopted agree agreed approach ask asked away back bug cause caused
    change changed changes choice choose chose chosen configure configured consider considered
    current currently decide decided decision discuss discussed drop dropped error fail failed
    failing find first fix fixed found handle handled implement implemented install installed issue
    keep know last learn learned made make mention mentioned migrate migrated move moved moving need
    needed new now old pick picked prefer problem project reason remember remove removed replace
    replaced run set setup solve solved start started stop stopped switch switched switching talk
    talked time tried try upgrade upgraded use used uses using versus vs way work worked working
    works wrong""".split()
)


class Query(NamedTuple):
    terms: list[Term]
    remarks: tuple[str, ...] = ()  # for whoever asked
    unmatched: tuple[str, ...] = ()
    fits_nothing: bool = False  # its rare words are all unmatched


def understood(sources: Sources, text: str) -> Query:
    wanted, remarks = [], []
    for term in terms.parse(text):
        if term.required and not _occurs(sources, term):
            remarks.append(f"{quoted(term.text, 80)} occurs nowhere, so its words were looked for")
            wanted += terms.parse(term.text)
        else:
            wanted.append(term)
    wanted = _with_compounds(sources, wanted)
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
    fits_nothing = _misses_its_subject(sources, wanted, unmatched)
    return Query(wanted[: terms.MOST_TERMS], tuple(remarks), tuple(unmatched), fits_nothing)


def _occurs(sources: Sources, term: Term) -> bool:
    if sources.archive.lookup.matching(term.match, 1):
        return True
    return any(store.matching(term.match) for store in sources.note_stores())


def _is_rare(sources: Sources, term: Term) -> bool:
    index = sources.archive.lookup
    common = max(_FEWEST_COMMON, int(index.passage_count() * _COMMON_SHARE))
    return len(index.passages(term.match, common)) < common


def _misses_its_subject(sources: Sources, wanted: list[Term], unmatched: list[str]) -> bool:
    """Tells whether the words that history holds are only those around what was asked about."""
    if not unmatched:
        return False
    held = [term for term in wanted if term.text not in unmatched]
    if not (specific := subject(held)):
        return not held or any(word.lower() not in _GENERAL for word in unmatched)
    return len(specific) < len(unmatched) and not any(_is_rare(sources, one) for one in specific)


def subject(wanted: list[Term]) -> list[Term]:
    """Returns the terms that say what a question is about."""
    return [term for term in wanted if term.required or term.text.lower() not in _GENERAL]


def _respelled(sources: Sources, word: str) -> Term | None:
    """A real word is never respelled, since whoever typed it meant it."""
    if not word.isalpha() or not _SHORTEST_RESPELLED <= len(word) <= _LONGEST_RESPELLED:
        return None
    slips = spelling.slips(word)
    held = sources.archive.lookup.commonest(slips)
    for store in sources.note_stores():
        if store.count():
            held += [slip for slip in slips if store.matching(terms.phrase(slip))]
    if not held or spelling.is_english(word):
        return None
    meant = next((slip for slip in held if _is_a_word(sources, slip)), "")
    return Term(terms.phrase(meant), meant) if meant else None


def _is_a_word(sources: Sources, slip: str) -> bool:
    """The index holds stems, so it also matches spellings that nobody wrote."""
    if spelling.is_english(slip):
        return True
    archive, match = sources.archive, terms.phrase(slip)
    texts = [event.text for event in archive.events(archive.lookup.matching(match, _READ))]
    for store in sources.note_stores():
        notes = filter(None, map(store.get, store.matching(match)[:_READ]))
        texts += [text for note in notes for text in note.texts()]
    written = re.compile(r"[\W_]?".join(terms.folded(slip).split()))
    return any(written.search(terms.folded(text)) for text in texts)


def _with_compounds(sources: Sources, wanted: list[Term]) -> list[Term]:
    """Lets two words of a short query match as one, so that "work tree" finds "worktree"."""
    if len(wanted) > _MOST_KEYWORDS or any(term.required or term.share < 1 for term in wanted):
        return wanted
    joined = list(wanted)
    for place, (first, second) in enumerate(pairwise(wanted)):
        compound = terms.phrase(first.text + second.text)
        if _occurs(sources, Term(compound, compound)):
            for each in (place, place + 1):
                joined[each] = joined[each]._replace(match=f"({joined[each].match} OR {compound})")
    return joined
