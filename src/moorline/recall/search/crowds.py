"""This module finds what stands out where a crowd of passages holds the same words.

The words cannot tell such passages apart, and ranking looks only at the newest of them. So the
index is asked, over all of history, for those that do more than mention the subject.
"""

from moorline.recall.search import query
from moorline.recall.search.postings import Postings
from moorline.records import Filters, Hit
from moorline.store.index_reader import Lookup
from moorline.text import terms
from moorline.text.passages import PASSAGE_BITS

_CROWD = 15  # passages, which is more than a reply shows
_SHOWN = 2
_MOST_MARKED = 300  # of the passages that bear one sign
_NEAR_WORDS = 8
_INTRODUCES = 1 / _CROWD  # the first mention of all beats only a sign that a crowd bears
_RULE_CUES = ("never", "always", "must", "rule", "policy", "from now on", "do not", "don t")
_CHOICE_CUES = ("decided", "decision", "agreed")


def standouts(index: Lookup, found: list[Postings], filters: Filters) -> list[Postings]:
    """Returns `found` for just the passages that stand out; nothing if there is no crowd."""
    subject = query.subject([entry.term for entry in found if entry.passages])
    whole = " AND ".join(term.match for term in subject)
    if not whole or len(index.passages(whole, _CROWD, filters)) < _CROWD:
        return []
    names = [terms.phrase(term.text) for term in subject]
    opens = f"{whole} AND ({' OR '.join(f'text: ^{name}' for name in names)})"
    rules = f"{whole} AND ({_beside(names, _RULE_CUES)})"
    signs = [
        (opens, filters),
        (rules, filters),
        (f"{whole} AND ({_beside(names, _CHOICE_CUES)})", filters),
    ]
    if not filters.speaker:
        of_user = filters._replace(speaker="user")
        signs += [(whole, of_user), (rules, of_user)]
    marks = dict.fromkeys(index.oldest_passages(whole, 1, filters), _INTRODUCES)
    for match, narrowed in signs:
        rows = index.passages(match, _MOST_MARKED, narrowed)
        for row in rows:
            marks[row] = marks.get(row, 0) + 1 / len(rows)  # a rarer sign says more
    best = set(sorted(marks, key=lambda row: (marks[row], row))[-_SHOWN:])
    events = {row >> PASSAGE_BITS for row in best}
    return [one._replace(passages=best, events=events) for one in found if one.term in subject]


def _beside(names: list[str], cues: tuple[str, ...]) -> str:
    return " OR ".join(f'NEAR({name} "{cue}", {_NEAR_WORDS})' for name in names for cue in cues)


def near_the_top(hits: list[Hit], others: list[Hit]) -> list[Hit]:
    """Returns `hits` with `others` right after the best one, and with its score."""
    if not hits:
        return others
    best = hits[0]
    raised = [hit._replace(score=best.score) for hit in others if hit.pointer != best.pointer]
    pointers = {hit.pointer for hit in raised}
    return [best, *raised, *(hit for hit in hits[1:] if hit.pointer not in pointers)]
