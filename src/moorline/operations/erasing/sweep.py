"""This module reports what is past the policy's retention periods, and clears it on request."""

import time

from moorline.curate import expired
from moorline.curate.expired import Sweep
from moorline.gateway import note_writer
from moorline.gateway.erasing import reach
from moorline.operations.base import Operations, operation
from moorline.operations.erasing import retention
from moorline.text import dates
from moorline.text.budget import counted
from moorline.text.dates import DAY


class Upkeep(Operations):
    """A program reaches these operations as `memory.upkeep`."""

    @operation
    def sweep(self, *, apply: bool = False) -> Sweep:
        """Reports what is past its retention period, by the clock.

        With `apply`, such notes are retracted and such events erased.
        """
        access, now = self._access, time.time()
        note_days = access.policy.retention_note_days
        history_days = access.policy.retention_history_days
        notes = expired.unused_notes(access.notes, note_days, now)
        within = reach.of_project(access, history=bool(history_days))
        before = max(now - history_days * DAY, 1.0)
        events, spared = retention.old_events(within, before)
        if apply and (notes or events):
            question = (
                f"Retract {counted(len(notes), 'note')} and erase {counted(len(events), 'event')}"
            )
            access.gate.confirm("Sweeping", f"{question}, counting back from {dates.today()}?")
            with access.notes.transaction():
                for note in notes:
                    retracted = note._replace(status="retracted")
                    note_writer.commit(
                        access, note_writer.NoteWrite(retracted, "swept", confirmed=True)
                    )
                access.audit.log("sweep", pointers=" ".join(note.pointer for note in notes))
            if history_days:
                retention.erase_expired(within, events, before)
        return Sweep(note_days, history_days, tuple(notes), len(events), spared, apply)
