"""This module archives and indexes everything that is new in the hosts' history."""

import os
from collections.abc import Sequence
from pathlib import Path

from moorline.errors import Invalid, ModelError, Refused
from moorline.gateway import models, secret_patterns
from moorline.gateway.door import Access
from moorline.hosts import HISTORIES, jsonl
from moorline.ingest import indexes
from moorline.ingest.progress import Progress, unreported
from moorline.limits import NEVER
from moorline.operations import brief_cache, catch_up
from moorline.operations.base import Operations, operation
from moorline.operations.erasing import retention
from moorline.operations.index_process import indexing_alongside
from moorline.records import SyncReport, Transcript
from moorline.text.secrets import Redactor


class Sync(Operations):
    """This is the part of `memory.history` that archives."""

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
        with indexing_alongside(access, progress) as watched:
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
                    if origin := HISTORIES[transcript.host].origin(transcript):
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


def _apply_built_in_patterns(access: Access) -> None:
    """Redacts history alone. Notes, and the policy's patterns, wait for `moorline redact`."""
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
    for host in HISTORIES.values():
        if found := host.identify(path):
            return found
    raise Invalid(
        f"{path} is not a transcript of any host that moorline reads",
        "Name a file as the host wrote it, in UTF-8",
    )
