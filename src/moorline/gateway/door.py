"""A `Gate` holds the policy and the registry, and an `Access` is a handle on one project.

Only `entry.py` makes an `Access`.
"""

import json
import os
from _thread import RLock
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from moorline import files, home
from moorline.errors import MoorlineError, Off, Refused
from moorline.gateway import consent, policy, secret_patterns, trust
from moorline.gateway.audit import Audit
from moorline.gateway.projects import agents, binding
from moorline.gateway.projects.off import is_off, off_around, switched_off
from moorline.gateway.projects.probe import Tree
from moorline.hosts import HOSTS
from moorline.ingest.redaction import Cleaner
from moorline.limits import HOOK_LOCK_SECONDS, LOCK_SECONDS
from moorline.pointer import Pointer
from moorline.recall.staleness import StalenessCheck
from moorline.records import Actor, Caller, Transcript
from moorline.store.archive import Archive
from moorline.store.database import unwritable
from moorline.store.notes import NoteStore
from moorline.store.registry import Project, Registry
from moorline.store.views import ArchiveView
from moorline.text.secrets import Redactor

if TYPE_CHECKING:
    from moorline.store.screen import ScreenedArchive

SPLITS = "splitting"  # in moorline's folder; it holds a folder for each project being split


class Gate:
    """A gate checks what comes before any project: the home folder, the policy and trust."""

    def __init__(self, port: str) -> None:
        self.port = port  # hook, mcp, cli or api
        self.home = home.locate()
        self.warning = ""
        self.redact = Redactor()
        self.wait = HOOK_LOCK_SECONDS if port == "hook" else LOCK_SECONDS
        self.opened = ExitStack()
        if port != "hook":  # which has no time for it
            from moorline.store import scratch

            scratch.remove_strays(self.home.data)
        is_a_program = port in ("cli", "api")
        self.agent = agents.running_this(self.home) if is_a_program else None
        self.is_the_users = is_a_program and not self.agent
        with self.audited("enter"):
            self.load_policy()

    def load_policy(self) -> policy.Policy:
        self.policy = policy.load(self.home.policy)
        if self.redact.patterns != self.policy.secret_patterns:
            self.redact = Redactor(self.policy.secret_patterns)
        return self.policy

    def may_read(self, project: Project) -> bool:
        """Returns whether another project is on, and allowed, in all of its folders."""
        if is_off(project, self.policy, self.registry):
            return False
        return all(map(self.policy.admits, project.folders))

    def check_trust(self) -> None:
        """The CLI, which a person runs on purpose, only warns."""
        if changed := trust.drift(self.home):
            if self.port != "cli":
                raise trust.refusal(self.home, changed)
            self.warning = (
                f"{trust.refusal(self.home, changed).cause}. Agents get no "
                "memory until you run `moorline trust`."
            )
        elif self.port in ("hook", "mcp"):
            trust.point_launcher(self.home, again=False)

    @cached_property
    def registry(self) -> Registry:
        return self.opened.enter_context(Registry(self.home.registry, self.wait))

    def registry_if_any(self) -> Registry | None:
        """A request that is refused in silence must leave no file behind."""
        return self.registry if self.home.registry.exists() else None

    def keep_from_agents(self, action: str) -> None:
        """Refuses an agent an action that reaches into every project."""
        if not self.is_the_users:
            cause = f"{action} reaches other projects, and so is not for an agent"
            raise Refused("binding", cause, "Ask the user to run it in a terminal")

    @cached_property
    def audit(self) -> Audit:
        """Returns the log of what belongs to no project."""
        return Audit(self.home.data, Cleaner(self.redact).field, port=self.port)

    @contextmanager
    def audited(self, request: str, audit: Audit | None = None) -> Iterator[None]:
        try:
            yield
        except MoorlineError as error:
            if isinstance(error, Refused) and not isinstance(error, Off) and not error.logged:
                error.logged = True
                with suppress(MoorlineError):  # the refusal matters more than the failure to log it
                    (audit or self.audit).log(
                        "refused", request=request, rule=error.rule, cause=error.cause
                    )
            raise

    def describe(self, project: Project) -> None:
        """Say in a project's own folder whose it is, so that a lost registry can be rebuilt."""
        path = self.home.project(project.id) / "project.json"
        places = self.registry.folders_of(project.id)
        try:
            files.replace(path, json.dumps({**project._asdict(), "places": places}).encode())
        except OSError as error:
            raise unwritable(path, error.strerror) from None

    def confirm(self, action: str, question: str) -> None:
        consent.confirm(self.policy, action, question, by_an_agent=not self.is_the_users)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.opened.close()


