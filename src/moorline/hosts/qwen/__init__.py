"""This is Qwen Code, with the quirks of 0.15.10 and 0.24.4."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from moorline.hosts import jsonl
from moorline.hosts.base import Host, Steps, entries, field, folder_from, in_files, inside
from moorline.hosts.claude_code.folders import may_be_under
from moorline.records import Cursor, HookRequest, Item, Origin, Transcript


class Qwen(Host):
    name = "qwen"
    title = "Qwen Code"
    program = "qwen"
    resumes_with = "--resume"
    client = "qwen-cli"
    shell_variables = ("QWEN_CODE",)
    project_rules = home_rules = rules_to_edit = ("QWEN.md",)
    has_hook = True
    keeps_injected_text = False  # it goes into the system prompt, which is built anew on resume

    def home(self) -> Path:
        return folder_from("QWEN_HOME", ".qwen")

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        projects = entries(folder_from("QWEN_RUNTIME_DIR", str(self.home())) / "projects")
        wanted = [one for one in projects if folders is None or may_be_under(one.name, folders)]
        chats = [os.path.join(project.path, "chats") for project in wanted]
        return self._in([file for folder in chats for file in entries(folder)], "")

    def _in(self, files: list[os.DirEntry[str]], prefix: str) -> list[Transcript]:
        wanted = [file for file in files if file.name.endswith(".jsonl") and not file.is_symlink()]
        return in_files(
            self.name, [(name := prefix + file.name[:-6], name, file.path) for file in wanted]
        )

    def children(self, transcript: Transcript) -> list[Transcript]:
        folder = Path(transcript.path).parent.parent / "subagents" / transcript.session
        return self._in(entries(folder), f"{transcript.session}/")

    def identify(self, path: str) -> list[Transcript]:
        from moorline.hosts.named_files import session_of

        messages = (
            record.get("message") for record in jsonl.head(path, 20) if "sessionId" in record
        )
        ours = any(isinstance(message, dict) and "parts" in message for message in messages)
        if not ours:
            return []
        name = (
            Path(path).stem if inside(path, [os.path.realpath(self.home())]) else session_of(path)
        )
        return in_files(self.name, [(name, name, path)])

    def origin(self, transcript: Transcript) -> Origin | None:
        folders = (field(record, "cwd") for record in jsonl.head(transcript.path, 20))
        return next(
            (Origin(folder, transcript.session.rpartition("/")[0]) for folder in folders if folder),
            None,
        )

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        request = super().request(payload)
        folder = os.environ.get("QWEN_PROJECT_DIR") or request.caller.folder
        return request._replace(caller=request.caller._replace(folder=folder))

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.qwen import reader

        return reader.read(transcript, cursor)

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.qwen.wiring import steps

        return steps(self.home(), executable)
