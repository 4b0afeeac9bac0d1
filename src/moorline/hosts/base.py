"""These are the small protocols of a host, with their defaults and the helpers that hosts share.

A host overrides what differs. Code elsewhere is typed by the one part that it needs.
"""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from moorline import platforms
from moorline.errors import Refused
from moorline.limits import NEVER
from moorline.records import Caller, Cursor, HookRequest, Item, LoggedSummary, Origin, Transcript

if TYPE_CHECKING:
    from moorline.hosts.memory_files import HostMemory
    from moorline.hosts.wiring.steps import Step

Steps: TypeAlias = "list[Step]"  # by name only, since a hook has no time to import them

PROJECT_VARIABLE = "MOORLINE_PROJECT"
ROOTS_META = "moorline/roots"  # the server adds the client's root folders to a call under this key
SHARED_RULES = "AGENTS.md"


class ModelCommand(NamedTuple):
    """This runs a host's program as a model. The variables are added to our environment."""

    arguments: list[str]
    variables: dict[str, str]


class Named:
    """Each part of a host can say which host it is of."""

    name = ""  # as commands and the archive spell it
    title = ""  # as messages spell it
    program = ""  # its command on PATH

    def home(self) -> Path:
        """Returns the folder of the host's settings."""
        raise NotImplementedError


class History(Named):
    """This part finds and reads a host's transcripts. By default there are none."""

    sessions_move = False  # True if the user can take a session to another folder
    resumes_with = ""  # the argument that goes before a session's id
    time_step = 0  # the seconds to which it rounds its times down, if it does

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        """Returns those that may have been launched in or under `folders`, or with None, all.

        It may return too many, since `origin` has the last word.
        """
        return []

    def transcripts_but(self, folders: Sequence[str], dormant: Container[str]) -> list[Transcript]:
        """Returns `transcripts`, but may leave out those with `dormant` keys to save time."""
        return self.transcripts(folders)

    def children(self, transcript: Transcript) -> list[Transcript]:
        """Returns subagents' transcripts, which `transcripts` leaves out if listing is slow."""
        return []

    def find(self, session: str, hint: str = "") -> Transcript | None:
        """Returns one session's transcript. A `hint` outside the host's history is not followed."""
        found = [one for one in self.transcripts(None) if one.session == session]
        return max(found, key=lambda transcript: transcript.modified, default=None)

    def identify(self, path: str) -> list[Transcript]:
        """Returns the transcripts in a file that the user named, if it is of this host's kind."""
        return []

    def origin(self, transcript: Transcript) -> Origin | None:
        """Returns where the session was launched, or None until the transcript says."""
        return None

    def kept_in(self, transcript: Transcript) -> str:
        """Returns the host's folder by which `project adopt` takes it, if its origin has none."""
        return ""

    def read(self, transcript: Transcript, cursor: Cursor) -> Iterator[list[Item]]:
        """Reads on from `cursor`, changing it so that after any yield it is a place to resume."""
        return iter(())

    def midway(self, transcript: Transcript) -> Cursor | None:
        """Returns what a cursor needs, beside a place, to start in mid-file. None if it cannot."""
        return None

    def has_moved(self, transcript: Transcript) -> bool:
        """Says whether `read` will yield a `Move` anywhere in the transcript."""
        return False

    def lifetime(self) -> float:
        """Returns how many seconds the host keeps a transcript after its last change."""
        return NEVER

    def resume(self, session: str) -> list[str]:
        return [self.program, self.resumes_with, session] if self.resumes_with else []


class MixedHistory(History):
    """This history mixes all projects in the same folders, so ingest/discovery.py catalogs it."""

    def mixed_folders(self) -> dict[str, int]:
        """Returns those folders, each with its time in nanoseconds."""
        raise NotImplementedError

    def names_in(self, folder: str) -> list[str]:
        """Lists a mixed folder. Each name belongs to one launch folder, which never changes."""
        return [entry.name for entry in entries(folder) if entry.is_dir()]

    def origin_at(self, path: str) -> Origin | None:
        """Returns where the sessions at this path in a mixed folder were launched."""
        raise NotImplementedError

    def transcripts_at(self, paths: Sequence[str], folders: Sequence[str]) -> list[Transcript]:
        """Returns the transcripts at `paths`, which the catalog says are those of `folders`."""
        raise NotImplementedError

    def transcripts(self, folders: Sequence[str] | None) -> list[Transcript]:
        paths = [entry.path for mixed in self.mixed_folders() for entry in entries(mixed)]
        return self.transcripts_at(paths, ())


class Hook(Named):
    """This part reads a startup hook's payload and shapes its reply, as most hosts have them."""

    has_hook = False
    logs_compaction_first = True  # False if the hook runs before the compaction is on disk
    keeps_injected_text = True  # False if a resumed session has lost the card that it was given
    continues_after_clear = False  # True if a cleared session may carry on the one before

    def is_borrowed(self, payload: Mapping[str, Any]) -> bool:
        """Says whether another program found this host's hook in its settings and is running it."""
        return False

    def borrows(self, payload: Mapping[str, Any]) -> bool:
        """Says whether this host is running a hook that names another, and wants to be served."""
        return False

    def has_own_hook(self) -> bool:
        """Says whether a hook of its own serves it, so that a borrowed one must be silent."""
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
        """Gives `context` to the agent and `notice` to the user. Codex allows no other key."""
        reply: dict[str, Any] = {"systemMessage": notice} if notice else {}
        if context:
            reply["hookSpecificOutput"] = {
                "hookEventName": "SessionStart",
                "additionalContext": context,
            }
        return reply

    def newest_summary(self, transcript: Transcript) -> LoggedSummary | None:
        """Looks quickly at the end of a transcript, on a host that logs a compaction late."""
        return None

    def card_is_due(self, cursor: Cursor, part: int) -> bool | None:
        """Says whether the transcript read so far still lacks that part. None if it cannot tell."""
        return None


