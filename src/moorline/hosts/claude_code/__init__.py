"""This is Claude Code, with the quirks of 2.1.358 unless a comment names another version."""

import os
import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moorline import platforms
from moorline.errors import MoorlineError
from moorline.hosts import jsonl
from moorline.hosts.base import (
    Host,
    ModelCommand,
    ModelHost,
    Steps,
    entries,
    field,
    folder_from,
    in_files,
    inside,
    server_folder,
)
from moorline.hosts.claude_code import entrypoints, folders
from moorline.hosts.claude_code.folders import chosen_name, folder_name, may_be_under
from moorline.records import Caller, Cursor, HookRequest, Item, LoggedSummary, Origin, Transcript
from moorline.text.dates import DAY

if TYPE_CHECKING:
    from moorline.hosts.memory_files import HostMemory

_SESSION = r"([\w.-]+?)(?:/(agent-[\w.-]+))?"
_SUFFIX = ".jsonl"
_USUAL_LIFETIME = 30.0 * DAY


def _split(path: str) -> tuple[str, str]:
    """Returns the parent's path less its suffix, and the subagent's name if this is one."""
    parent, subagents, _ = path.rpartition(f"{os.sep}subagents{os.sep}")
    stem = Path(path).stem
    if subagents and stem.startswith("agent-"):
        return parent, stem
    return path.removesuffix(_SUFFIX), ""


