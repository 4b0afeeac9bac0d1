"""Claude Code. Quirks are as seen in 2.1.358 unless a comment names another version."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moorline.hosts import jsonl
from moorline.hosts.base import Host, entries, field, folder_from, in_files, inside
from moorline.records import Caller, Cursor, HookRequest, Item, LoggedSummary, Origin, Transcript

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step

_FOLDER_NAME_CHARS = 200  # a longer name is cut here and given a hash
_SESSION = r"([\w.-]+?)(?:/(agent-[\w.-]+))?"


def folder_name(launched_in: str) -> str:
    """Each UTF-16 unit outside [A-Za-z0-9] becomes a hyphen, so two projects can share a folder."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "-" * (1 + (ord(found[0]) > 0xFFFF)), launched_in)[
        :_FOLDER_NAME_CHARS
    ]


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    program = "claude"
    client = "claude-code"
    shell_marker = "CLAUDECODE"
    has_hook = True
    logs_compaction_first = False
    continues_after_clear = True

    def home(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", ".claude")

    def _projects(self) -> str:
        return os.path.realpath(self.home() / "projects")

    def _in_folder(self, folder: str, prefix: str = "") -> list[tuple[str, str, str]]:
        return [
            (name := prefix + entry.name[:-6], name, entry.path)
            for entry in entries(folder)
            if entry.name.endswith(".jsonl") and not entry.is_symlink()
        ]

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        starts = ("",) if folders is None else tuple(map(folder_name, folders))
        matching = [
            entry.path for entry in entries(self._projects()) if entry.name.startswith(starts)
        ]
        return in_files(
            self.name, [file for folder in matching for file in self._in_folder(folder)]
        )

    def children(self, transcript: Transcript) -> list[Transcript]:
        folders = [folder for folder, _, _ in os.walk(f"{transcript.path[:-6]}/subagents")]
        files = [
            file for folder in folders for file in self._in_folder(folder, f"{transcript.session}/")
        ]
        return in_files(self.name, [file for file in files if "/agent-" in file[0]])

    def find(self, session: str, hint: str = "") -> Transcript | None:
        if not (parts := re.fullmatch(_SESSION, session)):
            return None
        projects = self._projects()
        # EnterWorktree moves the file, and a hook may then be given a path that does not exist.
        paths = [f"{entry.path}/{parts[1]}.jsonl" for entry in entries(projects)]
        if os.path.isfile(hint) and inside(hint, [projects]):
            paths = [hint]
        if parts[2]:
            paths = [f"{path[:-6]}/subagents/{parts[2]}.jsonl" for path in paths]
        files = [(self._name(path), session, path) for path in paths if os.path.isfile(path)]
        return next(
            iter(in_files(self.name, [file for file in files if inside(file[2], [projects])])), None
        )

    def _name(self, path: str) -> str:
        parent, subagents, _ = path.rpartition("/subagents/")
        stem = Path(path).stem
        return (
            f"{os.path.basename(parent)}/{stem}"
            if subagents and stem.startswith("agent-")
            else stem
        )

    def identify(self, path: str) -> list[Transcript]:
        messages = (
            record.get("message") for record in jsonl.head(path, 200) if "sessionId" in record
        )
        if not any(isinstance(message, dict) and "content" in message for message in messages):
            return []
        return in_files(self.name, [(self._name(path), self._name(path), path)])

    def origin(self, transcript: Transcript) -> Origin | None:
        parent, _, child = transcript.session.partition("/")
        # A subagent's own cwd is wherever the agent had moved to; it belongs where its parent was
        # launched.
        paths = [transcript.path.rpartition("/subagents/")[0] + ".jsonl"] if child else []
        for path in filter(os.path.isfile, [*paths, transcript.path]):
            for record in jsonl.head(path, 2_000):
                if folder := field(record, "cwd"):
                    if transcript.session.startswith(
                        "agent-"
                    ):  # 2.0 kept subagents beside their parents
                        return Origin(folder, field(record, "sessionId"))
                    return Origin(folder, parent if child else "")
        return None

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.chain import Chain
        from moorline.hosts.claude_code.reader import Reader

        return Chain(transcript.path, Reader(transcript).parse).read(cursor)

    def midway(self, transcript: Transcript) -> Cursor | None:
        return {}

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        request = super().request(payload)
        process = os.environ.get("CLAUDE_PID", "")
        caller = request.caller._replace(
            folder=os.environ.get("CLAUDE_PROJECT_DIR")
            or request.caller.folder,  # `cwd` follows the agent's `cd`
            process=int(process[:18]) if process.isdecimal() else 0,
        )
        agent = field(
            payload, "agent_id"
        )  # a subagent's compaction comes with its parent's id and path
        subagent = f"{caller.session}/agent-{agent}" if agent else ""
        return request._replace(caller=caller, subagent=subagent, turn=field(payload, "prompt_id"))

    def newest_summary(self, transcript: Transcript) -> LoggedSummary | None:
        from moorline.hosts.claude_code import summaries

        return summaries.newest(transcript.path)

    def recognises(self, meta: Mapping[str, Any]) -> bool:
        return "claudecode/toolUseId" in meta or "CLAUDE_PROJECT_DIR" in os.environ

    def caller(self, meta: Mapping[str, Any]) -> Caller:
        # CLAUDE_CODE_SESSION_ID is fixed when the server starts, and wrong after /clear and under
        # --continue.
        return Caller(
            os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd(), self.name, process=os.getppid()
        )

    def launch_session(self) -> str:
        return os.environ.get("CLAUDE_CODE_SESSION_ID", "")

    def own_notes(self, root: str) -> Path | None:
        return self.home() / "projects" / folder_name(root) / "memory"

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.claude_code.wiring import steps

        return steps(self.home(), plugin)
