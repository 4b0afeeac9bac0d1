"""This module stores what was read of one transcript, less what the user has had forgotten."""

from itertools import groupby
from typing import TypeGuard

from moorline.ingest.batches import Storable
from moorline.records import Cursor, Origin, RawEvent, Rewind, SessionFact, Transcript
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.event_order import SETTLED, WAITING, Listing
from moorline.store.notes import NoteStore
from moorline.text import literals


def _is_title(item: Storable) -> TypeGuard[SessionFact]:
    return isinstance(item, SessionFact) and item.name == "title"


def _is_traced(text: str, traces: list[literals.Trace]) -> bool:
    return literals.erase(text, traces) != text


class Writer:
    """The caller holds the transaction. Events before `horizon` are left out.

    `relisting` is imported late: it brings the indexes with it, which a hook seldom needs.
    """

    def __init__(
        self,
        archive: Archive,
        notes: NoteStore,
        transcript: Transcript,
        origin: Origin,
        horizon: float,
    ) -> None:
        self._archive, self._notes, self._intake = archive, notes, Intake(archive)
        self.transcript, self._origin, self._horizon = transcript, origin, horizon
        self._sidechain = f"{transcript.session}/sidechain"
        self.added = 0

    def store(self, items: list[Storable], zone: int, *, again: bool) -> None:
        """`again` says that an earlier read may have covered the same records."""
        host, name = self.transcript.host, self.transcript.session
        owners = [f"{host} {name}", f"{host} {self._origin.parent}"]
        if not items or self._notes.with_tombstones("session", owners):
            return
        items = self._remembered(self._without_forgotten_titles(items), again)
        if self._notes.has_gaps():
            from moorline.ingest import forgotten_places

            items = forgotten_places.emptied(self._notes, name, items)
        facts = [item for item in items if isinstance(item, SessionFact)]
        steps = [item for item in items if not isinstance(item, SessionFact)]
        # After a lost archive, ids go on from the highest that was ever reserved.
        first = last = self._archive.setting(settings.LAST_EVENT) or self._notes.setting(
            settings.LAST_EVENT
        )
        for _, grouped in groupby(steps, lambda step: getattr(step, "of_subagent", None)):
            group = list(grouped)
            if events := [step for step in group if isinstance(step, RawEvent)]:
                last = self._append(events, last, zone, again)
            elif session := self._archive.session(host, name):
                for rewind in (step for step in group if isinstance(step, Rewind)):
                    Listing(self._archive, session.id).rewind(rewind, zone)
        if facts and (session := self._archive.session(host, name)):
            for fact in facts:
                self._intake.add_fact(session.id, fact)
        if self._archive.path:  # a transient archive is read anew each time, and must number alike
            self._notes.reserve_pointers(last)
        self._archive.set(settings.LAST_EVENT, last)
        self.added += last - first

    def unsettle(self) -> None:
        """Makes every listed event wait for a read from the start to meet it."""
        for listing in self._listings():
            listing.replace(listing.entries(), WAITING)

    def leave_hole(self) -> None:
        """Makes room for a read-ahead that does not follow on from the one before."""
        for listing in self._listings():
            listing.move_detached_to_waiting()

    def settle(self, earlier: Cursor) -> None:
        for listing in filter(Listing.has_unsettled, self._listings()):
            from moorline.ingest import reread

            reread.settle(listing, self.transcript, dict(earlier), self._cutoff(again=True))

    def _cutoff(self, again: bool) -> float:
        """What retention erased stays erased, even if the policy has since been relaxed."""
        expired = self._archive.setting(settings.EXPIRED_UNTIL) if again else 0
        return float(max(self._horizon, self._notes.setting(settings.FORGOTTEN_UNTIL), expired))

    def _listings(self) -> list[Listing]:
        names = (self.transcript.session, self._sidechain)
        sessions = [self._archive.session(self.transcript.host, name) for name in names]
        return [Listing(self._archive, session.id) for session in sessions if session]

    def _without_forgotten_titles(self, items: list[Storable]) -> list[Storable]:
        """A fork repeats its parent's title, right after the parent's events or later."""
        if not any(map(_is_title, items)):
            return items
        traces = [literals.loads(row) for row in self._notes.tombstones("title")]
        keys = [item.key for item in items if isinstance(item, RawEvent)]
        forgotten = self._notes.with_tombstones("event", keys)
        kept, is_inherited = [], bool(keys)
        for item in items:
            if isinstance(item, RawEvent):
                is_inherited = is_inherited and item.key in forgotten
            elif _is_title(item) and (is_inherited or _is_traced(item.value, traces)):
                continue
            kept.append(item)
        return kept

    def _remembered(self, items: list[Storable], again: bool) -> list[Storable]:
        events = [item for item in items if isinstance(item, RawEvent)]
        keys = [event.key for event in events]
        forgotten = self._notes.with_tombstones("event", keys)
        forgotten |= self._notes.with_tombstones("cleared event", keys)
        if again:
            from moorline.ingest import reread

            forgotten |= reread.of_forgotten_records(self._archive, self._notes, events)
            session = self.transcript.session
            forgotten |= reread.of_erased_batches(self._archive, self._notes, session, events)
        horizon = self._cutoff(again)
        kept = []
        for item in items:
            if isinstance(item, RawEvent) and item.key in forgotten:
                continue
            if isinstance(item, Rewind) or (item.time or self.transcript.modified) > horizon:
                kept.append(item)
        return kept

    def _append(self, events: list[RawEvent], last_id: int, zone: int, again: bool) -> int:
        host, name = self.transcript.host, self.transcript.session
        if events[0].of_subagent:
            session = self._intake.session(host, self._sidechain, name)
        else:
            session = self._intake.session(host, name, self._origin.parent)
        if not again or zone != SETTLED:
            return self._intake.append(session, events, last_id, zone)[0]
        from moorline.ingest import reread

        self._intake.match_read_ahead(session, events)
        last_id, met_again = self._intake.append(session, events, last_id)
        reread.correct(self._archive, met_again)
        return last_id
