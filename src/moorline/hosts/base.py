"""What every host provides. The defaults describe one with an MCP client and nothing else."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any, NamedTuple

from moorline import platforms
from moorline.errors import Refused
from moorline.records import Caller, Cursor, HookRequest, Item, LoggedSummary, Origin, Transcript

if TYPE_CHECKING:
    from moorline.hosts.wiring.steps import Step


PROJECT_VARIABLE = "MOORLINE_PROJECT"
ROOTS_META = "moorline/roots"  # the server adds the client's root folders to a call under this key


class ModelCommand(NamedTuple):
    """How a host's program is run as a model. The variables are added to our environment."""

    arguments: list[str]
    variables: dict[str, str]


class Host:
    name = ""
    title = ""
    program = ""  # its command on PATH
    client = ""  # how its MCP client's name starts
    shell_marker = ""  # a variable that it sets for the commands that its agent runs
    has_hook = False
    logs_compaction_first = True  # False if the hook runs before the compaction is on disk
    keeps_injected_text = True  # False if a resumed session has lost the card that it was given
    continues_after_clear = False  # True if a cleared session may carry on the one before
    sessions_move = False  # True if the user can take a session to another folder
    resumes_with = ""  # the argument that goes before a session's id
    is_a_model = False  # True if `as_model` says how it can serve as one
    shuns_discovery = False  # True if it reads our MCP capabilities only in `initialize`

    def home(self) -> Path:
        """The folder of its settings."""
        raise NotImplementedError

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        """Those that may have been launched in or under `folders`; with None, all.

        `origin` has the last word.
        """
        return []

    def shelves(self) -> dict[str, int]:
        """Folders that mix every project's history, each with its time in nanoseconds.

        A host that has any gives the three methods below too, and is spared `transcripts`.
        """
        return {}

    def on_shelf(self, shelf: str) -> list[str]:
        """The names of what a shelf holds. Each is of one launch folder, for good."""
        return [entry.name for entry in entries(shelf) if entry.is_dir()]

    def origin_on_shelf(self, path: str) -> Origin | None:
        return None

    def shelved(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        """`transcripts`, given the `paths` on its shelves that are of `folders`."""
        return []

    def children(self, transcript: Transcript) -> list[Transcript]:
        """Subagents' transcripts that `transcripts` leaves out because listing them is slow."""
        return []

    def find(self, session: str, hint: str = "") -> Transcript | None:
        """One session's transcript.

        A `hint` outside the host's own history folders is never followed.
        """
        found = [
            transcript for transcript in self.transcripts(None) if transcript.session == session
        ]
        return max(found, key=lambda transcript: transcript.modified, default=None)

    def identify(self, path: str) -> list[Transcript]:
        """The transcripts in a file that the user named, if it is of this host's kind."""
        return []

    def origin(self, transcript: Transcript) -> Origin | None:
        """None until the transcript says where it was launched."""
        return None

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        """Read on from `cursor`, changing it in place.

        After any yield it marks a place to resume from.
        """
        return iter(())

    def midway(self, transcript: Transcript) -> Cursor | None:
        """What a cursor needs, beside a place, to start in the middle of the transcript's file.

        None if it can only be read from its start.
        """
        return None

    def has_moved(self, transcript: Transcript) -> bool:
        """Whether `read` will yield a `Move` anywhere in the transcript."""
        return False

    def is_borrowed(self, payload: Mapping[str, Any]) -> bool:
        """Whether another program has found this host's hook in its settings, and is running it."""
        return False

    def request(self, payload: Mapping[str, Any]) -> HookRequest:
        folder = field(payload, "cwd") or working_directory()
        caller = Caller(folder, self.name, field(payload, "session_id"))
        return HookRequest(
            caller,
            field(payload, "source"),
            field(payload, "transcript_path"),
            field(payload, "hook_event_name"),
        )

    def reply(self, context: str, notice: str) -> dict[str, Any]:
        """`context` is for the agent and `notice` for the user.

        Codex drops a reply with any other key.
        """
        reply: dict[str, Any] = {"systemMessage": notice} if notice else {}
        if context:
            reply["hookSpecificOutput"] = {
                "hookEventName": "SessionStart",
                "additionalContext": context,
            }
        return reply

    def newest_summary(self, transcript: Transcript) -> LoggedSummary | None:
        """A quick look at the end of a transcript, on a host that logs a compaction late."""
        return None

    def card_is_due(self, cursor: Cursor, part: int) -> bool | None:
        """Whether the transcript read so far still lacks that part. None if it cannot tell."""
        return None

    def recognises(self, meta: Mapping[str, Any]) -> bool:
        """Whether an MCP call from a client of unknown name bears this host's marks."""
        return False

    def caller(self, meta: Mapping[str, Any]) -> Caller:
        return Caller(server_folder(meta), self.name, process=platforms.host_process())

    def resume(self, session: str) -> list[str]:
        return [self.program, self.resumes_with, session] if self.resumes_with else []

    def as_model(self, run: Callable[[list[str]], str], scratch: Path) -> ModelCommand:
        """How it answers its standard input with no tools, adding nothing and saving nothing.

        `run` gives its output for some arguments, and `scratch` is a folder that outlasts its use.
        """
        raise NotImplementedError

    def shell_session(self) -> str:
        """The session whose agent is running this command, if the host says."""
        return ""

    def launch_session(self) -> str:
        """The session in which this MCP server was started, if the host says."""
        return ""

    def wiring(self, executable: str, plugin: Path) -> "list[Step]":
        """What connects this host to `executable`.

        `plugin` is the folder of moorline's plugin marketplace.
        """
        return []

    def left_to_user(self) -> list[str]:
        """What still stands between a wired host and its memory, and only the user can do."""
        return []

    def own_notes(self, root: str) -> Path | None:
        """The folder of Markdown notes that the host keeps by itself for a project."""
        return None


def working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        cause = "The folder that moorline was started in is gone"
        raise Refused("binding", cause, "Start the agent again in the project's folder") from None


def named_folder() -> str:
    """The project that the host's settings name for the server, if they do."""
    folder = os.environ.get(PROJECT_VARIABLE, "")
    return folder if os.path.isabs(folder) else ""  # a host may leave ${workspaceFolder} as it is


def is_shared_folder(folder: str) -> bool:
    """Editors start the servers of every project in one of these."""
    real = Path(os.path.realpath(folder))
    return real in (Path(real.anchor), Path(os.path.realpath(Path.home())))


def server_folder(meta: Mapping[str, Any]) -> str:
    """Where an MCP caller is, for a host that does not say with each call."""
    if folder := named_folder():
        return folder
    if not is_shared_folder(folder := working_directory()):
        return folder
    if len(roots := meta.get(ROOTS_META, ())) == 1:
        return str(roots[0])
    raise Refused(
        "binding",
        f"The server was started in {folder}, and the host names no one project",
        f"Run `moorline install` again, or set {PROJECT_VARIABLE} to the project's folder in the "
        "server's settings",
    )


def field(payload: Mapping[str, Any], name: str) -> str:
    """An id or a path; empty unless it is text that a file system and SQLite can both take."""
    value = payload.get(name)
    return value if isinstance(value, str) and is_storable(value) else ""


def is_storable(text: str) -> bool:
    return text.isprintable() or not re.search("[\0\ud800-\udfff]", text)


def folder_from(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else `default` under the home folder."""
    value = os.environ.get(variable, "")
    return Path(value) if os.path.isabs(value) else Path.home() / default


def inside(path: str, folders: Sequence[str] | None) -> bool:
    if folders is None:
        return True
    return is_under(os.path.realpath(path), folders)


def is_under(path: str, folders: Sequence[str]) -> bool:
    """By its spelling alone."""
    spelled = os.path.normcase(os.path.join(path, ""))
    return any(spelled.startswith(os.path.normcase(os.path.join(one, ""))) for one in folders)


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """What is in a folder; nothing if there is no such folder."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def stamped(folders: Iterable[str | Path]) -> dict[str, int]:
    """Those that exist, each with its time."""
    stamps = {}
    for folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError):
            stamps[str(folder)] = os.stat(folder).st_mtime_ns
    return stamps


def in_files(host: str, files: Sequence[tuple[str, str, str]]) -> list[Transcript]:
    """A transcript for each (key, session, path) that exists.

    Of two with one key, the newer stands.
    """
    found: dict[str, Transcript] = {}
    for key, session, path in files:
        try:
            status = os.stat(path)
        except OSError:
            continue
        if (
            S_ISREG(status.st_mode)
            and is_storable(key)
            and (key not in found or found[key].modified < status.st_mtime)
        ):
            found[key] = Transcript(
                host, key, session, path, f"{status.st_size}:{status.st_mtime_ns}", status.st_mtime
            )
    return list(found.values())
