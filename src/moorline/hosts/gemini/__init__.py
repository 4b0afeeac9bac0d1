"""This is Gemini CLI, with the quirks of 0.72.0."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from moorline.errors import MoorlineError
from moorline.hosts import jsonl
from moorline.hosts.base import Host, MixedHistory, Steps, entries, folder_from, in_files, stamped
from moorline.limits import NEVER
from moorline.records import Cursor, Item, Origin, Transcript
from moorline.text.dates import DAY

_SUFFIXES = (".json", ".jsonl")
_USUAL_LIFETIME = 30.0 * DAY
_AGE = r"(?P<number>[0-9]+)(?P<unit>[hdwm])"  # as in "30d"
_UNITS = {"h": DAY / 24, "d": DAY, "w": 7 * DAY, "m": 30 * DAY}


class Gemini(MixedHistory, Host):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    resumes_with = "--resume"
    client = "gemini-cli"
    shell_variables = ("GEMINI_CLI",)
    project_rules = home_rules = rules_to_edit = ("GEMINI.md",)

    def __init__(self) -> None:
        self._hashes: dict[str, str] = {}  # of the folders asked about so far

    def home(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", "") / ".gemini"

    def _launched_in(self, project: Path) -> str:
        """Returns the launch folder, which the records do not give.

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

    def mixed_folders(self) -> dict[str, int]:
        # Under macOS's Seatbelt it may not write to its home, and uses the cache.
        return stamped([self.home() / "tmp", self.home().parent / ".cache" / ".gemini" / "tmp"])

    def names_in(self, folder: str) -> list[str]:
        return [name for name in super().names_in(folder) if name != "bin" and not _is_hash(name)]

    def origin_at(self, path: str) -> Origin | None:
        return Origin(self._launched_in(Path(path)))

    def transcripts_at(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        self._hashes |= {_hashed(folder): folder for folder in folders}
        old = [os.path.join(top, _hashed(one)) for top in self.mixed_folders() for one in folders]
        return self._in([*paths, *old])

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        projects = [entry.path for folder in self.mixed_folders() for entry in entries(folder)]
        return self._in(
            [one for one in projects if os.path.isdir(one) and self._launched_in(Path(one))]
        )

    def _in(self, projects: list[str]) -> list[Transcript]:
        paths = []
        for project in projects:
            for top, _, names in os.walk(os.path.join(project, "chats")):
                paths += [os.path.join(top, name) for name in names if name.endswith(_SUFFIXES)]
        return self._of([path for path in paths if not os.path.islink(path)])

    def _of(self, paths: list[str]) -> list[Transcript]:
        # A resume also leaves a stub file with the session's id, so the key is the file's name.
        return in_files(
            self.name,
            [("/".join(Path(path).parts[-2:]), _session_id(path), path) for path in paths],
        )

    def identify(self, path: str) -> list[Transcript]:
        return self._of([path]) if b'"projectHash"' in _opening(path) else []

    def origin(self, transcript: Transcript) -> Origin | None:
        project, _, rest = Path(transcript.path).as_posix().rpartition("/chats/")
        if not project:
            return Origin("")
        return Origin(self._launched_in(Path(project)), os.path.dirname(rest))

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.gemini import reader

        return reader.read(transcript, cursor)

    def lifetime(self) -> float:
        from moorline.hosts.wiring.steps import settings

        with suppress(MoorlineError, OSError, *jsonl.MALFORMED):
            chosen = settings(self.home() / "settings.json", comments=True)
            retention = chosen["general"]["sessionRetention"]
            if retention.get("enabled") is False:
                return NEVER
            if retention.get("maxCount"):  # any transcript may be the next to go
                return 0.0
            if age := re.fullmatch(_AGE, retention["maxAge"]):
                return int(age["number"]) * _UNITS[age["unit"]]
        return _USUAL_LIFETIME

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.gemini.wiring import steps

        return steps(self.program, self.home(), "GEMINI.md", executable)


def _opening(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(300)
    except OSError:
        return b""  # reading the transcript itself reports it


def _session_id(path: str) -> str:
    """Reads the id from the header, since the file's name has only its first eight characters."""
    found = re.search(rb'"sessionId": ?"([\w-]+)"', _opening(path))
    return found[1].decode() if found else Path(path).stem


def _hashed(folder: str) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


def _is_hash(name: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{64}", name) is not None
