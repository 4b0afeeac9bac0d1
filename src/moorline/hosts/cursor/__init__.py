"""This is Cursor, its editor and its CLI. It is written from docs, and has not been run."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from moorline.errors import Off
from moorline.hosts.base import Host, Steps, field
from moorline.records import Caller, Cursor, HookRequest, Item, Origin, Transcript


class CursorEditor(Host):
    name = "cursor"
    title = "Cursor"
    program = "cursor"
    time_step = 60
    has_hook = True
    is_editor = True
    shell_variables = ("CURSOR_AGENT",)  # not CURSOR_TRACE_ID, which the user's terminal has too
    project_rules = (".cursorrules", ".cursor/rules/*.mdc")
    home_rules = ()

    def home(self) -> Path:
        return Path.home() / ".cursor"

    def _projects(self) -> Path:
        return self.home() / "projects"

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        if not self._projects().is_dir():
            return []
        from moorline.hosts.cursor import layout

        return layout.transcripts(self._projects(), folders)

    def children(self, transcript: Transcript) -> list[Transcript]:
        from moorline.hosts.cursor import layout

        return layout.subagents(transcript)

    def find(self, session: str, hint: str = "") -> Transcript | None:
        from moorline.hosts.cursor import layout

        return layout.find(self._projects(), session)

    def identify(self, path: str) -> list[Transcript]:
        from moorline.hosts.cursor import layout

        return layout.identify(path)

    def origin(self, transcript: Transcript) -> Origin | None:
        from moorline.hosts.cursor import layout, workspaces

        parent = transcript.session.rpartition("/")[0]
        kept_in = layout.project_folder(transcript.path)
        return Origin(workspaces.of(parent or transcript.session, kept_in, self.home()), parent)

    def kept_in(self, transcript: Transcript) -> str:
        from moorline.hosts.cursor import layout

        return layout.project_folder(transcript.path)

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.cursor import reader

        yield reader.read(transcript, cursor)

    def resume(self, session: str) -> list[str]:
        """Only a chat of the CLI can be resumed by a command."""
        from moorline.hosts.cursor import workspaces

        return ["agent", "--resume", session] if workspaces.cli_chat(session, self.home()) else []

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        """The hook runs in Cursor's own folder, so the working directory says nothing."""
        roots = payload.get("workspace_roots")
        roots = roots if isinstance(roots, list) else []
        folder = field({"root": roots[0]}, "root") if roots else ""
        folder = folder or os.environ.get("CURSOR_PROJECT_DIR", "")
        if not folder:
            raise Off("binding", "This window has no folder", "Open the project's folder")
        folder = re.sub(r"^/(?=[A-Za-z]:)", "", folder)  # on Windows it is a URI's path: /c:/src
        # A chat in a window of several folders gets the first one's memory, but is not tied to it.
        session = field(payload, "conversation_id") if len(roots) <= 1 else ""
        event = field(payload, "hook_event_name").replace("sessionStart", "SessionStart")
        return HookRequest(Caller(folder, self.name, session), "startup", event=event)

    def reply(self, context: str, notice: str) -> dict[str, Any]:
        """This hook has no way to show the user a line."""
        return {"additional_context": context} if context else {}

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.cursor import wiring

        return wiring.steps(self.home(), executable)

    def left_to_user(self) -> list[str]:
        if Path(".cursor/rules/moorline.mdc").exists():
            return []
        return [
            f"Cursor reads rules per project: copy {self.home()}/rules/moorline.mdc "
            "into each one's .cursor/rules/"
        ]
