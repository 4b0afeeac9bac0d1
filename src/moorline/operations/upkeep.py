"""Retention, by the policy's limits."""

import time

from moorline.curate import sweep
from moorline.curate.sweep import Sweep
from moorline.gateway import admission
from moorline.gateway.door import Access
from moorline.ingest import erasure
from moorline.operations.base import Operations, operation
from moorline.text.budget import counted
from moorline.text.dates import DAY


def apply_retention(access: Access) -> None:
    """What `sync` does once the user has set a retention period for history."""
    days = access.policy.retention_history_days
    if not days:
        return
    now = time.time()
    old, _ = sweep.old_events(access.archive, [access.notes, access.personal], days, now)
    erasure.expire(access.archive, old, now - days * DAY)
    if old:
        access.audit.log("sweep", events=len(old))


class Upkeep(Operations):
    """`memory.upkeep`."""

    @operation
    def sweep(self, *, apply: bool = False) -> Sweep:
        """What is past its retention period. With `apply`, such notes are retracted and such events erased."""
        access, now = self._access, time.time()
        note_days, history_days = (
            access.policy.retention_note_days,
            access.policy.retention_history_days,
        )
        notes = sweep.unused_notes(access.notes, note_days, now)
        events, spared = sweep.old_events(
            access.archive, [access.notes, access.personal], history_days, now
        )
        if apply and (notes or events):
            access.gate.confirm(
                "Sweeping",
                f"Retract {counted(len(notes), 'note')} and erase {counted(len(events), 'event')}?",
            )
            with access.notes.transaction():
                for note in notes:
                    access.notes.put(admission.stamped(note._replace(status="retracted")), "swept")
                access.audit.log(
                    "sweep", events=len(events), pointers=" ".join(note.pointer for note in notes)
                )
            if history_days:
                erasure.expire(access.archive, events, now - history_days * DAY)
            erasure.scrub(access.archive)
            access.drop_derived()
        return Sweep(note_days, history_days, tuple(notes), len(events), spared, apply)
