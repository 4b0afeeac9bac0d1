"""This module defines `memory.history`, which lists, reads and counts what the archive holds."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from moorline.gateway import audit, pointers
from moorline.operations import catch_up, sessions
from moorline.operations.base import operation
from moorline.operations.hook import injection
from moorline.operations.results import Results
from moorline.operations.sessions import Blamed, Conversation, SessionSummary
from moorline.operations.sync import Sync
from moorline.recall import open_ends
from moorline.recall.injected import replay
from moorline.recall.injected.replay import Replayed as Replayed
from moorline.recall.open_ends import OpenEnd as OpenEnd
from moorline.recall.sessions import listing
from moorline.recall.sources import Sources
from moorline.records import Event

_Result = TypeVar("_Result")
_BATCH_EVENTS = 500  # read at a time, so that a long session is never in memory whole


def asks_for_open_ends(query: str) -> bool:
    """Tells whether a query, such as "what is left", is one for `History.open_ends`."""
    return open_ends.is_asked_for(query)


class Stats(NamedTuple):
    project: str
    folders: tuple[str, ...]
    store: str
    history: str
    notes: int
    personal_notes: int
    stale_notes: int
    sessions: int
    events: int
    bytes: int
    granted: tuple[str, ...]
    gap: str


class History(Sync):
    """These are `memory.history`. A result's `gap` says why history was incomplete, if it was."""

    def _sources(self) -> Sources:
        return catch_up.sources(self._access, index_seconds=0)

    @operation
    def sessions(
        self,
        *,
        limit: int = 20,
        subagents: bool = False,
        words: str = "",
        since: str = "",
        until: str = "",
        branch: str = "",
        path: str = "",
        pr: str | int = "",
        host: str = "",
    ) -> Results[SessionSummary]:
        """Lists sessions, newest first or by `words`. A day may be yesterday, tuesday or 3d."""
        asked = sessions.wanted(
            self._access,
            words,
            since=since,
            until=until,
            branch=branch,
            path=path,
            pr=pr,
            host=host,
            subagents=subagents,
        )
        needs_index = asked.words or asked.branch or asked.pull_request
        caught_up = catch_up.sources(self._access) if needs_index else self._sources()
        return self._listing(lambda sources: sessions.listed(sources, asked, limit), caught_up)

    @operation
    def open_ends(
        self,
        *,
        limit: int = 20,
        words: str = "",
        since: str = "",
        until: str = "",
        branch: str = "",
        path: str = "",
        pr: str | int = "",
        host: str = "",
    ) -> Results[OpenEnd]:
        """Lists what is still open from the first `limit` sessions that fit, newest first."""
        asked = sessions.wanted(
            self._access,
            words,
            since=since,
            until=until,
            branch=branch,
            path=path,
            pr=pr,
            host=host,
        )

        def read(sources: Sources) -> list[OpenEnd]:
            attended = set(sources.archive.activity.attended(-1))
            fitting = (one.session for one in listing.found(sources, asked))
            chosen = islice(filter(attended.__contains__, fitting), None if limit < 0 else limit)
            return open_ends.found(sources, list(chosen))

        return self._listing(read, catch_up.sources(self._access))

    @operation
    def blame(
        self,
        path: str | Path,
        *,
        limit: int = 20,
        since: str = "",
        until: str = "",
        branch: str = "",
    ) -> Results[Blamed]:
        """Lists the sessions that changed a path, newest first, with requests and commits."""
        asked = sessions.wanted(
            self._access, path=str(path), since=since, until=until, branch=branch
        )
        caught_up = catch_up.sources(self._access) if branch else self._sources()
        return self._listing(lambda sources: sessions.blamed(sources, asked, limit), caught_up)

    @operation
    def conversation(self, id: str) -> Conversation:
        """Returns a session, by the start of its id or by a pointer into it."""
        access = self._access
        found = catch_up.reading(
            access, lambda sources: sessions.read(access, sources, id), self._sources()
        )
        access.audit.log("read", what="conversation", pointer=found.session.short_id)
        return found

    def _listing(
        self, read: Callable[[Sources], list[_Result]], caught_up: Sources
    ) -> Results[_Result]:
        return catch_up.reading(
            self._access, lambda sources: Results(read(sources), sources.gap), caught_up
        )

    @operation
    def events(self, session: str = "") -> Iterator[Event]:
        """Yields every archived event, or the live events of one session in order."""
        archive = self._sources().archive
        self._access.audit.log("export", what="history")
        if not session:
            return iter(archive)
        ids = archive.outline(pointers.session(archive, session).id).ids()
        return (
            event
            for start in range(0, len(ids), _BATCH_EVENTS)
            for event in archive.events(ids[start : start + _BATCH_EVENTS])
        )

    @operation
    def stats(self) -> Stats:
        access = self._access

        def read(sources: Sources) -> Stats:
            return Stats(
                access.project.name,
                access.project.folders,
                str(access.store),
                access.policy.history,
                notes=access.notes.count(),
                personal_notes=access.personal.count(),
                stale_notes=sum(bool(sources.flagged(note).stale) for note in access.notes.all()),
                sessions=len(sources.archive.sessions()),
                events=sources.archive.count(),
                bytes=sum(path.stat().st_size for path in access.store.glob("*.db")),
                granted=tuple(access.granted),
                gap=sources.gap,
            )

        return catch_up.reading(access, read, self._sources())

    @operation
    def replay(self, *, limit: int = 50) -> list[Replayed]:
        """Measures what the newest summaries kept, and what the card would have added."""
        return replay.replay(
            catch_up.sources(self._access), injection.wording_of(self._access), limit
        )

    @operation
    def audit(self, *, limit: int = 50) -> list[dict[str, Any]]:
        """This project's log, oldest first.

        The user also gets the refusals that came before any project was bound.
        """
        gate, folders = self._access.gate, [self._access.store]
        if gate.is_the_users:  # they name other projects' folders
            folders.append(gate.home.data)
        return audit.entries(folders, limit, gate.redact)
