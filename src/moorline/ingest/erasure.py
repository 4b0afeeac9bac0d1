"""This module takes events, or text within them, back out of the archive and its indexes.

These are the steps of `gateway.eraser`, which is what everything else calls.
"""

from collections.abc import Sequence

from moorline.ingest import indexes, name_index
from moorline.ingest.redaction import Cleaner
from moorline.records import Event
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.index_writer import Indexes, rows_of
from moorline.text.budget import fingerprint

_BATCH_EVENTS = 500


def delete(archive: Archive, ids: Sequence[int]) -> None:
    index, intake = Indexes(archive), Intake(archive)
    with archive.transaction():
        indexes.renew_if_outdated(archive)
        for start in range(0, len(ids), _BATCH_EVENTS):
            batch = ids[start : start + _BATCH_EVENTS]
            index.remove(archive.events(batch))
            intake.delete(batch)
        index.remove_names(ids)
        intake.drop_empty_sessions()
        archive.set(settings.UNSCRUBBED, 1)


def expire(archive: Archive, ids: Sequence[int], before: float) -> None:
    """Deletes events that are past their retention, and sessions' facts from `before` back."""
    intake = Intake(archive)
    with archive.transaction():
        if intake.delete_facts_before(before):
            archive.set(settings.UNSCRUBBED, 1)
        if ids:
            # No later than the newest event, or a clock that is ahead would cover future work.
            archive.raise_to(settings.EXPIRED_UNTIL, min(before, intake.newest_time()))
            delete(archive, ids)


def clean_again(archive: Archive, cleaner: Cleaner) -> int:
    """Applies today's patterns and tombstones to the archive, and counts the changed events."""
    intake = Intake(archive)
    changed = [event.id for event in archive if cleaner.stored(event) != event]
    with archive.transaction():
        for start in range(0, len(changed), _BATCH_EVENTS):
            events = archive.events(changed[start : start + _BATCH_EVENTS])
            cleaned = [cleaner.stored(event) for event in events]
            rewrite(archive, cleaned)
            for old, new in zip(events, cleaned, strict=True):
                if old.speaker == "user":  # with the rest known, its hash would give the text away
                    intake.rewrite_kept(fingerprint(old.text), fingerprint(new.text))
        for value in intake.fact_values():
            if cleaner.field(value) != value:
                intake.rewrite_facts(value, cleaner.field(value))
        # Even if nothing changed: the word index may keep text that a re-read has replaced.
        archive.set(settings.UNSCRUBBED, 1)
    return len(changed)


def rewrite(archive: Archive, events: Sequence[Event]) -> None:
    """Puts `events` in place of the stored ones with their ids, in the indexes too."""
    index, intake = Indexes(archive), Intake(archive)
    ids = [event.id for event in events]
    with archive.transaction():
        indexes.renew_if_outdated(archive)
        index.remove_names(ids)
        index.remove(archive.events(ids))
        for event in events:
            intake.rewrite(event)
            if event.id <= index.through():
                index.add(rows_of([event]), name_index.name_rows(event))


def scrub(archive: Archive) -> None:
    """Leaves no erased byte behind.

    On SQLite 3.40 `secure_delete` and VACUUM alone leave them in the word index.
    """
    Indexes(archive).merge()
    archive.scrub()
    archive.set(settings.UNSCRUBBED, 0)
