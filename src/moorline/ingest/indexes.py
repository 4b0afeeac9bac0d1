"""This module brings the word and name indexes up to date.

The compaction hook skips this; a later read does it.
"""

import time

from moorline.ingest.progress import Progress, unreported
from moorline.limits import NEVER
from moorline.store import settings
from moorline.store.archive import Archive

VERSION = 2  # raise it when `rows_of` or `naming` changes, and every index is rebuilt
_BATCH_EVENTS = 500


def catch_up(archive: Archive, deadline: float = NEVER, progress: Progress = unreported) -> bool:
    """Indexes what is new. Returns whether everything now is."""
    renew_if_outdated(archive)
    if archive.setting(settings.INDEXED) >= archive.span()[1]:
        return True
    # Late, since most hooks have nothing to index.
    from moorline.ingest import name_index
    from moorline.store.index_writer import Indexes, rows_of

    index = Indexes(archive)
    start, (_, end) = index.through(), archive.span()
    while (through := index.through()) < end:
        if time.monotonic() > deadline:
            return False
        progress("Indexing", max(through - start, 0), end - start)
        erasures = archive.setting(settings.ERASURES)
        if not (events := archive.after(through, _BATCH_EVENTS)):
            break
        rows = rows_of(events)
        names = [row for event in events for row in name_index.name_rows(event)]
        with archive.transaction():
            # Unless another process got there first.
            if (through, erasures) == (index.through(), archive.setting(settings.ERASURES)):
                index.add(rows, sorted(names))
    progress("Indexing", max(end - start, 0), max(end - start, 0))
    return True


def renew_if_outdated(archive: Archive) -> None:
    if archive.setting(settings.INDEX_VERSION) != VERSION:
        from moorline.store.index_writer import Indexes

        with archive.transaction():
            if archive.setting(settings.INDEX_VERSION) != VERSION:
                Indexes(archive).clear()
                archive.set(settings.INDEX_VERSION, VERSION)
