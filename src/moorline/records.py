"""This module holds the records that pass between layers.

Callers read them by attribute: a release may add fields.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

from moorline.pointer import Pointer, event_pointer

Speaker = Literal["user", "agent", "tool", "host"]
Kind = Literal["message", "call", "result", "plan", "summary", "compaction"]
ToolAction = Literal["run", "read", "edit", "create", "search", "delegate", "memory"]
# A subagent's assignment; a question put to the user, or its answer; the reason for refusing a
# call; the host's own account of the goal and the next step.
MessageAction = Literal["task", "ask", "refuse", "recap"]
# A plan in prose, before and after the user's approval; a goal. A list of steps has no action.
PlanAction = Literal["propose", "approve", "goal"]
Action = Literal["", ToolAction, MessageAction, PlanAction]
Scope = Literal["project", "personal"]
Status = Literal["active", "retracted", "superseded"]
Actor = Literal["user", "agent"]
Author = Literal[Actor, "dream", "import"]
FactName = Literal[
    "branch",
    "folder",
    "title",
    "pull request",
    "continues",
    "continued in",
    "imported",
    "launched",
    "scripted",
]
SPEAKERS: tuple[str, ...] = get_args(Speaker)
KINDS: tuple[str, ...] = get_args(Kind)

# A reader's place in a transcript. It is stored as JSON without redaction, so it holds numbers and
# flags only. Each module that keeps something in it declares its own keys as a TypedDict, and
# reads and writes them through that type.
Cursor = dict[str, Any]

# How an edit's two halves are set apart in its text.
REPLACED, WITH = "\n[replaced]\n", "\n[with]\n"
REFUSED = "The user did not allow this."  # the result of a call that the user turned down
OUTSIDE_SANDBOX = ", outside the sandbox"  # ends the tool's name, in a call that asked for that
UNVERIFIED = "unverified"  # the speaker of a quote that this project's history does not hold
HEADER = "moorline memory for "  # opens all injected text, so that readers know an echo of it


class Transcript(NamedTuple):
    """A transcript is one session's history as its host keeps it."""

    host: str
    key: str  # names the transcript even after it moves
    session: str
    path: str
    stamp: str  # changes whenever the content does
    modified: float


class Origin(NamedTuple):
    """An origin is where a transcript says that it was launched, and whose subagent it is."""

    folder: str
    parent: str = ""
    moved_to: str = ""  # where the user has since taken the session
    remote: str = ""  # the URL of the repository's remote, as the host recorded it

    @property
    def latest(self) -> str:
        return self.moved_to or self.folder


class Period(NamedTuple):
    """A period is a stretch of time, in seconds since the epoch."""

    began: float
    ended: float


class Claim(NamedTuple):
    """A claim is a project's share of a transcript. `holds` judges each folder that the session
    moves to.
    """

    folder: str
    from_start: bool
    holds: Callable[[str], bool]
    arrived: Callable[[], None]  # is called where the session comes in from another project
    pauses: tuple[Period, ...]  # when memory was off
    written: float  # the time of anything before the transcript's first date


class Fingerprints(NamedTuple):
    """These are what tells a repository from others. Any of them may be missing."""

    birth: str = ""  # the same for as long as its git directory, or plain folder, lives
    remote: str = ""  # a hash
    commits: tuple[str, ...] = ()
    pushed: tuple[str, ...] = ()  # the hashes of the remotes to which its work was pushed
    work: tuple[str, ...] = ()  # commits made in it; outside git, hashes of its files' times


class RawEvent(NamedTuple):
    """A raw event is an event as a reader found it, before redaction."""

    key: int
    record: str
    time: float
    speaker: Speaker
    kind: Kind
    text: str
    tool: str = ""
    action: Action = ""
    paths: tuple[str, ...] = ()
    status: int | None = None
    call: int = 0  # the same number on a call and on its result
    kept: tuple[str, ...] = ()  # on a compaction: the user's messages that the host provably kept
    of_subagent: bool = False  # a subagent's record inside its parent's file


class Rewind(NamedTuple):
    """The session's events from key `first` to key `last` were taken back.

    With no `first`, all of them.
    """

    first: int = 0
    last: int = 0
    until: int = 0  # the key of an event before which it stops, if that comes sooner
    undone: bool = False  # the events were continued after all, and are live again
    keeps_compactions: bool = False  # for a host that has only its latest one on disk


class Skip(NamedTuple):
    """A skip is a record that could not be read, for `doctor` to count."""

    reason: str


class SessionFact(NamedTuple):
    """A fact is something that a host records about a session, outside its conversation.

    `folder` is where the agent works, `pull request` is a URL, and `continues` is the id of the
    session whose work this one carries on. `launched` is the folder by which the session is this
    project's. `scripted` is "yes" when a program ran the host, with no person to type. It is
    "no" once a person has taken such a session over. A later fact of the same name outranks an
    earlier one. `continued in` is the id of the copy in which the host went on with the session.
    `imported` says that all up to the fact's time was copied from another host.
    """

    name: FactName
    value: str
    time: float = 0.0


