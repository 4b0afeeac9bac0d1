"""This module archives transcripts.

Only new bytes are read, and a cursor is committed with the events before it.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from moorline.errors import Busy
from moorline.hosts import HISTORIES
from moorline.ingest.progress import Progress, unreported
from moorline.ingest.redaction import Cleaner
from moorline.limits import NEVER, QUICK_TO_SCRUB_BYTES
from moorline.records import Claim, Origin, SessionFact, SyncReport, Transcript
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore
from moorline.text.secrets import Redactor

if TYPE_CHECKING:
    from moorline.ingest.seen_credentials import Recalled

# The newest sessions' subagents may be writing while the sessions themselves are idle.
_RECENT_SESSIONS = 20


class Archiver:
    """`claim` says how much of a transcript belongs to this project.

    Events before `horizon` are left out.
    """

    def __init__(
        self,
        archive: Archive,
        notes: NoteStore,
        redact: Redactor,
        claim: Callable[[Transcript, Origin], Claim | None],
        horizon: float = 0.0,
    ) -> None:
        self._archive, self._notes, self._redact = archive, notes, redact
        self._claim = claim
        self._horizon = horizon
        self._intake = Intake(archive)
        self._skipped = 0
        self._recalled: Recalled = {}
        self._ended: set[Transcript] = set()
        self._stamps: dict[str, dict[str, str]] = {}

    def sync(
        self,
        transcripts: Sequence[Transcript],
        deadline: float = NEVER,
        progress: Progress = unreported,
    ) -> SyncReport:
        """Reads each changed transcript and its subagents', until the monotonic `deadline`."""
        times = sorted(transcript.modified for transcript in transcripts)
        recent_since = min(times[-_RECENT_SESSIONS:], default=0.0)
        due = [t for t in transcripts if t.modified >= recent_since or self._changed(t)]
        read = events = 0
        problems: list[str] = []
        for number, parent in enumerate(due):
            progress("Reading transcripts", number, len(due))
            current, finished = parent, True
            try:
                changed = list(
                    filter(self._changed, [parent, *HISTORIES[parent.host].children(parent)])
                )
                for current in changed:
                    added, finished = self._read(current, deadline)
                    read, events = read + bool(added), events + added
                    if not finished:
                        return SyncReport(read, events, False, tuple(problems), self._skipped)
                # The parent is stamped last: while it counts as changed, its subagents are looked
                # at again.
                self._stamp(changed)
            except OSError as error:
                problems.append(self._unreadable(current, error))
            except Busy as error:
                return SyncReport(read, events, False, (*problems, error.cause))
        progress("Reading transcripts", len(due), len(due))
        self._scrub(deadline)
        return SyncReport(read, events, True, tuple(problems), self._skipped)

    def sync_alone(self, transcripts: Sequence[Transcript], deadline: float) -> SyncReport:
        """Reads transcripts and those that they continue, without their subagents'.

        They get no stamp, so a later sync looks for those.
        """
        due = list(transcripts)
        for transcript in due:
            try:
                if not self._read(transcript, deadline, newest_may_do=True)[1]:
                    return SyncReport(complete=False)
                earlier = self._continued_by(transcript)
            except OSError as error:
                return SyncReport(problems=(self._unreadable(transcript, error),))
            if earlier and all(earlier.key != other.key for other in due):
                due.append(earlier)
        return SyncReport()

    def reached_end(self, transcript: Transcript) -> bool:
        """Says whether the newest lines are archived, whatever is unread before them."""
        return transcript in self._ended or not self._changed(transcript)

    def _scrub(self, deadline: float) -> None:
        """Clears the file of credentials that were archived before they were known."""
        path = self._archive.path
        if not path or not self._archive.setting(settings.UNSCRUBBED):
            return
        is_quick = path.stat().st_size <= QUICK_TO_SCRUB_BYTES and time.monotonic() < deadline
        if deadline == NEVER or is_quick:
            from moorline.ingest import erasure

            with suppress(Busy):  # the setting stays, and so the next sync tries again
                erasure.scrub(self._archive)

    def _continued_by(self, transcript: Transcript) -> Transcript | None:
        session = self._archive.session(transcript.host, transcript.session)
        if session and (name := self._archive.continued(session.id)):
            return HISTORIES[transcript.host].find(name)
        return None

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

    def _read(
        self, transcript: Transcript, deadline: float, *, newest_may_do: bool = False
    ) -> tuple[int, bool]:
        """Returns how many events were new, and whether all of the transcript is now archived."""
        if time.monotonic() > deadline:
            return 0, False
        origin = HISTORIES[transcript.host].origin(transcript)
        claim = self._claim(transcript, origin) if origin else None
        if not origin or not claim:
            if origin:
                self._note_launch(transcript, origin.folder)
            self._ended.add(transcript)
            return 0, True
        # Late, since most hooks find nothing new.
        from moorline.ingest.event_writer import Writer
        from moorline.ingest.seen_credentials import Credentials
        from moorline.ingest.transcript_reader import Reading

        writer = Writer(self._archive, self._notes, transcript, origin, self._horizon)
        credentials = Credentials(
            self._archive, transcript, origin.parent, self._redact.patterns, self._recalled
        )
        reading = Reading(self._archive, self._notes, credentials, writer, claim)
        try:
            finished = reading.run(deadline, newest_may_do=newest_may_do)
        except MemoryError:
            raise OSError("memory ran out; run `moorline sync` with more of it") from None
        finally:
            self._skipped += reading.skipped
            if reading.at_end:
                self._ended.add(transcript)
        self._note_launch(transcript, claim.folder)
        return writer.added, finished

    def _note_launch(self, transcript: Transcript, folder: str) -> None:
        """Records the folder, so that the session can be hidden if it is excluded later."""
        session = self._archive.session(transcript.host, transcript.session)
        if not session or session.parent or not folder:
            return
        if all(fact.name != "launched" for fact in self._archive.facts(session.id)):
            value = Cleaner(self._redact, self._notes.traces()).field(folder)
            with self._archive.transaction():
                self._intake.add_fact(session.id, SessionFact("launched", value, session.updated))