class ClaudeCode(ModelHost, Host):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    resumes_with = "--resume"
    client = "claude-code"
    shell_variables = ("CLAUDECODE",)
    has_hook = True
    logs_compaction_first = False
    continues_after_clear = True
    sessions_move = True
    project_rules = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/*.md")
    home_rules = ("CLAUDE.md", "rules/*.md")
    rules_to_edit = ("CLAUDE.md", ".claude/CLAUDE.md")

    def home(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", ".claude")

    def _projects(self) -> str:
        return os.path.realpath(self.home() / "projects")

    def _in_folder(self, folder: str, prefix: str = "") -> list[tuple[str, str, str]]:
        files = []
        for entry in entries(folder):
            if entry.name.endswith(_SUFFIX) and not entry.is_symlink():
                name = prefix + entry.name.removesuffix(_SUFFIX)
                files.append((name, name, entry.path))
        return files

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        return self.transcripts_but(folders, ())

    def transcripts_but(
        self, folders: Sequence[str] | None, dormant: Container[str]
    ) -> list[Transcript]:
        files, chosen = [], chosen_name()
        for entry in entries(self._projects()):
            if folders is None or entry.name == chosen or may_be_under(entry.name, folders):
                files += self._in_folder(entry.path)
        return in_files(self.name, [file for file in files if file[0] not in dormant])

    def children(self, transcript: Transcript) -> list[Transcript]:
        top = os.path.join(transcript.path.removesuffix(_SUFFIX), "subagents")
        files = []
        for folder, _, _ in os.walk(top):
            files += self._in_folder(folder, f"{transcript.session}/")
        return in_files(self.name, [file for file in files if "/agent-" in file[0]])

    def find(self, session: str, hint: str = "") -> Transcript | None:
        if not (parts := re.fullmatch(_SESSION, session)):
            return None
        paths = self._paths_of(parts[1], hint)
        if parts[2]:
            subagent = os.path.join("subagents", parts[2] + _SUFFIX)
            paths = [os.path.join(path.removesuffix(_SUFFIX), subagent) for path in paths]
        files = [(self._name(path), session, path) for path in paths if self._is_history(path)]
        return next(iter(in_files(self.name, files)), None)

    def _paths_of(self, session: str, hint: str) -> list[str]:
        """After a move, a hook may be given a path that does not exist."""
        projects, name = self._projects(), session + _SUFFIX
        usual = os.path.join(projects, folder_name(os.environ.get("CLAUDE_PROJECT_DIR", "")), name)
        for likely in (hint, usual):
            if self._is_history(likely):
                return [likely]
        return [os.path.join(entry.path, name) for entry in entries(projects)]

    def _is_history(self, path: str) -> bool:
        """A project's folder may be a symlink that the user made. Nothing in it may lead out."""
        if not os.path.isfile(path):
            return False
        projects = self._projects()
        for folder in Path(os.path.abspath(path)).parents:
            if os.path.realpath(folder.parent) == projects:
                return inside(path, [os.path.realpath(folder)])
        return False

    def _name(self, path: str) -> str:
        session, agent = _split(path)
        return f"{os.path.basename(session)}/{agent}" if agent else Path(path).stem

    def identify(self, path: str) -> list[Transcript]:
        messages = (
            record.get("message") for record in jsonl.head(path, 200) if "sessionId" in record
        )
        if not any(isinstance(message, dict) and "content" in message for message in messages):
            return []
        name = self._name(path)
        if "agent-" not in name and not self._is_history(path):
            from moorline.hosts.named_files import session_of

            name = session_of(path)
            first = folders.first_record(path)
            if first.get("isSidechain") and (agent := field(first, "agentId")):
                name = f"{name}/agent-{agent}"
        return in_files(self.name, [(name, name, path)])

    def origin(self, transcript: Transcript) -> Origin | None:
        first = folders.first_record(transcript.path)
        folder = field(first, "cwd")
        if "/" in transcript.session:
            return self._subagents_origin(transcript, folder)
        if not folder:
            return None
        if transcript.session.startswith("agent-"):  # 2.0 kept subagents beside their parents
            return Origin(folder, field(first, "sessionId"))
        if folders.is_named_after(transcript.path, folder):
            return Origin(folder)
        return Origin(folder, moved_to=folders.last_move(transcript.path))

    def _subagents_origin(self, transcript: Transcript, own_folder: str) -> Origin | None:
        """Its own folder is wherever the agent had gone, and counts only if the session moved."""
        parent, path = transcript.session.partition("/")[0], _split(transcript.path)[0] + _SUFFIX
        launched = field(folders.first_record(path), "cwd") if os.path.isfile(path) else ""
        if not launched:
            return Origin(own_folder, parent) if own_folder else None
        if own_folder != launched and folders.last_move(path):
            return Origin(launched, parent, own_folder) if own_folder else None
        return Origin(launched, parent)

    def has_moved(self, transcript: Transcript) -> bool:
        return bool(folders.last_move(transcript.path))

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.chain import Chain
        from moorline.hosts.claude_code.reader import Reader

        return Chain(transcript.path, Reader(transcript).parse).read(cursor)

    def midway(self, transcript: Transcript) -> Cursor | None:
        return {}

    def lifetime(self) -> float:
        from moorline.hosts.wiring.steps import settings

        with suppress(MoorlineError, OSError, OverflowError):
            days = settings(self.home() / "settings.json", comments=True).get("cleanupPeriodDays")
            if isinstance(days, int | float):
                return float(days * DAY)
        return _USUAL_LIFETIME

    def is_borrowed(self, payload: Mapping[str, Any]) -> bool:
        return "workspace_roots" in payload or "cursor_version" in payload  # Cursor's CLI

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        request = super().request(payload)
        caller = request.caller._replace(launched=request.caller.folder)
        if launched := os.environ.get("CLAUDE_PROJECT_DIR"):
            folder = folders.of_hook(launched, caller.folder, request.transcript, request.source)
            caller = caller._replace(folder=folder, launched=launched)
        if (process := os.environ.get("CLAUDE_PID", "")).isdecimal():
            caller = caller._replace(process=int(process[:18]))
        # A subagent's compaction comes with its parent's id and path.
        agent = field(payload, "agent_id")
        subagent = f"{caller.session}/agent-{agent}" if agent else ""
        return request._replace(
            caller=caller,
            subagent=subagent,
            turn=field(payload, "prompt_id"),
            scripted=entrypoints.is_scripted(),
        )

    def newest_summary(self, transcript: Transcript) -> LoggedSummary | None:
        from moorline.hosts.claude_code import summaries

        return summaries.newest(transcript.path)

    def recognises(self, meta: Mapping[str, Any]) -> bool:
        return "claudecode/toolUseId" in meta or "CLAUDE_PROJECT_DIR" in os.environ

    def caller(self, meta: Mapping[str, Any]) -> Caller:
        # CLAUDE_CODE_SESSION_ID is fixed when the server starts, and wrong after /clear and under
        # --continue.
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or server_folder(meta)
        return Caller(folder, self.name, process=platforms.host_process(), launched=folder)

    def launch_session(self) -> str:
        return os.environ.get("CLAUDE_CODE_SESSION_ID", "")

    def shell_session(self) -> str:
        return self.launch_session()

    def as_model(self, run: Callable[[list[str]], str], scratch: Path) -> ModelCommand:
        from moorline.hosts.claude_code import toolless

        return toolless.command()

    def own_notes(self, root: str) -> Path | None:
        from moorline.hosts.claude_code import auto_memory

        return auto_memory.folder(self.home(), root)

    def own_memory(
        self, roots: Sequence[str], is_ours: Callable[[str], bool]
    ) -> "Iterator[HostMemory]":
        from moorline.hosts.claude_code import auto_memory

        for root in roots:
            yield from auto_memory.read(self.home(), root)

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.claude_code.wiring import steps

        return steps(self.home(), plugin)
