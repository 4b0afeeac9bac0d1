"""This module gives the archive's prose its vectors. It needs the `semantic` extra."""

import time
from collections.abc import Callable

from moorline.recall.search.semantic import unit_vectors
from moorline.recall.sources import Embedder
from moorline.store.archive import Archive
from moorline.store.index_writer import Indexes

_BATCH = 32


def embed_new(
    archive: Archive, embedder: Embedder, deadline: float, progress: Callable[[str, int, int], None]
) -> None:
    index = Indexes(archive)
    ids = index.unembedded(embedder.name)[::-1]
    for start in range(0, len(ids), _BATCH):
        if time.monotonic() > deadline:
            return
        progress("Embedding", start, len(ids))
        if events := archive.events(ids[start : start + _BATCH]):
            vectors = unit_vectors(embedder, [event.text for event in events]).astype("<f2")
            index.add_vectors(
                (event.id, vector.tobytes()) for event, vector in zip(events, vectors, strict=True)
            )
    progress("Embedding", len(ids), len(ids))
