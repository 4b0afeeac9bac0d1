"""Archiving transcripts. Only new bytes are read, and a cursor is committed with the events before it."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from moorline.errors import Busy
from moorline.hosts import HOSTS
from moorline.ingest.cleaning import Cleaner
from moorline.records import Cursor, Item, Origin, RawEvent, Rewind, SessionFact, Skip, SyncReport, Transcript
from moorline.store.archive import Archive
from moorline.store.intake import Intake
from moorline.store.notes import NoteStore
from moorline.text.secrets import Redactor

NEVER = float("inf")
Progress = Callable[[str, int, int], None]  # what is being done, how much is done, how much there is

_BATCH_CHARS = 1_000_000  # keeps memory flat, and the write lock short enough for a hook to get its turn
_OPEN_CALLS = 200
_SKIP_REASONS = 30
_LIVELY = 20  # the newest sessions, whose subagents may be writing while they themselves are idle


def unreported(stage: str, done: int, total: int) -> None:
    pass


class _Overtaken(Exception):
    """Another process archived the same lines, or erased something, while these were being read."""


class Archiver:
    """`owns` says whether a transcript belongs to this project. Events before `horizon` are left out."""

    def __init__(
        self,
        archive: Archive,
        notes: NoteStore,
        redact: Redactor,
        owns: Callable[[Transcript, Origin], bool],
        horizon: float = 0.0,
    ) -> None:
        self._archive, self._notes, self._redact, self._owns = archive, notes, redact, owns
        self._horizon = horizon
        self._intake = Intake(archive)
        self._skipped = 0
        self._stamps: dict[str, dict[str, str]] = {}

    def sync(
        self, transcripts: Sequence[Transcript], deadline: float = NEVER, progress: Progress = unreported
    ) -> SyncReport:
        """Read each changed transcript and its subagents', in the order given, until the monotonic `deadline`."""
        lively = sorted((transcript.modified for transcript in transcripts), reverse=True)[:_LIVELY]
        due = [t for t in transcripts if t.modified >= lively[-1] or self._changed(t)]
        read = events = 0
        problems: list[str] = []
        for number, parent in enumerate(due):
            progress("Reading transcripts", number, len(due))
            current, finished = parent, True
            try:
                changed = list(filter(self._changed, [parent, *HOSTS[parent.host].children(parent)]))
                for current in changed:
                    added, finished = self._read(current, deadline)
                    read, events = read + bool(added), events + added
                    if not finished:
                        return SyncReport(read, events, False, tuple(problems), self._skipped)
                # The parent is stamped last: while it counts as changed, its subagents are looked at again.
                self._stamp(changed)
            except OSError as error:
                problems.append(self._unreadable(current, error))
            except Busy as error:
                return SyncReport(read, events, False, (*problems, error.cause))
        progress("Reading transcripts", len(due), len(due))
        return SyncReport(read, events, True, tuple(problems), self._skipped)

    def sync_alone(self, transcripts: Sequence[Transcript], deadline: float) -> SyncReport:
        """Read transcripts without their subagents'. They get no stamp, so a later sync looks for those."""
        for transcript in transcripts:
            try:
                if not self._read(transcript, deadline)[1]:
                    return SyncReport(complete=False)
            except OSError as error:
                return SyncReport(problems=(self._unreadable(transcript, error),))
        return SyncReport()

    def _unreadable(self, transcript: Transcript, error: OSError) -> str:
        return self._redact(f"{transcript.path} was not read: {error.strerror or error}")

    def _changed(self, transcript: Transcript) -> bool:
        if transcript.host not in self._stamps:
            self._stamps[transcript.host] = self._intake.stamps(transcript.host)
        return self._stamps[transcript.host].get(transcript.key) != transcript.stamp

    def _stamp(self, transcripts: list[Transcript]) -> None:
        if transcripts:
            with self._archive.transaction():
                for transcript in transcripts:
                    self._intake.stamp(transcript)
                    self._stamps[transcript.host][transcript.key] = transcript.stamp

    def _read(self, transcript: Transcript, deadline: float) -> tuple[int, bool]:
        """How many events were new, and whether the end was reached."""
        if time.monotonic() > deadline:
            return 0, False
        origin = HOSTS[transcript.host].origin(transcript)
        if not origin or not self._owns(transcript, origin):
            return 0, True
        added = 0
        while True:
            stored, erasures = self._intake.cursor(transcript), self._notes.setting("erasures")
            cleaner = Cleaner(self._redact, self._notes.traces())
            try:
                for items, cursor, finished in _batches(transcript, json.loads(stored), cleaner, deadline):
                    with self._archive.transaction():
                        if (stored, erasures) != (self._intake.cursor(transcript), self._notes.setting("erasures")):
                            raise _Overtaken
                        added += self._store(transcript, origin, items)
                        self._intake.move_cursor(transcript, cursor)
                        self._skipped += max(_skips_in(cursor) - _skips_in(stored), 0)
                        stored = cursor
                    if finished:
                        return added, True
                return added, False
            except _Overtaken:
                continue

    def _store(self, transcript: Transcript, origin: Origin, items: list[RawEvent | Rewind | SessionFact]) -> int:
        host, name = transcript.host, transcript.session
        if not items or self._notes.buried("session", [f"{host} {name}", f"{host} {origin.parent}"]):
            return 0
        buried = self._notes.buried("event", [item.key for item in items if isinstance(item, RawEvent)])
        horizon = max(self._horizon, self._notes.setting("forgotten until"))
        facts = [item for item in items if isinstance(item, SessionFact)]
        items = [
            item
            for item in items
            if isinstance(item, Rewind)
            or (isinstance(item, RawEvent) and item.key not in buried and (item.time or transcript.modified) > horizon)
        ]
        # After a lost archive, ids go on from the highest that was ever reserved.
        first = last = self._archive.setting("last event") or self._notes.setting("last event")
        for aside, group in groupby(items, lambda item: item.aside if isinstance(item, RawEvent) else None):
            if aside is not None:
                names = (f"{name}/sidechain", name) if aside else (name, origin.parent)
                events = [item for item in group if isinstance(item, RawEvent)]
                last = self._intake.append(self._intake.session(host, *names), events, last)
            elif session := self._archive.session(host, name):
                for rewind in group:
                    assert isinstance(rewind, Rewind)
                    self._intake.rewind(session.id, rewind)
        if facts and (session := self._archive.session(host, name)):
            for fact in facts:
                self._intake.add_fact(session.id, fact)
        if self._archive.path:  # a transient archive is read anew for each request, and must number alike
            self._notes.reserve_pointers(last)
        self._archive.set("last event", last)
        return int(last - first)


