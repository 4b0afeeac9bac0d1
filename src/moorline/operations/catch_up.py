"""This module brings the archive up to date before a read.

There is no daemon to do it in between.
"""

import time
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from moorline.errors import Busy, Damaged
from moorline.gateway.door import Access
from moorline.gateway.projects import fingerprints
from moorline.hosts import HISTORIES, READER_VERSION
from moorline.hosts.base import History, MixedHistory
from moorline.ingest import indexes
from moorline.ingest.progress import Progress, unreported
from moorline.ingest.sync import Archiver
from moorline.limits import CATCH_UP_SECONDS, HOOK_LOCK_SECONDS, NEVER
from moorline.recall.sources import Embedder, Sources
from moorline.records import Session, SyncReport, Transcript
from moorline.store import settings
from moorline.store.archive_writer import Intake
from moorline.store.views import ArchiveView, NotesView
from moorline.text.budget import fingerprint
from moorline.text.dates import DAY

_Result = TypeVar("_Result")
LIVE_SECONDS = 600
# How many of the newest sessions are looked for in other folders, if they are not in this one.
_SOUGHT_IN_PASSING = 3
_SOUGHT_BY_SYNC = 500
# A startup looks only at new transcripts, at so many of the newest sessions, and at as many that
# the hook served last. To look at thousands would take a sixth of its time.
_AWAKE_SESSIONS = 50
# An older one may still go on, in a window that was left open, and so this often it looks at all.
_FULL_LOOK_SECONDS = DAY / 4


def listed(
    access: Access, sought: int = _SOUGHT_IN_PASSING, dormant: Container[str] = ()
) -> tuple[list[Transcript], list[str]]:
    """Returns every transcript that may be this project's, and why any could not be listed."""
    folders, transcripts, problems = access.binding.folders(), [], []
    for host in HISTORIES.values():
        try:
            transcripts += _of_host(access, host, folders, dormant)
        except OSError as error:
            problems.append(f"{host.title}'s history was not read: {error}")
    transcripts += _moved_here(access, transcripts)
    if access.gate.port != "mcp":
        transcripts += _moved_away(access, transcripts, sought)
    return transcripts, problems


def _of_host(
    access: Access, host: History, folders: list[str], dormant: Container[str]
) -> list[Transcript]:
    if not isinstance(host, MixedHistory) or not (stamps := host.mixed_folders()):
        return host.transcripts_but(folders, dormant)
    from moorline.ingest import discovery

    path, remotes = access.gate.home.catalog, access.binding.remotes()
    paths = discovery.paths(
        path, host, stamps, discovery.Sought(folders, remotes, fingerprints.of_remote)
    )
    return host.transcripts_at(paths, folders)


def _moved_here(access: Access, known: list[Transcript]) -> list[Transcript]:
    """Returns the sessions that the user brought here, but that the catalog has elsewhere."""
    sought = {(access.caller.host, access.caller.session)}
    sought.update(access.gate.registry.arrivals(access.project.id))
    sought -= {(transcript.host, transcript.session) for transcript in known}
    found = []
    for name, session in sorted(sought):
        host = HISTORIES.get(name)
        if isinstance(host, MixedHistory) and host.sessions_move:
            with suppress(OSError):
                found.append(host.find(session))
    return list(filter(None, found))


def _moved_away(access: Access, known: list[Transcript], sought: int) -> list[Transcript]:
    """Returns the transcripts of sessions that the user took from here to another folder."""
    still_here = {(transcript.host, transcript.session) for transcript in known}
    found = []
    for host, session in access.gate.registry.newest_starts(access.project.id, sought):
        if HISTORIES[host].sessions_move and (host, session) not in still_here:
            with suppress(OSError):
                found.append(HISTORIES[host].find(session))
    return list(filter(None, found))


def live(access: Access) -> list[Transcript]:
    """Returns the caller's transcript, or else its host's that were lately written here."""
    if access.caller.session:
        return list(filter(None, [access.transcript()]))
    recent = [t for t in listed(access)[0] if t.modified > time.time() - LIVE_SECONDS]
    return [transcript for transcript in recent if access.caller.host in ("", transcript.host)]


def live_sessions(access: Access, sources: Sources) -> list[Session]:
    """Returns the sessions that the caller may be in.

    A subagent's counts only if the host named it.
    """
    sessions = (
        sources.archive.session(transcript.host, transcript.session) for transcript in live(access)
    )
    return list(
        dict.fromkeys(one for one in sessions if one and (access.caller.session or not one.parent))
    )


def archiver(access: Access) -> Archiver:
    # Which transcripts are this project's, and how much of them, depends on these.
    places = sorted([*access.binding.folders(), *access.binding.remotes()])
    scope = fingerprint(repr((places, access.policy.exclude, READER_VERSION)))
    if access.archive.setting(settings.SCOPE) != scope:
        with access.archive.transaction():
            Intake(access.archive).look_again()
            access.archive.set(settings.SCOPE, scope)
    _correct_forgotten_until(access)
    horizon = 0.0
    if access.policy.retention_history_days:
        from moorline.operations.erasing import retention  # few users set a period

        horizon = retention.horizon(access)
    return Archiver(access.archive, access.notes, access.gate.redact, access.binding.claim, horizon)


