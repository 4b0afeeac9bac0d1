"""Bringing the archive up to date before a read. There is no daemon to do it in between."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from moorline.errors import Busy, Damaged
from moorline.gateway import models, patterns
from moorline.gateway.door import Access
from moorline.hosts import HOSTS
from moorline.ingest import indexing
from moorline.ingest.batches import READER_VERSION
from moorline.ingest.sync import NEVER, Archiver, Progress, unreported
from moorline.limits import CATCH_UP_SECONDS, HOOK_LOCK_SECONDS
from moorline.recall.sources import Embedder, Sources
from moorline.records import Session, SyncReport, Transcript
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.intake import Intake
from moorline.store.views import ArchiveView, NotesView
from moorline.text.budget import fingerprint
from moorline.text.dates import DAY

_Result = TypeVar("_Result")
LIVE_SECONDS = 600
_QUICK_TO_REDACT = 5_000  # events; more than a hook has time to redact again


def listed(access: Access) -> tuple[list[Transcript], list[str]]:
    """Every transcript that may be this project's, and why any host's could not be listed."""
    folders, transcripts, problems = access.binding.folders(), [], []
    for host in HOSTS.values():
        try:
            transcripts += host.transcripts(folders)
        except OSError as error:
            problems.append(f"{host.title}'s history was not read: {error}")
    return transcripts, problems


def live(access: Access) -> list[Transcript]:
    """The caller's transcript, or else those of its host that were written here in the last ten
    minutes.
    """
    if access.caller.session:
        return list(filter(None, [access.transcript()]))
    recent = [t for t in listed(access)[0] if t.modified > time.time() - LIVE_SECONDS]
    return [transcript for transcript in recent if access.caller.host in ("", transcript.host)]


def live_sessions(access: Access, sources: Sources) -> list[Session]:
    """The sessions that the caller may be in. A subagent's counts only if the host named it."""
    sessions = (
        sources.archive.session(transcript.host, transcript.session) for transcript in live(access)
    )
    return list(
        dict.fromkeys(one for one in sessions if one and (access.caller.session or not one.parent))
    )


def archiver(access: Access) -> Archiver:
    days = access.policy.retention_history_days
    # Which transcripts are this project's, and how much of them, depends on these.
    scope = fingerprint(
        repr((sorted(access.project.folders), access.policy.exclude, READER_VERSION))
    )
    if access.archive.setting(settings.SCOPE) != scope:
        with access.archive.transaction():
            Intake(access.archive).look_again()
            access.archive.set(settings.SCOPE, scope)
    horizon = time.time() - days * DAY if days else 0
    return Archiver(access.archive, access.notes, access.gate.redact, access.binding.owns, horizon)


def apply_patterns(access: Access) -> None:
    if patterns.outdated(access.archive, access.gate.redact):
        from moorline.ingest import erasure

        erasure.clean_again(access.archive, access.cleaner)
        erasure.scrub(access.archive)
        access.drop_derived()
        access.archive.set(settings.PATTERNS, patterns.mark(access.gate.redact))


def sync(access: Access, deadline: float = NEVER, progress: Progress = unreported) -> SyncReport:
    """Archive what is new.

    Against a deadline, the caller's session goes first and then the newest.
    """
    if access.off:
        return SyncReport()
    return _sync(access, archiver(access), deadline, progress)[0]


def _sync(
    access: Access, reader: Archiver, deadline: float, progress: Progress = unreported
) -> tuple[SyncReport, list[Transcript]]:
    """The report, and the caller's transcripts: all of them, if its session is unknown."""
    transcripts, problems = (
        (live(access), []) if access.policy.history == "transient" else listed(access)
    )
    own = access.caller.session
    transcripts.sort(key=lambda t: (t.session == own, t.modified), reverse=deadline != NEVER)
    report = reader.sync(transcripts, deadline, progress)
    callers = [transcript for transcript in transcripts if transcript.session == own]
    return report._replace(problems=(*problems, *report.problems)), callers or transcripts


def sources(
    access: Access, *, only: Sequence[Transcript] | None = None, index_seconds: float = NEVER
) -> Sources:
    """Memory, as current as the deadline allows.

    A busy or damaged archive is no refusal: notes are still served.
    """
    archive, gap, at_end = _caught_up(access, only, index_seconds)
    return Sources(
        access.project.name,
        access.folder,
        ArchiveView(archive),
        NotesView(access.notes),
        NotesView(access.personal),
        tuple(map(NotesView, access.granted.values())),
        access.cleaner.text,
        access.watch.flagged,
        gap,
        at_end,
    )


class _History(NamedTuple):
    archive: Archive
    gap: str = ""
    at_end: bool = False


def _caught_up(access: Access, only: Sequence[Transcript] | None, index_seconds: float) -> _History:
    deadline = time.monotonic() + CATCH_UP_SECONDS
    try:
        archive = access.archive
        if patterns.outdated(archive, access.gate.redact) and archive.count() > _QUICK_TO_REDACT:
            gap = "it is withheld until `moorline sync` has applied the new secret patterns"
            return _History(no_history(access), gap)
        with archive.waiting(HOOK_LOCK_SECONDS):
            apply_patterns(access)
    except (Busy, Damaged) as error:
        return _History(no_history(access), str(error)[:-1])
    try:
        with archive.waiting(HOOK_LOCK_SECONDS):
            return _read_new(access, only, deadline, index_seconds)
    except Busy as error:
        return _History(archive, error.cause)
    except Damaged as error:
        return _History(no_history(access), str(error)[:-1])


def _read_new(
    access: Access, only: Sequence[Transcript] | None, deadline: float, index_seconds: float
) -> _History:
    archive = access.archive
    if access.off:
        return _History(archive, at_end=True)
    reader = archiver(access)
    if only is None:
        report, callers = _sync(access, reader, deadline)
    else:
        report, callers = reader.sync_alone(only, deadline), list(only)
    at_end = all(map(reader.reached_end, callers))
    complete = report.complete
    if complete and index_seconds == NEVER:
        complete = indexing.catch_up(archive, deadline)
    elif complete and index_seconds:  # the caller does not search, so a backlog is no gap
        with suppress(Busy):
            indexing.catch_up(archive, min(deadline, time.monotonic() + index_seconds))
    if report.problems:
        return _History(archive, report.problems[0], at_end)
    if complete:
        return _History(archive, "", at_end)
    if only and at_end:
        gap = "only the newest part of this session has been read; `moorline sync` reads the rest"
        return _History(archive, gap, at_end)
    return _History(archive, "some is still unread; `moorline sync` reads the rest", at_end)


def embed(
    access: Access, embedder: Embedder, deadline: float, progress: Progress = unreported
) -> None:
    try:
        from moorline.operations import embedding
    except ImportError as error:
        raise models.no_extra(error) from None
    with suppress(Damaged):  # the read that follows reports it
        embedding.embed_new(access.archive, embedder, deadline, progress)


def no_history(access: Access) -> Archive:
    return access.gate.opened.enter_context(Archive(None))


def reading(
    access: Access, read: Callable[[Sources], _Result], caught_up: Sources | None = None
) -> _Result:
    """Run a read. Damage that only shows midway costs the history, and not the notes."""
    caught_up = caught_up or sources(access)
    try:
        return read(caught_up)
    except Damaged as error:
        return read(
            caught_up._replace(archive=ArchiveView(no_history(access)), gap=str(error)[:-1])
        )
