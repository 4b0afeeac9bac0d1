"""Bringing the word and name indexes up to date.

The compaction hook skips this; a later read does it.
"""

import time

from moorline.ingest import naming
from moorline.ingest.sync import NEVER, Progress, unreported
from moorline.store.archive import Archive
from moorline.store.index import Index, word_row

VERSION = 1  # raise it when `word_row` or `naming` changes, and every index is rebuilt
_BATCH_EVENTS = 500


def catch_up(archive: Archive, deadline: float = NEVER, progress: Progress = unreported) -> bool:
    """Index what is new. Return whether everything now is."""
    index = Index(archive)
    renew_if_outdated(archive)
    start, (_, end) = index.through(), archive.span()
    while (through := index.through()) < end:
        if time.monotonic() > deadline:
            return False
        progress("Indexing", max(through - start, 0), end - start)
        erasures = archive.setting("erasures")
        if not (events := archive.after(through, _BATCH_EVENTS)):
            break
        words = [word_row(event) for event in events]
        names = [row for event in events for row in naming.name_rows(event)]
        with archive.transaction():
            if (through, erasures) == (
                index.through(),
                archive.setting("erasures"),
            ):  # nobody else got there first
                index.add(words, sorted(names))
    progress("Indexing", max(end - start, 0), max(end - start, 0))
    return True


def renew_if_outdated(archive: Archive) -> None:
    if archive.setting("index version") != VERSION:
        with archive.transaction():
            if archive.setting("index version") != VERSION:
                Index(archive).clear()
                archive.set("index version", VERSION)