class Access:
    """An access is one request's handle on one project's memory."""

    def __init__(
        self, gate: Gate, project: Project, tree: Tree, caller: Caller, *, off: bool
    ) -> None:
        self.gate = gate
        self.project = project
        self.tree = tree
        self.folder = Path(tree.top)
        self.caller = caller
        self.off = off
        self.closed = False
        self.is_caught_up = False  # all of history was archived and indexed at the last read
        self.lock = RLock()  # its connections serve one thread at a time
        self.policy = gate.policy
        self.actor: Actor = "user" if gate.is_the_users else "agent"
        self.store = gate.home.project(project.id)
        self.binding = binding.Binding(project, gate.registry, gate.policy, gate.home)
        self._note_stores: dict[tuple[Path, str], NoteStore] = {}
        self.staleness = StalenessCheck(
            self.folder, lambda pointer: self.notes.get(Pointer.parse(pointer).number)
        )

    @cached_property
    def audit(self) -> Audit:
        context = {
            "port": self.gate.port,
            "actor": self.actor,
            "host": self.caller.host,
            "session": self.caller.session,
        }
        return Audit(self.store, Cleaner(self.gate.redact).field, **context)

    def _notes(self, path: Path, prefix: str) -> NoteStore:
        if (path, prefix) not in self._note_stores:
            opened = self.gate.opened.enter_context(NoteStore(path, prefix, self.gate.wait))
            self._note_stores[path, prefix] = opened
        store = self._note_stores[path, prefix]
        store.hide = secret_patterns.hider(store, self.gate.redact)
        return store

    @cached_property
    def notes(self) -> NoteStore:
        return self._notes(self.store / "notes.db", "n")

    @cached_property
    def personal(self) -> NoteStore:
        return self._notes(self.gate.home.personal, "p")

    @cached_property
    def granted(self) -> dict[str, NoteStore]:
        """Returns other projects' notes that the user lets this one read, by project name."""
        return {
            other.name: self._notes(
                self.gate.home.project(other.id) / "notes.db", f"{other.name}:n"
            )
            for other in self.gate.registry.granted(self.project.id)
            if self.gate.may_read(other)
        }

    @cached_property
    def archive(self) -> Archive:
        path = self.store / "history.db" if self.policy.history == "archive" else None
        return self.gate.opened.enter_context(Archive(path, self.gate.wait))

    @property
    def cleaner(self) -> Cleaner:
        return Cleaner(self.gate.redact, self.notes.traces())

    def history_view(self) -> ArchiveView:
        """Returns the archive as it may be shown. Every read of history goes through this."""
        if not (screened := self._screened):
            return ArchiveView(self.archive)
        screened.find_excluded()
        return ArchiveView(screened)

    def no_history(self) -> ArchiveView:
        """Returns an empty archive, for when the real one is busy or damaged."""
        return ArchiveView(self.gate.opened.enter_context(Archive(None)), is_stand_in=True)

    @cached_property
    def _screened(self) -> "ScreenedArchive | None":
        hide = secret_patterns.hider(self.archive, self.gate.redact)
        # What is off can only be forgotten, and for that the user must be able to name it.
        excludes = self.excludes if self.policy.exclude and not self.off else None
        if not self.archive.path or not (hide or excludes):  # a transient one was screened as read
            return None
        from moorline.store.screen import Screen, ScreenedArchive

        screen = Screen(excludes, hide, hides_words=bool(self.policy.secret_patterns))
        screened = ScreenedArchive(self.archive.path, self.gate.wait, screen)
        return self.gate.opened.enter_context(screened)

    def excludes(self, folder: str) -> bool:
        return self.policy.excludes(os.path.realpath(folder))

    def follow_policy(self) -> None:
        """A program may keep its handle while the user turns memory off, or hides more of it."""
        gate = self.gate
        if gate.load_policy() != self.policy:
            self.policy = gate.policy
            self.binding = binding.Binding(self.project, gate.registry, gate.policy, gate.home)
            for name in ("audit", "notes", "personal", "archive", "_screened"):
                self.__dict__.pop(name, None)
        self.__dict__.pop("granted", None)
        project = gate.registry.named(self.project.id)
        off = switched_off(self.policy, self.caller.folder, str(self.folder), project)
        if off := off or off_around(self.tree, project, gate.registry):
            raise off
        binding.check_admitted(self.tree, self.policy)

    def transcript(self, hint: str = "") -> Transcript | None:
        """Returns the caller's own transcript, if the caller's session is known."""
        if not self.caller.session:
            return None
        try:
            return HOSTS[self.caller.host].find(self.caller.session, hint)
        except OSError:
            return None  # catching up meets the same failure, and reports it