def _skips_in(cursor: str) -> int:
    return int(sum(json.loads(cursor).get("skips", {}).values()))


def _batches(
    transcript: Transcript, cursor: Cursor, cleaner: Cleaner, deadline: float
) -> Iterator[tuple[list[RawEvent | Rewind | SessionFact], str, bool]]:
    """Cleaned items, the cursor that follows them, and whether they are the last. No lock is held meanwhile."""
    batch: list[RawEvent | Rewind | SessionFact] = []
    weight = 0
    for items in HOSTS[transcript.host].read(transcript, cursor):
        for item in items:
            if kept := _admit(item, cursor, cleaner):
                batch.append(kept)
                weight += 200 + len(getattr(kept, "text", ""))
        if (late := time.monotonic() > deadline) or weight > _BATCH_CHARS:
            yield batch, json.dumps(cursor), False
            if late:
                return
            batch, weight = [], 0
    yield batch, json.dumps(cursor), True


def _admit(item: Item, cursor: Cursor, cleaner: Cleaner) -> RawEvent | Rewind | SessionFact | None:
    """An item as it will be stored, if it will be. A result's `call` becomes the key of its call's event."""
    if isinstance(item, Skip):
        skips = cursor.setdefault("skips", {})
        reason = cleaner.field(item.reason)[:60]
        reason = reason if reason in skips or len(skips) < _SKIP_REASONS else "other"
        skips[reason] = skips.get(reason, 0) + 1
        return None
    if isinstance(item, SessionFact):
        return item._replace(value=cleaner.field(item.value))
    if isinstance(item, Rewind):
        return item._replace(last=cursor.get("last", 0))
    if item.call:
        calls, call = cursor.setdefault("calls", {}), str(item.call)
        if item.kind == "result":
            answers = calls.get(call)
            if answers == 0:
                return None
            item = item._replace(call=answers or 0)
        else:
            # 0 has the result dropped: moorline's own replies, and a host's "plan updated".
            calls.pop(call, None)
            calls[call] = 0 if item.action == "memory" or item.kind == "plan" else item.key
            if len(calls) > _OPEN_CALLS:
                del calls[next(iter(calls))]
            item = item._replace(call=0)
    if item.action == "memory":
        return None
    item = cleaner.raw(item)
    if not item.text.strip() and item.status is None:
        return None
    if not item.aside:
        cursor["last"] = item.key
    return item
