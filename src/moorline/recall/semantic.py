"""Nearness in meaning, added to the keyword scores. This needs the `semantic` extra."""

from collections.abc import Sequence

import numpy
from numpy.typing import NDArray

from moorline.recall import ranking
from moorline.recall.sources import Embedder
from moorline.records import Filters, Note
from moorline.store.lookup import Lookup

_CHARS = 1_200  # small models read about 256 tokens
_NEAREST = 600
_MOST_NOTES = 200
_FLOOR = 0.2  # cosine below which texts are unrelated
_BESIDE = 0.5
_SHARE = 1.0  # of the best keyword score, for a perfect match


def unit_vectors(embedder: Embedder, texts: Sequence[str]) -> NDArray[numpy.float32]:
    vectors = numpy.asarray(embedder([text[:_CHARS] for text in texts]), dtype=numpy.float32)
    unit: NDArray[numpy.float32] = vectors / numpy.maximum(
        numpy.linalg.norm(vectors, axis=1, keepdims=True), 1e-9
    )
    return unit


def fuse(
    index: Lookup,
    embedder: Embedder,
    query: str,
    filters: Filters | None,
    events: dict[int, float],
    notes: dict[Note, float],
    eligible: list[Note],
) -> None:
    """Raise the scores in `events` and `notes`, and add to them, by nearness to the query."""
    eligible = sorted(eligible, key=lambda note: (note in notes, note.updated), reverse=True)[
        :_MOST_NOTES
    ]
    asked, *of_notes = unit_vectors(
        embedder, [query, *(f"{note.title}. {note.content}" for note in eligible)]
    )
    scale = _SHARE * max(events.values(), default=1.0) / (1 - _FLOOR)
    for note, vector in zip(eligible, of_notes, strict=True):
        if (nearness := float(vector @ asked) - _FLOOR) > 0:
            notes[note] = notes.get(note, 0) + 2 * scale * nearness
    if filters is None or not (rows := index.vectors(embedder.name)):
        return
    matrix = numpy.frombuffer(b"".join(vector for _, vector in rows), dtype="<f2").reshape(
        len(rows), -1
    )
    cosines = numpy.concatenate(
        [part.astype(numpy.float32) @ asked for part in numpy.array_split(matrix, 16)]
    )
    near = {
        rows[row][0]: float(cosines[row]) - _FLOOR for row in numpy.argsort(-cosines)[:_NEAREST]
    }
    # As with keywords, an answer is often less like the question than the event just before it is.
    scores = {
        id: nearness + _BESIDE * max(near.get(id - 1, 0), near.get(id + 1, 0), 0)
        for id, nearness in near.items()
    }
    for candidate in index.candidates(
        [id for id, nearness in near.items() if nearness > 0], filters
    ):
        events[candidate.id] = events.get(candidate.id, 0) + scale * scores[
            candidate.id
        ] * ranking.prior(candidate)
