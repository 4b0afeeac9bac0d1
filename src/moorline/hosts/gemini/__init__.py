"""Gemini CLI. Quirks are as seen in 0.72.0."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from moorline.hosts import jsonl
from moorline.hosts.base import Host, entries, folder_from, in_files, inside
from moorline.records import Cursor, Item, Origin, Transcript

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    resumes_with = "--resume"
    client = "gemini-cli"
    shell_marker = "GEMINI_CLI"

    def __init__(self) -> None:
        self._hashes: dict[str, str] = {}  # of the folders asked about so far

    def home(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", "") / ".gemini"

    def _launched_in(self, project: Path) -> str:
        """The records do not say.

        Old versions named the folder by a hash of the path, and left no marker.
        """
        if project.name in self._hashes:
            return self._hashes[project.name]
        try:
            return (project / ".project_root").read_text(encoding="utf-8").strip()
        except FileNotFoundError:
            pass
        try:
            known = json.loads((project.parents[1] / "projects.json").read_bytes())["projects"]
            return next(
                (
                    str(path)
                    for path, slug in known.items()
                    if project.name in (slug, _hashed(path))
                ),
                "",
            )
        except (FileNotFoundError, *jsonl.MALFORMED):
            return ""

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        self._hashes |= {_hashed(folder): folder for folder in folders or ()}
        paths = []
        # Under macOS's Seatbelt it may not write to its home, and uses the cache.
        sandboxed = self.home().parent / ".cache" / ".gemini"
        for entry in [*entries(self.home() / "tmp"), *entries(sandboxed / "tmp")]:
            folder = self._launched_in(Path(entry.path)) if entry.is_dir() else ""
            if folder and inside(folder, folders):
                paths += [
                    f"{top}/{name}"
                    for top, _, names in os.walk(f"{entry.path}/chats")
                    for name in names
                ]
        return self._of(
            [
                path
                for path in paths
                if path.endswith((".json", ".jsonl"))
                and os.path.isfile(path)
                and not os.path.islink(path)
            ]
        )

    def _of(self, paths: list[str]) -> list[Transcript]:
        # A resume also leaves a stub file with the session's id, so the key is the file's name.
        return in_files(
            self.name,
            [("/".join(Path(path).parts[-2:]), _session_id(path), path) for path in paths],
        )

    def identify(self, path: str) -> list[Transcript]:
        return self._of([path]) if b'"projectHash"' in _opening(path) else []

    def origin(self, transcript: Transcript) -> Origin | None:
        project, _, rest = transcript.path.rpartition("/chats/")
        return (
            Origin(self._launched_in(Path(project)), os.path.dirname(rest))
            if project
            else Origin("")
        )

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.gemini import reader

        return reader.read(transcript, cursor)

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        from moorline.hosts.gemini.wiring import steps

        return steps(self.program, self.home(), "GEMINI.md", executable)


def _opening(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(300)
    except OSError:
        return b""  # reading the transcript itself reports it


def _session_id(path: str) -> str:
    """From the header, since the file's name has only its first eight characters."""
    found = re.search(rb'"sessionId": ?"([\w-]+)"', _opening(path))
    return found[1].decode() if found else Path(path).stem


def _hashed(folder: str) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()
