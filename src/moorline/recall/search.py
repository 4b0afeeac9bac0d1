"""One ranked list over notes and history."""

import re
from collections import defaultdict
from itertools import pairwise

from moorline.recall import ranking
from moorline.recall.sources import Embedder, Sources, event_hit, note_hit
from moorline.records import Event, Filters, Hit, Note
from moorline.text import dates, terms
from moorline.text.budget import clip, one_line

EXCERPT_BYTES = 320
_NOTE = 5.0  # above anything that an event can score with the same terms
_IN_TITLE, _STALE, _REWOUND = 0.3, 0.6, 0.4
_PAGE = 0.5  # a page repeats its notes, and holds most words of its topic
_LEADS, _PAIR, _AGAIN, _ASKS = 0.25, 0.2, 0.05, 0.15
_READ_CHARS = 2_000
_SPARE = 40  # events looked at beyond the limit, since some collapse
_ALIKE = 0.85


def search(
    sources: Sources, query: str, limit: int, filters: Filters, embedder: Embedder | None = None
) -> list[Hit]:
    wanted = terms.parse(query)
    if not wanted:
        return []
    index = sources.archive.lookup
    only_notes = bool(filters.type or filters.scope or filters.kind == "note")
    found = ranking.postings(
        index, wanted, Filters() if only_notes else filters, sources.archive.span()
    )
    events = {} if only_notes else ranking.scores(index, found, dates.periods_in(query))
    notes = _notes(sources, found, filters)
    if embedder and not any(term.required for term in wanted):
        from moorline.recall import semantic

        eligible = [
            note
            for store in (sources.notes, sources.personal, *sources.granted)
            for note in store.all()
        ]
        eligible = [note for note in eligible if _passes(note, filters)]
        semantic.fuse(
            index, embedder, query, None if only_notes else filters, events, notes, eligible
        )
    words = [word for term in wanted for word in term.text.split()]
    hits = _event_hits(sources, events, words, limit)
    for note in sorted(notes, key=notes.__getitem__, reverse=True)[:limit]:
        text = (
            f"{clip(one_line(note.title), 160)}: "
            f"{terms.excerpt(note.content, words, EXCERPT_BYTES)}"
        )
        flagged = sources.flagged(note)
        hits.append(
            note_hit(
                flagged,
                text,
                notes[note]
                * (_STALE if flagged.stale else 1)
                * (_PAGE if note.type == "page" else 1),
            )
        )
    return sorted(hits, key=lambda hit: -hit.score)[:limit]


def _passes(note: Note, filters: Filters) -> bool:
    time = dates.seconds(note.updated)
    return (
        not (filters.session or filters.host or filters.speaker)
        and filters.kind in ("", "note")
        and filters.type in ("", note.type)
        and filters.scope in ("", note.scope)
        and (not filters.path or any(filters.path in path for path, _ in note.files))
        and filters.since <= time < (filters.until or float("inf"))
    )


def _notes(sources: Sources, found: list[ranking.Postings], filters: Filters) -> dict[Note, float]:
    scores: dict[Note, float] = {}
    whole = sum(entry.weight for entry in found)
    for store in (sources.notes, sources.personal, *sources.granted):
        held: dict[int, list[ranking.Postings]] = defaultdict(list)
        for entry in found:
            for id in store.matching(entry.term.match):
                held[id].append(entry)
        required = sum(entry.term.required for entry in found)
        weights = {id: sum(entry.weight for entry in entries) for id, entries in held.items()}
        kept = 0
        for id in sorted(weights, key=lambda id: (-weights[id], -id)):
            note = (
                store.get(id)
                if sum(entry.term.required for entry in held[id]) == required
                else None
            )
            if note and _passes(note, filters):
                title = terms.folded(note.title)
                in_title = sum(
                    entry.weight for entry in held[id] if terms.stem(entry.term.text) in title
                )
                # The full advantage goes only to a note that holds all of the query.
                advantage = 1 + (_NOTE - 1) * (weights[id] / whole) ** 0.5
                scores[note] = (weights[id] + _IN_TITLE * in_title) * advantage
                if (kept := kept + 1) == ranking.CAP // 10:
                    break
    return scores


def _event_hits(
    sources: Sources, scores: dict[int, float], words: list[str], limit: int
) -> list[Hit]:
    best = sorted(scores, key=lambda id: (-scores[id], -id))[: limit * 2 + _SPARE]
    stems = set(map(terms.stem, words))
    rescored = [
        (scores[event.id] * _adjustment(event, stems), event)
        for event in sources.archive.events(best)
    ]
    hits: list[Hit] = []
    shown: list[tuple[tuple[object, ...], set[str]]] = []
    for score, event in sorted(rescored, key=lambda pair: -pair[0]):
        text = terms.excerpt(event.text, words, EXCERPT_BYTES)
        # Output differs in line numbers and timings from one run to the next; in a message a number
        # matters.
        bag = set(re.findall(r"[^\W\d]+" if event.kind == "result" else r"\w+", text.lower()))
        label = (event.speaker, event.kind, event.status)
        needed = _ALIKE if event.kind == "result" else 1
        twin = next(
            (
                n
                for n, old in enumerate(shown)
                if old[0] == label and _overlap(bag, old[1]) >= needed
            ),
            None,
        )
        if twin is not None:
            hits[twin] = hits[twin]._replace(
                flags=tuple(dict.fromkeys((*hits[twin].flags, "repeated")))
            )
        elif len(hits) == limit:
            break
        else:
            shown.append((label, bag))
            hits.append(event_hit(event, text, score))
    return hits


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / max(len(one | other), 1)


def _adjustment(event: Event, stems: set[str]) -> float:
    """What only the text can tell, and so is worked out for the best few events alone."""
    text = event.text[:_READ_CHARS].lower()
    words = [terms.stem(word) for word in re.findall(r"\w+", text) if word not in terms.STOP_WORDS]
    # The first word is the subject: the program run, the name defined, the one who speaks.
    leads = bool(words) and words[0] in stems and text.lstrip("`*#- ").startswith(words[0])
    side_by_side = len(
        {pair for pair in pairwise(words) if pair[0] != pair[1] and stems.issuperset(pair)}
    )
    held = [word for word in words[1:] if word in stems]
    again = len(held) - len(set(held))
    # A message that only asks about the subject is not the answer.
    asked = (
        " ".join(re.findall(r"(?:^|(?<=[.!?\n]))[^.!?\n]*+\?", text))
        if event.kind == "message"
        else ""
    )
    in_questions = sum(terms.stem(word) in stems for word in re.findall(r"\w+", asked)) / max(
        len(held), 1
    )
    gains = (
        _LEADS * leads
        + _PAIR * min(side_by_side, 3)
        + _AGAIN * min(again, 2)
        - _ASKS * min(in_questions, 1)
    )
    return (1 + gains) * (_REWOUND if event.rewound else 1)