def _correct_forgotten_until(access: Access) -> None:
    """A project that was forgotten under a clock that was ahead is remembered again from now."""
    now = time.time()
    if access.notes.setting(settings.FORGOTTEN_UNTIL) > now + DAY:
        access.notes.set(settings.FORGOTTEN_UNTIL, now)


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
    """Returns the report, and the caller's transcripts: all of them, if its session is unknown."""
    dormant, now = _dormant(access), time.time()
    looks_at_all = not 0 <= now - access.archive.setting(settings.FULL_LOOK) < _FULL_LOOK_SECONDS
    if access.policy.history == "transient":
        transcripts, problems = live(access), list[str]()
    else:
        sought = _SOUGHT_BY_SYNC if deadline == NEVER else _SOUGHT_IN_PASSING
        transcripts, problems = listed(access, sought, () if looks_at_all else dormant)
    own = access.caller.session
    transcripts.sort(key=lambda t: (t.session == own, t.modified), reverse=deadline != NEVER)
    report = reader.sync(transcripts, deadline, progress)
    if report.complete and dormant and looks_at_all:
        with access.archive.if_free():
            access.archive.set(settings.FULL_LOOK, now)
    if report.complete and not (problems or report.problems) and access.gate.port != "hook":
        _retire_guessable(access)
    callers = [transcript for transcript in transcripts if transcript.session == own]
    return report._replace(problems=(*problems, *report.problems)), callers or transcripts


def _dormant(access: Access) -> set[str]:
    """Returns the keys of the transcripts that a hook does not expect to have changed."""
    if access.gate.port != "hook":
        return set()
    served = access.gate.registry.last_served(access.project.id, _AWAKE_SESSIONS)
    return Intake(access.archive).dormant(_AWAKE_SESSIONS) - {access.caller.session, *served}


def _retire_guessable(access: Access) -> None:
    """An earlier format's hash of a guessable string can go once all that it erases is archived."""
    if any(trace.guessable for trace in [*access.notes.traces(), *access.personal.traces()]):
        from moorline.operations.erasing import guessable

        with suppress(Busy):  # the next request tries again
            guessable.retire(access, listed(access)[0])


def sources(
    access: Access, *, only: Sequence[Transcript] | None = None, index_seconds: float = NEVER
) -> Sources:
    """Returns memory, as current as the deadline allows.

    A busy or damaged archive is no refusal: notes are still served.
    """
    archive, gap, at_end = _caught_up(access, only, index_seconds)
    access.is_caught_up = only is None and index_seconds == NEVER and not gap
    return _with_notes(access, archive, gap, at_end)


def after_request(access: Access) -> Sources:
    """Returns memory with the caller's session in it, catching up only if the request did not."""
    if access.is_caught_up:
        return _with_notes(access, access.history_view(), "", at_end=True)
    return sources(access, only=live(access))


def _with_notes(access: Access, archive: ArchiveView, gap: str, at_end: bool) -> Sources:
    return Sources(
        access.project.name,
        access.folder,
        Path(access.tree.root),
        archive,
        NotesView(access.notes),
        NotesView(access.personal),
        tuple(map(NotesView, access.granted.values())),
        access.cleaner.text,
        access.staleness.flagged,
        access.excludes,
        gap,
        at_end,
    )


class _History(NamedTuple):
    archive: ArchiveView
    gap: str = ""
    at_end: bool = False


def _caught_up(access: Access, only: Sequence[Transcript] | None, index_seconds: float) -> _History:
    deadline = time.monotonic() + CATCH_UP_SECONDS
    try:
        view = access.history_view()
    except (Busy, Damaged) as error:
        return _History(access.no_history(), str(error)[:-1])
    try:
        with access.archive.waiting(HOOK_LOCK_SECONDS):
            _apply_retention(access)
            return _read_new(access, only, deadline, index_seconds)
    except Busy as error:
        return _History(view, error.cause)
    except Damaged as error:
        return _History(access.no_history(), str(error)[:-1])


def _apply_retention(access: Access) -> None:
    if access.policy.retention_history_days:
        from moorline.operations.erasing import retention  # few users set a period

        with suppress(Busy):  # it stays due, so the next request tries again
            retention.apply_if_due(access)


def _read_new(
    access: Access, only: Sequence[Transcript] | None, deadline: float, index_seconds: float
) -> _History:
    archive, view = access.archive, access.history_view()
    if access.off:
        return _History(view, at_end=True)
    reader = archiver(access)
    if only is None:
        report, callers = _sync(access, reader, deadline)
    else:
        report, callers = reader.sync_alone(only, deadline), list(only)
    all_is_read = report.complete and not report.problems
    at_end = all_is_read or all(map(reader.reached_end, callers))
    complete = report.complete
    if complete and index_seconds == NEVER:
        complete = indexes.catch_up(archive, deadline)
    elif complete and index_seconds:  # the caller does not search, so a backlog is no gap
        with suppress(Busy):
            indexes.catch_up(archive, min(deadline, time.monotonic() + index_seconds))
    if report.problems:
        return _History(view, report.problems[0], at_end)
    if complete:
        return _History(view, "", at_end)
    if only and at_end:
        gap = "only the newest part of this session has been read; `moorline sync` reads the rest"
        return _History(view, gap, at_end)
    return _History(view, "some is still unread; `moorline sync` reads the rest", at_end)


def embed(
    access: Access, embedder: Embedder, deadline: float, progress: Progress = unreported
) -> None:
    from moorline.gateway import models  # a hook uses none

    try:
        from moorline.operations import embeddings
    except ImportError as error:
        raise models.no_extra(error) from None
    with suppress(Damaged):  # the read that follows reports it
        embeddings.embed_new(access.archive, embedder, deadline, progress)


def reading(
    access: Access, read: Callable[[Sources], _Result], caught_up: Sources | None = None
) -> _Result:
    """Run a read. Damage that only shows midway costs the history, and not the notes."""
    caught_up = caught_up or sources(access)
    try:
        return read(caught_up)
    except Damaged as error:
        return read(caught_up._replace(archive=access.no_history(), gap=str(error)[:-1]))
