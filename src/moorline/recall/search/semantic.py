"""This module adds nearness in meaning to the keyword scores. It needs the `semantic` extra."""

from collections.abc import Sequence

import numpy
from numpy.typing import NDArray

from moorline.recall.search import note_ranking
from moorline.recall.sources import Embedder, Sources
from moorline.records import Filters, Note
from moorline.store.index_reader import Lookup

_CHARS = 1_200  # small models read about 256 tokens
_NEAREST = 300
_MOST_NOTES = 200
_FLOOR = 0.2  # cosine below which texts are unrelated
_BESIDE = 0.5
# What a perfect match adds to a keyword score.
_OF_EVENT, _OF_NOTE = 8.0, 30.0
_SLICES = 16  # of the matrix, so that it is never held in single precision whole


def unit_vectors(embedder: Embedder, texts: Sequence[str]) -> NDArray[numpy.float32]:
    vectors = numpy.asarray(embedder([text[:_CHARS] for text in texts]), dtype=numpy.float32)
    lengths = numpy.linalg.norm(vectors, axis=1, keepdims=True)
    unit: NDArray[numpy.float32] = vectors / numpy.maximum(lengths, 1e-9)
    return unit


def _nearness(cosine: float) -> float:
    return max(float(cosine) - _FLOOR, 0) / (1 - _FLOOR)


class SemanticScorer:
    """This scores notes and events by how near they are in meaning to one query."""

    def __init__(self, embedder: Embedder, query: str) -> None:
        self._embedder = embedder
        (self._asked,) = unit_vectors(embedder, [query])

    def raise_notes(self, sources: Sources, scores: dict[Note, float], filters: Filters) -> None:
        every = [note for store in sources.note_stores() for note in store.all()]
        notes = [note for note in every if note_ranking.passes(note, filters)]
        notes.sort(key=lambda note: (note in scores, note.updated), reverse=True)
        if not (notes := notes[:_MOST_NOTES]):
            return
        vectors = unit_vectors(self._embedder, [f"{note.title}. {note.content}" for note in notes])
        for note, vector in zip(notes, vectors, strict=True):
            if nearness := _nearness(vector @ self._asked):
                scores[note] = scores.get(note, 0) + _OF_NOTE * nearness

    def of_events(self, index: Lookup, filters: Filters) -> dict[int, float]:
        if not (rows := index.vectors(self._embedder.name)):
            return {}
        packed = numpy.frombuffer(b"".join(vector for _, vector in rows), dtype="<f2")
        slices = numpy.array_split(packed.reshape(len(rows), -1), _SLICES)
        cosines = numpy.concatenate([part.astype(numpy.float32) @ self._asked for part in slices])
        near = {rows[row][0]: _nearness(cosines[row]) for row in numpy.argsort(-cosines)[:_NEAREST]}
        scores = {}
        for candidate in index.candidates(filter(near.get, near), filters):
            # An answer is often less like the question than the event just before it is.
            beside = max(near.get(candidate.id - 1, 0), near.get(candidate.id + 1, 0))
            scores[candidate.id] = _OF_EVENT * (near[candidate.id] + _BESIDE * beside)
        return scores
