"""This module finds sessions, reads one, and says which of them changed a file."""

import os
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from moorline import hosts, limits, platforms
from moorline.errors import Invalid, NotFound
from moorline.gateway import pointers
from moorline.gateway.door import Access
from moorline.operations.inputs import between, bounded
from moorline.pointer import LOCAL_POINTER
from moorline.recall.evidence import repointed
from moorline.recall.sessions import blame, conversation, listing
from moorline.recall.sessions.blame import Blamed as Blamed
from moorline.recall.sessions.blame import Change as Change
from moorline.recall.sessions.conversation import Entry as Entry
from moorline.recall.sessions.listing import SessionReader, Wanted
from moorline.recall.sessions.listing import SessionSummary as SessionSummary
from moorline.recall.sources import Sources
from moorline.records import Event, Session
from moorline.text import paths
from moorline.text.budget import bare

# As in 412, #412, team/shop#412 and https://github.com/team/shop/pull/412/files.
_PULL_REQUEST = (
    r"(?:#|(?:https?://)?(?:[\w-]+\.[\w.:-]+/)?(?P<repository>\S+?)"
    r"(?:#|/(?:-/)?(?:pull|merge_requests)/))?(?P<number>\d{1,7})(?:[/#?]\S*)?"
)
# What editors, compilers and GitHub put after a path: :120, :120:5, :120-130 and #L120.
_LINE = r"(?::\d+(?:[:,-]\d+)?:?|#L\d+(?:-L?\d+)?)$"
_LAST = "last"


class Conversation(NamedTuple):
    """`focus` is the place among `entries` of the event that was asked for, if one was."""

    session: SessionSummary
    entries: tuple[Entry, ...]
    focus: int | None
    resume: str  # the host's own command, for a shell; empty if it cannot
    gap: str = ""  # why history was incomplete, if it was


def wanted(
    access: Access,
    words: str = "",
    *,
    since: str = "",
    until: str = "",
    branch: str = "",
    path: str = "",
    pr: str | int = "",
    host: str = "",
    subagents: bool = False,
) -> Wanted:
    words = bounded(words, limits.QUERY_CHARS, "The query").strip()
    named = re.fullmatch(r"(?i)(?:PR ?)?(#?\d{1,7}|\S+/(?:pull/|\S+#)\d{1,7})", words)
    if named and not words.isdecimal() and not pr:
        words, pr = "", named[1]
    repository, number = _pull_request(str(pr))
    return Wanted(
        words,
        *between(since, until),
        branch=bounded(branch, limits.NAME_CHARS, "The branch"),
        path=_in_project(access, bounded(path, limits.QUERY_CHARS, "The path")),
        pull_request=number,
        host=host and hosts.named(host).name,
        subagents=subagents,
        repository=repository,
    )


def _pull_request(given: str) -> tuple[str, int]:
    """Returns the repository, if one is named, and the number."""
    if not given:
        return "", 0
    if not (named := re.fullmatch(_PULL_REQUEST, given)):
        raise Invalid(f"{bare(given, 60)} is not a pull request", "Give its number or URL")
    return named["repository"] or "", int(named["number"])


def _in_project(access: Access, path: str) -> str:
    """Makes a path relative to the working tree. A name that is no file here matches anywhere."""
    if not path:
        return ""
    path = re.sub(_LINE, "", path) or path
    whole = os.path.realpath(os.path.join(access.caller.folder, path))
    if (os.path.isabs(path) or os.path.exists(whole)) and Path(whole).is_relative_to(access.folder):
        return paths.shown(whole, access.folder)
    return paths.shown(path, access.folder)


def listed(sources: Sources, asked: Wanted, limit: int) -> list[SessionSummary]:
    readers = islice(listing.found(sources, asked), None if limit < 0 else limit)
    return [reader.summary() for reader in readers]


def blamed(sources: Sources, asked: Wanted, limit: int) -> list[Blamed]:
    if asked.path in ("", "."):
        raise Invalid("No file was named", "Give a file or a folder within the project")
    return [blame.of(reader, asked.path) for reader in islice(listing.found(sources, asked), limit)]


def read(access: Access, sources: Sources, id: str) -> Conversation:
    session, event = _named(access, sources, id.strip())
    reader = SessionReader(sources, session, Wanted())
    entries = list(conversation.entries(sources.archive, session, reader.checkout))
    focus = conversation.place_of(entries, event) if event else None
    command = resume(access, sources, session)
    return Conversation(reader.summary(), tuple(entries), focus, command, sources.gap)


def _named(access: Access, sources: Sources, id: str) -> tuple[Session, Event | None]:
    """A note stands for the first event that it cites, and "last" for the newest session."""
    if id.lower() == _LAST:
        return _newest(sources), None
    if not re.fullmatch(LOCAL_POINTER, id.lower()) or sources.archive.sessions_named(id):
        return pointers.session(sources.archive, id), None
    if id[0] not in "hH":
        note = repointed(sources.archive, pointers.note(access, id)[1])
        cited = [item.pointer for item in note.evidence if item.pointer]
        if not cited:
            raise NotFound(f"{note.pointer} cites no event here", "Give a session or an event")
        id = cited[0]
    event = pointers.event(access, id)
    session = sources.archive.session(event.host, event.session)
    assert session
    return session, event


def _newest(sources: Sources) -> Session:
    """Passes over scripted runs, unless there is nothing else."""
    newest = sources.archive.activity.attended(1) or sources.archive.sessions(1)
    if not newest:
        raise NotFound("This project has no session yet", "`moorline doctor` says which hosts work")
    return newest[0]


def resume(access: Access, sources: Sources, session: Session) -> str:
    """A subagent is resumed through the session that it worked for."""
    arguments = hosts.named(session.host).resume(session.parent or session.name)
    if not arguments:
        return ""
    launched = [one.value for one in sources.archive.facts(session.id) if one.name == "launched"]
    if launched and os.path.realpath(launched[-1]) != os.path.realpath(access.caller.folder):
        return platforms.to_type(arguments, launched[-1])
    return platforms.to_type(arguments)