class Move(NamedTuple):
    """The user took the session to another folder, which may be another project's."""

    folder: str


Item = RawEvent | Rewind | Skip | SessionFact | Move


class Event(NamedTuple):
    """An event is one step of an archived session. `time` is in seconds since the epoch, and 0 when
    the host gave none.
    """

    id: int
    key: int
    record: str
    host: str
    session: str
    subagent: bool
    time: float
    speaker: Speaker
    kind: Kind
    tool: str
    action: Action
    paths: tuple[str, ...]
    status: int | None
    call: int | None  # on a result: the id of its call
    rewound: bool
    text: str

    @property
    def pointer(self) -> str:
        return event_pointer(self.id)


class Session(NamedTuple):
    id: int
    host: str
    name: str
    parent: str
    started: float
    updated: float


class Evidence(NamedTuple):
    """Evidence is a quote that was found in history. With `project` and `key` it outlives its
    pointer.
    """

    quote: str
    pointer: str = ""
    speaker: str = ""
    project: str = ""
    key: str = ""


class Note(NamedTuple):
    """This is one revision of a note. Dates are ISO 8601, in UTC."""

    title: str
    content: str
    type: str = "note"
    scope: Scope = "project"
    topic_key: str = ""
    evidence: tuple[Evidence, ...] = ()
    verified: str = ""
    stale_when: str = ""
    files: tuple[tuple[str, str], ...] = ()  # each path that the note depends on, with its sha256
    expires: str = ""
    pinned: bool = False
    status: Status = "active"
    superseded_by: str = ""
    author: Author = "user"
    origin: str = ""  # where an imported note came from
    uuid: str = ""
    created: str = ""
    updated: str = ""
    # Set when the note is read, and never stored in a revision:
    pointer: str = ""
    revision: int = 0
    change: str = ""
    last_read: str = ""
    stale: str = ""

    @property
    def number(self) -> int:
        """Returns the number in a saved note's pointer."""
        return Pointer.parse(self.pointer).number

    @property
    def is_granted(self) -> bool:
        """Tells whether the note belongs to another project, which the user let this one read."""
        return bool(self.pointer and Pointer.parse(self.pointer).project)

    def texts(self) -> list[str]:
        """Returns every field that holds free text."""
        fields = [self.title, self.content, self.type, self.topic_key, self.stale_when, self.origin]
        return [*fields, *(item.quote for item in self.evidence), *(path for path, _ in self.files)]

    def with_text(self, change: Callable[[str], str]) -> "Note":
        """Returns the note with `change` applied to every field that holds free text."""
        return self._replace(
            title=change(self.title),
            content=change(self.content),
            type=change(self.type),
            topic_key=change(self.topic_key),
            stale_when=change(self.stale_when),
            origin=change(self.origin),
            evidence=tuple(item._replace(quote=change(item.quote)) for item in self.evidence),
            files=tuple((change(path), digest) for path, digest in self.files),
        )


class Hit(NamedTuple):
    """A hit is a pointer with an excerpt. `source` is note, history, file or host (its memory)."""

    pointer: str
    source: str
    text: str
    speaker: str = ""
    kind: str = ""
    record: str = ""
    session: str = ""
    host: str = ""
    date: str = ""
    paths: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    score: float = 0.0
    rung: str = ""
    short_session: str = ""  # enough of the session's id to name it
    session_title: str = ""
    project: str = ""  # in a search of every project


class Filters(NamedTuple):
    """Filters narrow a search. `since` and `until` are seconds since the epoch."""

    session: str = ""
    host: str = ""
    speaker: str = ""
    kind: str = ""
    path: str = ""
    since: float = 0.0
    until: float = 0.0
    type: str = ""
    scope: str = ""


class Resolution(NamedTuple):
    name: str
    hits: tuple[Hit, ...]
    tried: tuple[str, ...]


class Caller(NamedTuple):
    """A caller is who is asking, as far as the host says."""

    folder: str
    host: str = ""
    session: str = ""
    process: int = 0  # the host's process id
    launched: str = ""  # where that process began, if its session may since have moved


class HookRequest(NamedTuple):
    caller: Caller
    source: str
    transcript: str = ""
    event: str = ""
    subagent: str = ""  # the session name of the subagent that compacted
    turn: str = ""  # the host's id of the prompt being answered
    scripted: bool = False  # a program runs the host, and no person is watching


class LoggedSummary(NamedTuple):
    """This says where a compaction's summary stands in a transcript."""

    record: str
    end: int  # the length of the transcript up to and including it
    work_follows: bool  # whether the agent has replied since


class SyncReport(NamedTuple):
    transcripts: int = 0
    events: int = 0
    complete: bool = True
    problems: tuple[str, ...] = ()
    skipped: int = 0  # records that could not be read


def plain(value: Any) -> Any:
    """Returns `value` with every record turned into a dict, ready for `json.dumps`."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value
