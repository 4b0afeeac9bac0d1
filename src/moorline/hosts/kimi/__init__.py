"""Kimi Code. Quirks are as seen in 2.1.0."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from moorline.hosts import jsonl
from moorline.hosts.base import Host, entries, field, folder_from, in_files, inside
from moorline.records import Cursor, Item, Origin, Transcript

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step


class Kimi(Host):
    name = "kimi"
    title = "Kimi Code"
    program = "kimi"
    resumes_with = "--session"
    client = "kimi-code"

    def home(self) -> Path:
        return folder_from("KIMI_CODE_HOME", ".kimi-code")

    def _launched_in(self, session: Path) -> str:
        try:
            return field(json.loads((session / "state.json").read_bytes()), "cwd")
        except (FileNotFoundError, NotADirectoryError, *jsonl.MALFORMED):
            return ""

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        files = []
        for workspace in entries(self.home() / "sessions"):  # one for each launch folder
            sessions = entries(workspace.path)
            folder = next(
                filter(None, (self._launched_in(Path(session.path)) for session in sessions)), ""
            )
            if folder and inside(folder, folders):
                files += [(s.name, s.name, f"{s.path}/agents/main/wire.jsonl") for s in sessions]
        return in_files(self.name, files)

    def children(self, transcript: Transcript) -> list[Transcript]:
        agents = [
            agent for agent in entries(Path(transcript.path).parent.parent) if agent.name != "main"
        ]
        files = [
            (name := f"{transcript.session}/{agent.name}", name, f"{agent.path}/wire.jsonl")
            for agent in agents
        ]
        return (
            in_files(self.name, files)
            if transcript.path.endswith("/agents/main/wire.jsonl")
            else []
        )

    def identify(self, path: str) -> list[Transcript]:
        name = Path(path.partition("/agents/")[0]).stem
        ours = any("protocol_version" in record for record in jsonl.head(path, 1))
        return in_files(self.name, [(name, name, path)]) if ours else []

    def origin(self, transcript: Transcript) -> Origin | None:
        folder = self._launched_in(
            Path(transcript.path.rpartition("/agents/")[0] or transcript.path)
        )
        return Origin(folder, transcript.session.rpartition("/")[0])

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.kimi import reader

        return reader.read(transcript, cursor)

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.wiring import bundled
        from moorline.hosts.wiring.steps import Rules, Setting

        home = self.home()
        return [
            Setting(home / "mcp.json", "mcpServers.moorline", bundled.server(executable)),
            Rules(home / "AGENTS.md"),
            bundled.skill(home),
        ]
