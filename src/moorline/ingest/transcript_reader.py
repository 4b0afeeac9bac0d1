"""This module reads one transcript on from its cursors, while other processes may do the same.

One cursor runs from the start. While that one is far behind, a second follows the newest lines.
Each is committed with the events before it, so a read may stop or be killed anywhere.
"""

import json
import os

from moorline.errors import Busy
from moorline.hosts import HISTORIES, READER_VERSION, jsonl
from moorline.ingest.batches import Batch, batches, decoded
from moorline.ingest.event_writer import Writer
from moorline.ingest.redaction import Cleaner
from moorline.ingest.seen_credentials import Credentials
from moorline.limits import NEVER
from moorline.records import Claim, Cursor
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import NO_CURSOR, Intake
from moorline.store.event_order import DETACHED, SETTLED, WAITING
from moorline.store.notes import NoteStore

_NEWEST_BYTES = 4 * 2**20  # several contexts' worth, and a fraction of a hook's time
_SAFE_BYTES = 12 * 2**20  # a busy machine still reads this much within a hook's deadline
_HOPELESS_BYTES = 64 * 2**20  # an idle one does not read this much


class _Overtaken(Exception):
    """Another process archived the same lines, or erased something, while these were being read."""


class Reading:
    def __init__(
        self,
        archive: Archive,
        notes: NoteStore,
        credentials: Credentials,
        writer: Writer,
        claim: Claim,
    ) -> None:
        self._archive, self._notes, self._credentials = archive, notes, credentials
        self._writer, self._transcript = writer, writer.transcript
        self._intake, self._claim = Intake(archive), claim
        self.skipped = 0
        self.at_end = False  # whether the newest lines are archived

    def run(self, deadline: float, *, newest_may_do: bool) -> bool:
        """Returns whether all is read. With `newest_may_do`, a hopeless backlog is not begun."""
        while True:
            before = self._cursors()
            try:
                return self._attempt(deadline, newest_may_do)
            except _Overtaken:
                continue
            except Busy:
                if self._cursors() == before:  # else the lock's holder is doing this very work
                    raise

    def _cursors(self) -> tuple[str, str]:
        return self._cursor(SETTLED), self._cursor(WAITING)

    def _cursor(self, zone: int) -> str:
        if zone == SETTLED:
            return self._intake.cursor_from_start(self._transcript)
        return self._intake.cursor_ahead(self._transcript)

    def _attempt(self, deadline: float, newest_may_do: bool) -> bool:
        self._start_over_if_outdated()
        if deadline != NEVER and (midway := self._midway()) is not None:
            backlog = self._unread_bytes(json.loads(self._cursor(SETTLED)), midway)
            if backlog > _SAFE_BYTES and HISTORIES[self._transcript.host].has_moved(
                self._transcript
            ):
                backlog = 0  # only a read from the start knows whose the newest lines are
            if backlog > _SAFE_BYTES and not self.at_end:
                self.at_end = self._read_ahead(midway, deadline)
            if backlog > _SAFE_BYTES and not self.at_end:
                return False
            if backlog > _HOPELESS_BYTES and newest_may_do:
                return False
        finished = self._read(SETTLED, self._cursor(SETTLED), deadline)
        self.at_end |= finished
        return finished and self._credentials.sweep(deadline)

    def _start_over_if_outdated(self) -> None:
        stored = self._cursor(SETTLED)
        if stored == NO_CURSOR or decoded(stored).get("reader") == READER_VERSION:
            return
        with self._archive.transaction():
            if stored != self._cursor(SETTLED):
                raise _Overtaken
            self._writer.unsettle()
            self._intake.move_cursor(self._transcript, stored, ahead=True)
            self._intake.move_cursor(self._transcript, NO_CURSOR)

    def _midway(self) -> Cursor | None:
        midway = HISTORIES[self._transcript.host].midway(self._transcript)
        if midway is None or os.path.getsize(self._transcript.path) <= _SAFE_BYTES:
            return None
        return midway

    def _unread_bytes(self, cursor: Cursor, midway: Cursor) -> int:
        path = self._transcript.path
        same_file = midway.items() <= cursor.items()
        if same_file and jsonl.check_place(path, cursor):
            return os.path.getsize(path) - jsonl.place_of(cursor)["offset"]
        return os.path.getsize(path)

    def _read_ahead(self, midway: Cursor, deadline: float) -> bool:
        stored = self._cursor(WAITING)
        if self._unread_bytes(json.loads(stored), midway) > _SAFE_BYTES:
            place = jsonl.near_end(self._transcript.path, _NEWEST_BYTES)
            with self._archive.transaction():
                if stored != self._cursor(WAITING):
                    raise _Overtaken
                stored = json.dumps({**midway, **place, "detached": True})
                self._writer.leave_hole()
                self._intake.move_cursor(self._transcript, stored, ahead=True)
        zone = DETACHED if decoded(stored).get("detached") else WAITING
        return self._read(zone, stored, deadline)

    def _read(self, zone: int, stored: str, deadline: float) -> bool:
        """Reads into a zone of the session from its `stored` cursor. Returns True at the end."""
        erasures = self._notes.setting(settings.ERASURES)
        credentials, cursor = self._credentials, json.loads(stored)
        if not credentials.recall(deadline):
            return False
        cleaner = Cleaner(credentials.redact, self._notes.traces())
        for batch in batches(self._transcript, cursor, self._claim, cleaner, credentials, deadline):
            if batch.items or batch.cursor != stored or self._settles(batch, zone):
                with self._archive.transaction():
                    if (stored, erasures) != (
                        self._cursor(zone),
                        self._notes.setting(settings.ERASURES),
                    ):
                        raise _Overtaken
                    self._commit(batch, zone)
            if zone == SETTLED:
                self.skipped += max(_skips_in(batch.cursor) - _skips_in(stored), 0)
            if batch.is_last:
                return True
            stored = batch.cursor
        return False

    def _settles(self, batch: Batch, zone: int) -> bool:
        """Says whether with this batch the cursor from the start catches up with the one ahead."""
        return batch.is_last and zone == SETTLED and self._cursor(WAITING) != NO_CURSOR

    def _commit(self, batch: Batch, zone: int) -> None:
        ahead = self._cursor(WAITING)
        self._writer.store(batch.items, zone, again=ahead != NO_CURSOR)
        self._credentials.save()
        self._intake.move_cursor(self._transcript, batch.cursor, ahead=zone != SETTLED)
        if self._settles(batch, zone):
            self._writer.settle(json.loads(ahead))
            self._intake.move_cursor(self._transcript, NO_CURSOR, ahead=True)


def _skips_in(cursor: str) -> int:
    return int(sum(decoded(cursor).get("skips", {}).values()))
