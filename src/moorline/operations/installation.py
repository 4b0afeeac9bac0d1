"""This module holds what the user does to the whole installation, and not to one project."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from moorline.errors import Invalid, MoorlineError
from moorline.gateway import consent, models, trust
from moorline.gateway.door import Gate
from moorline.gateway.entry import enter
from moorline.ingest.progress import Progress as Progress
from moorline.operations import projects, session_folders
from moorline.operations.memory import Memory
from moorline.operations.projects import ProjectInfo
from moorline.records import Caller, SyncReport

if TYPE_CHECKING:
    from moorline.operations.erasing.redact import Redaction
    from moorline.operations.install import Installer
    from moorline.operations.merge import Merged


class Installation:
    """This is the command line's way through the gateway.

    Close it, and any memory opened from it closes.
    """

    def __init__(self) -> None:
        self._gate = Gate("cli")
        self.notice = ""  # what the user has yet to be told of the project that was opened

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._gate.opened.close()

    @property
    def data_folder(self) -> Path:
        return self._gate.home.data

    @property
    def warning(self) -> str:
        """Returns a warning once a request has found the installation not as it was trusted."""
        return self._gate.warning

    def ask(self, question: str) -> bool | None:
        """Returns the user's answer, or None if the user is not at a terminal to give one."""
        return consent.ask(question) if self._gate.is_the_users else None

    def open(self, folder: str, *, even_if_off: bool = False) -> Memory:
        access = enter(self._gate, Caller(folder), even_if_off=even_if_off)
        if self._gate.is_the_users:
            self.notice = self._gate.registry.take_notice(access.project.id)
        return Memory(access)

    def projects(self) -> list[ProjectInfo]:
        with self._gate.audited("projects"):
            self._gate.keep_from_agents("Listing projects")
        return [projects.info(self._gate, one) for one in self._gate.registry.projects()]

    def link(self, folder: str, name: str) -> ProjectInfo:
        with self._gate.audited("link"):
            return projects.link(self._gate, folder, name)

    def separate(self, folder: str, notes: Sequence[str] = ()) -> ProjectInfo:
        with self._gate.audited("new"):
            return projects.separate(self._gate, folder, notes)

    def with_history(self) -> tuple[dict[str, int], list[str]]:
        """Counts the hosts' sessions for each project's folder, and lists any problems."""
        return session_folders.with_history(self._gate)

    def sync(self, folder: str, progress: Progress) -> SyncReport:
        """Archives a project. It gives no stored text, so an agent may ask for it anywhere."""
        access = enter(self._gate, Caller(folder), shows_nothing=True)
        return Memory(access).history.sync(progress=progress)

    def installer(self) -> "Installer":
        from moorline.operations.install import Installer

        return Installer(self._gate)

    def trust_itself(self) -> str:
        """Trust this installation as it is now, and return its executable."""
        gate = self._gate
        with gate.audited("trust"):
            subject = str(trust.executable())
            gate.confirm("Trusting", trust.question(gate.home, trust.drift(gate.home)))
            trust.trust_installation(gate.home)
            gate.audit.log("trust", subject=subject)
        return subject

    def trust_model(self) -> str:
        """Trust the policy's model command as it is now, and return that command."""
        gate = self._gate
        with gate.audited("trust"):
            command = models.command(gate.policy)
            if not command:
                remedy = f"Set `command` under [model] in {gate.home.policy}"
                raise Invalid("The policy has no model command", remedy)
            subject = " ".join(command)
            gate.confirm("Trusting", f"Trust {subject}?")
            trust.trust_program(gate.home, command)
            gate.audit.log("trust", subject=subject)
        return subject

    def choose_model(self, host: str) -> None:
        """Have `dream` and `ask` use one of the user's agents as their model, or "none"."""
        from moorline.gateway import host_models

        gate = self._gate
        with gate.audited("trust"):
            if host != host_models.NONE and (gate.policy.model_url or gate.policy.model_command):
                remedy = f"Take `url` and `command` out of [model] in {gate.home.policy}"
                raise Invalid("The policy names a model already", remedy)
            host_models.choose(gate, host)

    def redact(self, show: Callable[["Redaction"], None], *, dry_run: bool) -> "Redaction":
        """Rewrite every store by the secret patterns, after `show` has had their effect."""
        from moorline.operations.erasing import redact

        with self._gate.audited("redact"):
            self._gate.keep_from_agents("Redacting")
            return redact.redact(self._gate, show, dry_run=dry_run)

    def back_up(self, file: Path) -> list[str]:
        """Return the reason for each store that was left out."""
        from moorline.operations import backups

        with self._gate.audited("backup"):
            self._gate.keep_from_agents("A backup")
            return backups.back_up(self._gate, file)

    def merge(self, file: Path, show: Callable[["Merged"], None], *, dry_run: bool) -> "Merged":
        """Add another machine's backup to the memory here, after `show` has had the effect."""
        from moorline.operations import merge

        with self._gate.audited("merge"):
            self._gate.keep_from_agents("Merging")
            return merge.merge(self._gate, file, show, dry_run=dry_run)

    def restore(self, file: Path, bring_back: Sequence[str] = ()) -> Path:
        """Return the backup of what was replaced."""
        from moorline.operations import backups

        with self._gate.audited("restore"):
            return backups.restore(self._gate, file, bring_back)


ProgressDisplay = Callable[[], AbstractContextManager[Progress]]


def sync_all(display: ProgressDisplay) -> SyncReport:
    """Archive every project that a host has history for."""
    with Installation() as installation:
        session_counts, problems = installation.with_history()
    return sync_each(list(session_counts), problems, display)


def sync_each(
    folders: Sequence[str], earlier_problems: Sequence[str], display: ProgressDisplay
) -> SyncReport:
    """Archive the project in each folder. One that fails is reported, and the rest go on."""
    problems = list(earlier_problems)
    reports = []
    for folder in folders:
        try:
            with Installation() as installation, display() as progress:
                reports.append(installation.sync(folder, progress))
        except MoorlineError as error:
            problems.append(f"{folder}: {str(error).removesuffix('.')}")
    for report in reports:
        problems += report.problems
    return SyncReport(
        transcripts=sum(report.transcripts for report in reports),
        events=sum(report.events for report in reports),
        complete=all(report.complete for report in reports),
        problems=tuple(dict.fromkeys(problems)),
        skipped=sum(report.skipped for report in reports),
    )
