"""This is pi, with the quirks of 1.11.0.

It keeps a folder of sessions for each launch folder, named after it. If the user chooses a folder
for sessions, those of all projects lie side by side in it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from moorline import platforms
from moorline.hosts import jsonl
from moorline.hosts.base import Host, MixedHistory, Steps, entries, field, in_files, inside, stamped
from moorline.records import Cursor, HookRequest, Item, Origin, Transcript

_ENDING = ".jsonl"


def _folder_name(launched_in: str) -> str:
    """Two launch folders can share a name, so a session's header has the last word."""
    return "--" + re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", launched_in)) + "--"


def _session_of(path: str) -> str:
    """A file is named `<time>_<id>.jsonl`, and only the id can hold an underscore."""
    return os.path.basename(path).removesuffix(_ENDING).split("_", 1)[-1]


def _header(path: str) -> jsonl.Record:
    return next((one for one in jsonl.head(path, 1) if one.get("type") == "session"), {})


def _files_in(folders: Iterable[str | Path]) -> list[str]:
    found = (entry for folder in folders for entry in entries(folder))
    return [one.path for one in found if one.name.endswith(_ENDING) and not one.is_symlink()]


class Pi(MixedHistory, Host):
    name = "pi"
    title = "pi"
    program = "pi"
    resumes_with = "--session"
    client = "pi"
    shell_variables = ("PI_CODING_AGENT",)
    project_rules = ("AGENTS.override.md", "CLAUDE.md")
    has_hook = True

    def __init__(self) -> None:
        self._paths: dict[str, str] = {}  # by session, so that a server searches for each once

    def home(self) -> Path:
        chosen = os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR", ""))
        return Path(chosen) if os.path.isabs(chosen) else Path.home() / ".pi" / "agent"

    def _chosen_folders(self) -> list[str]:
        """Returns the folders that the user chose for sessions, by a variable or a setting."""
        chosen = [os.environ.get("PI_CODING_AGENT_SESSION_DIR", "")]
        with suppress(OSError):  # pi too goes on without settings that it cannot read
            chosen.append(field(jsonl.whole(self.home() / "settings.json"), "sessionDir"))
        return [folder for folder in map(os.path.expanduser, chosen) if os.path.isabs(folder)]

    def _named_folders(self, folders: Sequence[str] | None) -> list[str]:
        """Returns the folders whose names say that they may be of `folders`, or with None, all."""
        found = entries(self.home() / "sessions")
        if folders is None:
            return [entry.path for entry in found]
        starts = tuple(os.path.normcase(_folder_name(one).rstrip("-") + "-") for one in folders)
        return [entry.path for entry in found if os.path.normcase(entry.name).startswith(starts)]

    def _at(self, paths: Iterable[str]) -> list[Transcript]:
        return in_files(self.name, [(name := _session_of(path), name, path) for path in paths])

    def mixed_folders(self) -> dict[str, int]:
        return stamped(self._chosen_folders())

    def names_in(self, folder: str) -> list[str]:
        return [os.path.basename(path) for path in _files_in([folder])]

    def origin_at(self, path: str) -> Origin | None:
        header = _header(path)
        return Origin(field(header, "cwd")) if header else None

    def transcripts_at(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        return self._at([*paths, *_files_in(self._named_folders(folders))])

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        return self._at(_files_in([*self._chosen_folders(), *self._named_folders(folders)]))

    def find(self, session: str, hint: str = "") -> Transcript | None:
        """The extension and the agent's shell name the file, which a new session has yet to write.

        The server is not told, but it runs in the session's folder, so that is tried first.
        """
        sessions, chosen = self.home() / "sessions", self._chosen_folders()
        hint = hint or self._paths.get(session) or os.environ.get("PI_SESSION_FILE", "")
        history = [os.path.realpath(folder) for folder in (str(sessions), *chosen)]
        if _session_of(hint) == session and inside(hint, history):
            return next(iter(self._at([hint])), None)

        def among(folders: Sequence[str | Path]) -> list[Transcript]:
            return self._at(path for path in _files_in(folders) if _session_of(path) == session)

        found = among([sessions / _folder_name(os.getcwd())])
        found = found or among([*chosen, *self._named_folders(None)])
        if not found:
            return None
        self._paths[session] = found[0].path
        return found[0]

    def identify(self, path: str) -> list[Transcript]:
        session = field(_header(path), "id")
        return in_files(self.name, [(session, session, path)]) if session else []

    def origin(self, transcript: Transcript) -> Origin | None:
        return self.origin_at(transcript.path)

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        from moorline.hosts.pi.reader import Reader

        folder = field(_header(transcript.path), "cwd")
        return Reader(transcript, folder, self.home()).read(cursor)

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        """MCP calls carry no session id, so the server goes by the process that ran both."""
        request = super().request(payload)
        caller = request.caller._replace(process=platforms.host_process())
        return request._replace(caller=caller, scripted=payload.get("scripted") is True)

    def shell_session(self) -> str:
        return os.environ.get("PI_SESSION_ID", "")

    def wiring(self, executable: str, plugin: Path) -> Steps:
        from moorline.hosts.pi.wiring import steps

        return steps(self.home(), executable)
