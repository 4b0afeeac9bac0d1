"""The archive as a whole: syncing it, and what it holds."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from moorline.errors import Invalid, ModelError, Refused
from moorline.gateway import audit, models, pointers, secret_patterns
from moorline.gateway.door import Access
from moorline.hosts import HOSTS, jsonl
from moorline.ingest import indexes
from moorline.ingest.index_process import indexing_alongside
from moorline.ingest.progress import Progress, unreported
from moorline.limits import NEVER
from moorline.operations import brief_cache, catch_up, sessions
from moorline.operations.base import Operations, operation
from moorline.operations.erasing import retention
from moorline.operations.hook import injection
from moorline.operations.results import Results
from moorline.operations.sessions import Blamed, Conversation, SessionSummary
from moorline.recall.injected import replay
from moorline.recall.injected.replay import Replayed as Replayed
from moorline.recall.sources import Sources
from moorline.records import Event, SyncReport, Transcript
from moorline.text.secrets import Redactor

_Result = TypeVar("_Result")
_BATCH_EVENTS = 500  # read at a time, so that a long session is never in memory whole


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


class History(Operations):
    """`memory.history`. A result's `gap` says why history was incomplete for it, if it was."""

    @operation
    def sync(
        self, files: Sequence[str | Path] = (), *, progress: Progress = unreported
    ) -> SyncReport:
        """Archive and index everything new from every host, or only `files`. It has no deadline."""
        access = self._access
        if access.policy.history == "transient":
            raise Refused(
                "policy",
                "History is transient, so none is stored",
                'To keep it, set history = "archive"',
            )
        _apply_built_in_patterns(access)
        jsonl.prepare_for_bulk()
        with indexing_alongside(access.archive, progress) as watched:
            if files:
                transcripts, problems = self._named(files)
                report = catch_up.archiver(access).sync(transcripts, NEVER, watched)
            else:
                report, problems = catch_up.sync(access, NEVER, watched), []
            if access.policy.brief:  # here, while the helper is still indexing
                brief_cache.study(access, access.history_view(), NEVER)
        retention.apply(access)
        if clock_problem := retention.clock_problem(access):
            problems.append(clock_problem)
        indexes.catch_up(access.archive, NEVER, progress)
        try:
            self._with_models(progress)
        except ModelError as error:
            problems.append(str(error).removesuffix("."))
        if report.events:
            access.audit.log("sync", events=report.events, transcripts=report.transcripts)
        return report._replace(problems=(*report.problems, *problems))

    def _named(self, files: Sequence[str | Path]) -> tuple[list[Transcript], list[str]]:
        transcripts, problems = [], []
        for path in map(os.path.abspath, files):
            try:
                found = _identified(path)
                for transcript in found:
                    if origin := HOSTS[transcript.host].origin(transcript):
                        if len(found) == 1:  # a database holds many projects' sessions
                            self._access.binding.adopt(transcript, origin)
                        # Not the stamp of an earlier sync, which may have passed it over as another
                        # project's.
                        transcripts.append(transcript._replace(stamp=f"named {transcript.stamp}"))
            except OSError as error:
                problems.append(f"{path} was not read: {error.strerror or error}")
            except (Invalid, Refused) as error:
                if len(files) == 1:
                    raise
                problems.append(str(error).removesuffix("."))
        return transcripts, problems

    def _with_models(self, progress: Progress) -> None:
        access = self._access
        if embedder := models.embedder(access):
            catch_up.embed(access, embedder, NEVER, progress)
        if access.policy.model_index_questions:
            from moorline.curate.dream.questions import questions_for

            if not (model := models.chat(access, light=True)):
                raise models.missing(access)
            notes = access.notes.without_questions()
            for done, note in enumerate(notes):
                progress("Writing questions", done, len(notes))
                access.notes.set_questions(note, access.cleaner.text(questions_for(note, model)))
            progress("Writing questions", len(notes), len(notes))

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
        """Newest first, or by `words`. A day may be given as yesterday, tuesday or 3d."""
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
    def blame(
        self,
        path: str | Path,
        *,
        limit: int = 20,
        since: str = "",
        until: str = "",
        branch: str = "",
    ) -> Results[Blamed]:
        """Each session that changed a file or a folder, newest first, with requests and commits."""
        asked = sessions.wanted(
            self._access, path=str(path), since=since, until=until, branch=branch
        )
        caught_up = catch_up.sources(self._access) if branch else self._sources()
        return self._listing(lambda sources: sessions.blamed(sources, asked, limit), caught_up)

    @operation
    def conversation(self, id: str) -> Conversation:
        """A session, by the start of its id or by a pointer into it."""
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
        """Every archived event, or the live events of one session in order."""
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
        """The newest past compactions, each with what its summary kept and what the card would have
        added.
        """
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


def _apply_built_in_patterns(access: Access) -> None:
    """To history alone. Notes, and the policy's own patterns, wait for `moorline redact`."""
    if secret_patterns.lacks_built_in(access.archive):
        from moorline.gateway.erasing import eraser
        from moorline.gateway.erasing.reach import Place, Reach

        within = Reach([Place(archive=access.archive, folder=access.store)], audit=access.audit)
        eraser.erase(within, eraser.Erasure("redact", "built-in patterns", patterns=Redactor()))


def _identified(path: str) -> list[Transcript]:
    if not os.path.isfile(path):
        raise Invalid(
            f"{path} is not a file", "Name a transcript, or name nothing to sync the whole project"
        )
    for host in HOSTS.values():
        if found := host.identify(path):
            return found
    raise Invalid(
        f"{path} is not a transcript of any host that moorline reads",
        "Name a file as the host wrote it, in UTF-8",
    )
