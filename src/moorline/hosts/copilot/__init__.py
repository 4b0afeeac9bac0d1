"""This is GitHub Copilot CLI, with the quirks of 1.0.102."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from moorline import platforms
from moorline.errors import Refused
from moorline.hosts import jsonl
from moorline.hosts.base import (
    Host,
    MixedHistory,
    Steps,
    entries,
    field,
    folder_from,
    in_files,
    inside,
    named_folder,
    server_folder,
    stamped,
)
from moorline.records import Caller, Cursor, HookRequest, Item, Origin, Transcript

_EVENTS = "events.jsonl"
_HOOK_FILE = "hooks/moorline.json"
_SESSION_VARIABLE = "COPILOT_AGENT_SESSION_ID"


class Copilot(MixedHistory, Host):
    name = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    resumes_with = "--resume"
    client = "copilot-cli"
    shell_variables = ("COPILOT_CLI",)
    has_hook = True
    keeps_injected_text = False  # a resumed session is built anew, without the hook's text
    sessions_move = True  # by /cwd, which neither runs the hook nor restarts the server
    project_rules = (
        ".github/copilot-instructions.md",
        ".github/instructions/*.instructions.md",
        "CLAUDE.md",
        "GEMINI.md",
    )
    home_rules = ("copilot-instructions.md",)

    def home(self) -> Path:
        return folder_from("COPILOT_HOME", ".copilot")

    def _sessions(self) -> Path:
        return self.home() / "session-state"

    def mixed_folders(self) -> dict[str, int]:
        return stamped([self._sessions()])  # it holds a folder for each session

    def names_in(self, folder: str) -> list[str]:
        """A hidden folder there holds locks, and would never say where it was launched."""
        return [one.name for one in entries(folder) if one.name[0] != "." and one.is_dir()]

    def origin_at(self, path: str) -> Origin | None:
        from moorline.hosts.copilot import folders

        return folders.for_catalog(os.path.join(path, _EVENTS))

    def transcripts_at(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        files = [(name := Path(path).name, name, os.path.join(path, _EVENTS)) for path in paths]
        return in_files(self.name, files)

    def find(self, session: str, hint: str = "") -> Transcript | None:
        if not re.fullmatch(r"\w[\w.-]*", session):
            return None
        path = str(self._sessions() / session / _EVENTS)
        if not inside(path, [os.path.realpath(self._sessions())]):
            return None
        return next(iter(in_files(self.name, [(session, session, path)])), None)

    def identify(self, path: str) -> list[Transcript]:
        for record in jsonl.head(path, 1):
            if record.get("type") == "session.start" and isinstance(record.get("data"), dict):
                name = field(record["data"], "sessionId") or Path(path).parent.name
                return in_files(self.name, [(name, name, path)])
        return []

    def origin(self, transcript: Transcript) -> Origin | None:
        from moorline.hosts.copilot import folders

        return folders.origin(transcript.path)

    def has_moved(self, transcript: Transcript) -> bool:
        from moorline.hosts.copilot import folders

        return folders.has_moved(transcript.path)

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.copilot import reader

        return reader.read(transcript, cursor)

    def borrows(self, payload: Mapping[str, Any]) -> bool:
        """Claude Code may inherit the variable, but its payload has no time."""
        return "COPILOT_HOOK_DIR" in os.environ and "timestamp" in payload

    def has_own_hook(self) -> bool:
        return (self.home() / _HOOK_FILE).is_file()

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        """The keys are in camel case, unless the hook is registered under Claude Code's name."""
        request = super().request({"session_id": payload.get("sessionId"), **payload})
        return request._replace(source="startup") if request.source == "new" else request

    def reply(self, context: str, notice: str) -> dict[str, Any]:
        """It drops every other key, and so has no way to show the user a notice."""
        return {"additionalContext": context} if context else {}

    def caller(self, meta: Mapping[str, Any]) -> Caller:
        """Each session gets a server of its own, even after /clear."""
        session = self.launch_session()
        if "COPILOT_PLUGIN_ROOT" in os.environ:
            folder = named_folder() or self._folder_of(session)
        else:
            folder = server_folder(meta)
        return Caller(folder, self.name, session, platforms.host_process(), launched=folder)

    def _folder_of(self, session: str) -> str:
        """A plugin's server starts in the plugin's folder, so only the session says where it is."""
        transcript = self.find(session)
        if transcript and (origin := self.origin(transcript)) and origin.latest:
            return origin.latest
        cause = "Copilot CLI started the plugin's server without naming a project"
        remedy = "Run `copilot plugin uninstall moorline`, and then `moorline install copilot`"
        raise Refused("binding", cause, remedy)

    def launch_session(self) -> str:
        return field(os.environ, _SESSION_VARIABLE)

    def shell_session(self) -> str:
        return self.launch_session()

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.copilot.wiring import steps

        return steps(self.home(), self.home() / _HOOK_FILE, executable)
