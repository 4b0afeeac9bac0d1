"""This is Codex, with the quirks of 0.177.3 unless a comment names another version."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moorline.errors import Refused
from moorline.hosts import jsonl
from moorline.hosts.base import (
    Host,
    MixedHistory,
    ModelCommand,
    ModelHost,
    Steps,
    field,
    folder_from,
    in_files,
    inside,
    stamped,
    working_directory,
)
from moorline.hosts.codex import cards, daemon, header, projection, rollouts
from moorline.hosts.codex.projection import Thread
from moorline.records import Caller, Cursor, HookRequest, Item, Origin, Transcript
from moorline.text.paths import from_host

if TYPE_CHECKING:
    from moorline.hosts.memory_files import HostMemory

# A server that declares this capability is told the session's folder.
SANDBOX_META = "codex/sandbox-state-meta"


class Codex(MixedHistory, ModelHost, Host):
    name = "codex"
    title = "Codex"
    program = "codex"
    resumes_with = "resume"
    client = "codex"
    capabilities = (SANDBOX_META,)
    shell_variables = ("CODEX_THREAD_ID", "CODEX_SANDBOX")
    has_hook = True
    shuns_discovery = True
    project_rules = ("AGENTS.override.md",)
    home_rules = ("AGENTS.md", "AGENTS.override.md", "memories/memory_summary.md")

    def home(self) -> Path:
        return folder_from("CODEX_HOME", ".codex")

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        threads = projection.threads(self.home()).values()
        return self._of(rollouts.listed(self.home()), threads)

    def mixed_folders(self) -> dict[str, int]:
        return stamped(rollouts.folders(self.home()))

    def names_in(self, folder: str) -> list[str]:
        return rollouts.names_in(folder)

    def origin_at(self, path: str) -> Origin | None:
        meta = header.session_meta(path)
        if not field(meta, "cwd"):
            return None
        git = meta.get("git")
        remote = field(git, "repository_url") if isinstance(git, dict) else ""
        return Origin(from_host(meta["cwd"]), header.parent_of(meta), remote=remote)

    def transcripts_at(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        return self._of(rollouts.in_order(paths), projection.threads_under(self.home(), folders))

    def _of(self, files: list[rollouts.Rollout], threads: Iterable[Thread]) -> list[Transcript]:
        latest = {file.thread: file.path for file in files}  # a revert starts a newer file
        gone = [thread for thread in threads if thread.id not in latest]
        found = in_files(self.name, [(id, id, path) for id, path in latest.items()])
        return found + projection.transcripts(self.home(), gone)

    def find(self, session: str, hint: str = "") -> Transcript | None:
        paths = [file.path for file in rollouts.of_thread(self.home(), session)]
        if not paths and self._is_history(hint):
            paths = [hint]
        files = [(session, session, path) for path in paths[-1:]]
        return next(iter(in_files(self.name, files)), None)

    def _is_history(self, path: str) -> bool:
        return os.path.isfile(path) and inside(path, [os.path.realpath(self.home() / "sessions")])

    def identify(self, path: str) -> list[Transcript]:
        thread = field(header.session_meta(path), "id")
        return in_files(self.name, [(thread, thread, path)]) if thread else []

    def origin(self, transcript: Transcript) -> Origin | None:
        if projection.holds(transcript):
            thread = projection.thread(self.home(), transcript.session)
            return thread and Origin(from_host(thread.folder), thread.parent)
        return self.origin_at(transcript.path)

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        if projection.holds(transcript):
            return projection.read(self.home(), transcript, cursor)
        return rollouts.read(self.home(), transcript, cursor)

    def midway(self, transcript: Transcript) -> Cursor | None:
        return rollouts.midway(self.home(), transcript)

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        """Only the rollout's first line says who started the thread."""
        request = super().request(payload)
        if not self._is_history(request.transcript):
            return request
        try:
            meta = header.session_meta(request.transcript)
        except OSError:  # the sync that follows reports it
            return request
        return request._replace(scripted=header.is_scripted(meta))

    def reply(self, context: str, notice: str) -> dict[str, Any]:
        if context and (shared := daemon.notice()):
            notice = f"{notice}\n{shared}".lstrip()
        if not context and not notice:
            notice = daemon.off_notice()
        return super().reply(context, notice)

    def card_is_due(self, cursor: Cursor, part: int) -> bool | None:
        return cards.is_due(cursor, part)

    def recognises(self, meta: Mapping[str, Any]) -> bool:
        return "threadId" in meta

    def caller(self, meta: Mapping[str, Any]) -> Caller:
        """The server starts in the plugin's folder, so each call says where it comes from."""
        thread = field(meta, "threadId")
        try:
            folder = from_host(meta[SANDBOX_META]["sandboxCwd"])
        except jsonl.MALFORMED:
            transcript = self.find(thread) if thread else None
            origin = transcript and self.origin(transcript)
            folder = origin.folder if origin else working_directory()
        if inside(folder, [os.path.realpath(self.home() / "plugins")]):
            raise Refused(
                "binding",
                "Codex did not say which folder this call comes from",
                "Restart the session",
            )
        return Caller(folder, self.name, thread)

    def shell_session(self) -> str:
        return os.environ.get("CODEX_THREAD_ID", "")

    def as_model(self, run: Callable[[list[str]], str], scratch: Path) -> ModelCommand:
        from moorline.hosts.codex import toolless

        return toolless.command(self.home(), run(["debug", "models"]), scratch)

    def own_memory(
        self, roots: Sequence[str], is_ours: Callable[[str], bool]
    ) -> "Iterator[HostMemory]":
        from moorline.hosts.codex import memories

        return memories.read(self.home() / "memories", is_ours)

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.codex.wiring import steps

        return steps(self.home(), plugin)

    def left_to_user(self) -> list[str]:
        from moorline.hosts.codex.wiring import hook_trust, starts_daemon

        home = self.home()
        return hook_trust(home) + daemon.advice(home, starts_by_itself=starts_daemon(home))