class Client(Named):
    """This part says who is calling, when the host's agent uses an MCP tool or its shell."""

    client = ""  # how its MCP client's name starts
    capabilities: tuple[str, ...] = ()  # the experimental MCP capabilities that it must be offered
    shuns_discovery = False  # True if it reads those only in `initialize`
    shell_variables: tuple[str, ...] = ()  # it sets these for the commands that its agent runs
    is_editor = False  # True if it also opens terminals for the user

    def recognises(self, meta: Mapping[str, Any]) -> bool:
        """Says whether an MCP call from a client of unknown name looks like this host's."""
        return False

    def caller(self, meta: Mapping[str, Any]) -> Caller:
        return Caller(server_folder(meta), self.name, process=platforms.host_process())

    def shell_session(self) -> str:
        """Returns the session whose agent is running this command, if the host says."""
        return ""

    def launch_session(self) -> str:
        """Returns the session in which this MCP server was started, if the host says."""
        return ""


class Wiring(Named):
    """This part knows the host's settings: what `install` changes, and where its rules are."""

    project_rules: tuple[str, ...] = ()  # patterns of the rules files in a project, bar AGENTS.md
    home_rules: tuple[str, ...] = (SHARED_RULES,)  # patterns of those in `home`
    rules_to_edit: tuple[str, ...] = ()  # files that it prefers to AGENTS.md; the first is created

    def wiring(self, executable: str, plugin: Path) -> Steps:
        """Returns the steps that connect it to `executable`. `plugin` is our marketplace folder."""
        return []

    def left_to_user(self) -> list[str]:
        """Returns what a wired host still needs that only the user can do."""
        return []

    def own_notes(self, root: str) -> Path | None:
        """Returns the folder of Markdown notes that the host keeps by itself for a project."""
        return None

    def own_memory(
        self, roots: Sequence[str], is_ours: Callable[[str], bool]
    ) -> "Iterator[HostMemory]":
        """Yields what the host remembers by itself that may be about the project at `roots`.

        It may yield too much, since the gateway checks the folders of each part with `is_ours`.
        """
        return iter(())


class ModelHost(Named):
    """A host has this part too if its program can serve as the model of `ask` and `dream`."""

    def as_model(self, run: Callable[[list[str]], str], scratch: Path) -> ModelCommand:
        """Returns how to make it answer its standard input with no tools, and save nothing.

        `run` gives its output for some arguments, and `scratch` is a folder that outlasts its use.
        """
        raise NotImplementedError


class Host(History, Hook, Client, Wiring):
    """A host is its four parts. As it stands, this is an MCP client that we do not know."""


def working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        cause = "The folder that moorline was started in is gone"
        raise Refused("binding", cause, "Start the agent again in the project's folder") from None


def named_folder() -> str:
    """Returns the project that the host's settings name for the server, if they do."""
    folder = os.environ.get(PROJECT_VARIABLE, "")
    return folder if os.path.isabs(folder) else ""  # a host may leave ${workspaceFolder} as it is


def is_shared_folder(folder: str) -> bool:
    """Editors start the servers of every project in one of these."""
    real = Path(os.path.realpath(folder))
    return real in (Path(real.anchor), Path(os.path.realpath(Path.home())))


def server_folder(meta: Mapping[str, Any]) -> str:
    """Returns where an MCP caller is, for a host that does not say with each call."""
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
    """Returns an id or a path, or "" unless a file system and SQLite can both take it."""
    value = payload.get(name)
    return value if isinstance(value, str) and is_storable(value) else ""


def is_storable(text: str) -> bool:
    return text.isprintable() or not re.search("[\0\ud800-\udfff]", text)


def folder_from(variable: str, default: str) -> Path:
    """Returns the folder that an environment variable names, or else `default` under home."""
    value = os.environ.get(variable, "")
    return Path(value) if os.path.isabs(value) else Path.home() / default


def inside(path: str, folders: Sequence[str] | None) -> bool:
    if folders is None:
        return True
    return is_under(os.path.realpath(path), folders)


def is_under(path: str, folders: Sequence[str]) -> bool:
    """Judges by the path's spelling alone."""
    spelled = os.path.normcase(os.path.join(path, ""))
    return any(spelled.startswith(os.path.normcase(os.path.join(one, ""))) for one in folders)


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """Lists a folder, which is empty if there is no such folder."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def stamped(folders: Iterable[str | Path]) -> dict[str, int]:
    """Returns the folders that exist, each with its time."""
    stamps = {}
    for folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError):
            stamps[str(folder)] = os.stat(folder).st_mtime_ns
    return stamps


def in_files(host: str, files: Sequence[tuple[str, str, str]]) -> list[Transcript]:
    """Returns a transcript for each (key, session, path) that exists.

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
