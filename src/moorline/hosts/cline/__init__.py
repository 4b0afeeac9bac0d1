"""This is Cline, with the quirks of its CLI, 3.0.76."""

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

_SUFFIX = ".messages.json"


class Cline(MixedHistory, Host):
    name = "cline"
    title = "Cline"
    program = "cline"
    resumes_with = "--id"
    client = "@cline/"
    shell_variables = ("CLINE_ACTIVE",)
    project_rules = (".clinerules", ".clinerules/*.md")
    home_rules = ()

    def home(self) -> Path:
        return folder_from("CLINE_DIR", ".cline")

    def _data(self) -> Path:
        return folder_from("CLINE_DATA_DIR", str(self.home() / "data"))

    def _sessions(self) -> Path:
        return folder_from("CLINE_SESSION_DATA_DIR", str(self._data() / "sessions"))

    def mixed_folders(self) -> dict[str, int]:
        return stamped([self._sessions()])

    def origin_at(self, path: str) -> Origin | None:
        manifest = Path(path, f"{os.path.basename(path)}.json")
        folder = field(jsonl.whole(manifest), "cwd") if manifest.exists() else ""
        return Origin(folder) if folder else None

    def transcripts_at(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        named = {os.path.basename(path): path for path in paths}
        files = [(id, id, os.path.join(path, id + _SUFFIX)) for id, path in named.items()]
        return in_files(self.name, files)

    def children(self, transcript: Transcript) -> list[Transcript]:
        files = []
        for entry in entries(Path(transcript.path).parent) if "/" not in transcript.session else ():
            if entry.name.endswith(_SUFFIX) and entry.path != transcript.path:
                name = f"{transcript.session}/{entry.name.removesuffix(_SUFFIX)}"
                files.append((name, name, entry.path))
        return in_files(self.name, files)

    def identify(self, path: str) -> list[Transcript]:
        name = os.path.basename(path).removesuffix(_SUFFIX)
        return in_files(self.name, [(name, name, path)]) if path.endswith(_SUFFIX) else []

    def origin(self, transcript: Transcript) -> Origin | None:
        origin = self.origin_at(os.path.dirname(transcript.path)) or Origin("")
        return origin._replace(parent=transcript.session.rpartition("/")[0])

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.cline import reader

        compaction = transcript.path.removesuffix(_SUFFIX) + ".compaction.json"
        yield reader.read(transcript, Path(compaction), cursor)

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline import files
        from moorline.hosts.wiring import bundled
        from moorline.hosts.wiring.steps import OwnFile, Setting

        home = self.home()
        chosen = os.environ.get("CLINE_MCP_SETTINGS_PATH")
        config = Path(chosen or self._data() / "settings/cline_mcp_settings.json")
        rules = OwnFile(home / "rules" / "moorline.md", files.template("rules.md") + "\n")
        return [
            Setting(config, "mcpServers.moorline", bundled.server(executable)),
            rules,
            bundled.skill(home),
        ]
