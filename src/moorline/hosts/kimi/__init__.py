"""This is Kimi Code, with the quirks of 2.1.0."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from moorline.hosts import jsonl
from moorline.hosts.base import (
    Host,
    MixedHistory,
    Steps,
    entries,
    field,
    folder_from,
    in_files,
    stamped,
)
from moorline.records import Cursor, Item, Origin, Transcript

_MAIN = ("agents", "main", "wire.jsonl")


def _session_folder(path: str) -> Path:
    return Path(Path(path).as_posix().rpartition("/agents/")[0] or path)


class Kimi(MixedHistory, Host):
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

    def mixed_folders(self) -> dict[str, int]:
        return stamped([self.home() / "sessions"])  # it holds a workspace for each launch folder

    def origin_at(self, path: str) -> Origin | None:
        folders = (self._launched_in(Path(session.path)) for session in entries(path))
        return Origin(next(filter(None, folders), ""))

    def transcripts_at(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        sessions = [session for workspace in paths for session in entries(workspace)]
        files = [(one.name, one.name, os.path.join(one.path, *_MAIN)) for one in sessions]
        return in_files(self.name, files)

    def children(self, transcript: Transcript) -> list[Transcript]:
        path = Path(transcript.path)
        files = []
        for agent in entries(path.parents[1]) if path.parts[-3:] == _MAIN else ():
            if agent.name != "main":
                name = f"{transcript.session}/{agent.name}"
                files.append((name, name, os.path.join(agent.path, path.name)))
        return in_files(self.name, files)

    def identify(self, path: str) -> list[Transcript]:
        name = _session_folder(path).stem
        ours = any("protocol_version" in record for record in jsonl.head(path, 1))
        return in_files(self.name, [(name, name, path)]) if ours else []

    def origin(self, transcript: Transcript) -> Origin | None:
        folder = self._launched_in(_session_folder(transcript.path))
        return Origin(folder, transcript.session.rpartition("/")[0])

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.kimi import reader

        return reader.read(transcript, cursor)

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.wiring import bundled
        from moorline.hosts.wiring.rules import Rules
        from moorline.hosts.wiring.steps import Setting

        home = self.home()
        return [
            Setting(home / "mcp.json", "mcpServers.moorline", bundled.server(executable)),
            Rules(home / "AGENTS.md"),
            bundled.skill(home),
        ]
