"""This module reads all that `moorline view` shows in one request, and saves the page."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from moorline import files, platforms
from moorline.curate.dream import proposals
from moorline.errors import Invalid
from moorline.gateway import audit, pointers
from moorline.gateway.door import Access
from moorline.ingest.progress import Progress
from moorline.operations import catch_up, dreams, sessions
from moorline.operations.brief import Line
from moorline.operations.history import OpenEnd, Stats
from moorline.operations.hook import injection
from moorline.operations.memory import Memory
from moorline.pointer import Pointer, event_ids
from moorline.recall import links
from moorline.recall.injected import replay, summary_losses
from moorline.recall.sessions import conversation, titles
from moorline.recall.sessions.conversation import Entry as Entry
from moorline.recall.sessions.listing import SessionReader, SessionSummary, Wanted
from moorline.recall.sources import Sources
from moorline.records import Event, Note, Session
from moorline.text import dates

SESSIONS = 200
CONVERSATION_CHARS = 8_000_000  # of all conversations together, the newest first
MESSAGE_CHARS = 8_000
AUDIT_ENTRIES = 300
_ENTRY_OVERHEAD_CHARS = 100
_OWN_TITLE = b": moorline memory</title>"  # near the top of every release's page


class Compaction(NamedTuple):
    loss: summary_losses.Loss
    card: str  # it is rebuilt now, and is empty if nothing came before the compaction


class Change(NamedTuple):
    """A change is a commit, or the last edit of a file."""

    name: str  # the hash or the path
    subject: str
    pointer: str
    date: str


class Subagent(NamedTuple):
    title: str
    command: str  # it prints the conversation


class Shown(NamedTuple):
    summary: SessionSummary
    entries: list[Entry]  # the newest that there was room for
    is_whole: bool
    compactions: dict[str, Compaction]  # by pointer, oldest first
    resume: str
    commits: list[Change]
    files: list[Change]
    subagents: list[Subagent]


class Occurrence(NamedTuple):
    """This is what one session contributes to a line of the brief."""

    quote: str
    pointer: str
    date: str
    session: str  # its short id
    title: str


class BriefLine(NamedTuple):
    line: Line
    occurrences: list[Occurrence]


class Revision(NamedTuple):
    note: Note
    next_change: list[str]  # the lines of a diff from it to the revision after it


class View(NamedTuple):
    stats: Stats
    sessions: list[Shown]
    notes: list[Note]
    revisions: dict[str, list[Revision]]  # the earlier ones by pointer, newest first
    proposals: list[tuple[proposals.Proposal, bool]]  # each with whether it is outdated
    audit: list[dict[str, Any]]  # newest first
    cited: list[Event]  # what notes and the dream point at outside the conversations
    draft_id: str
    brief: list[BriefLine] | None  # None if the policy turns it off
    open_ends: list[OpenEnd]


def open_view(memory: Memory, progress: Progress) -> View:
    """Reads what the page shows. It logs one view, and no note as read."""
    access = memory._access
    stats, notes = memory.history.stats(), memory.notes.list(inactive=True)
    draft = memory.dreams.pending()
    pending = draft.proposals if draft else ()
    lines, ends = memory.brief.lines(), memory.history.open_ends()
    with access.gate.audited("view", access.audit):
        access.audit.log("view")
        sources = catch_up.sources(access, index_seconds=0)
        shown = _Conversations(access, sources).newest(progress)
        revisions = {note.pointer: _earlier(access, note) for note in notes}
        earlier = [revision.note for each in revisions.values() for revision in each]
        proposed = [change.after for item in pending for change in item.changes]
        wanted = _cited_by([*notes, *earlier, *proposed])
        wanted |= {item.quote.pointer for item in pending if item.quote}
        wanted -= {entry.pointer for one in shown for entry in one.entries}
        ids = sorted(event_ids(wanted))
        brief = [BriefLine(line, _occurrences(sources, line)) for line in lines]
        return View(
            stats,
            shown,
            notes,
            revisions,
            [(item, dreams.is_outdated(access, item)) for item in pending],
            audit.entries([access.store], AUDIT_ENTRIES, access.gate.redact)[::-1],
            sources.archive.events(ids),
            draft_id=draft.id if draft else "",
            brief=brief if memory.brief.is_on else None,
            open_ends=list(ends),
        )


class _Conversations:
    def __init__(self, access: Access, sources: Sources) -> None:
        self._access, self._sources = access, sources
        self._room = CONVERSATION_CHARS
        self._children: dict[tuple[str, str], list[Session]] = defaultdict(list)
        for session in reversed(sources.archive.sessions(subagents=True)):
            self._children[session.host, session.parent].append(session)

    def newest(self, progress: Progress) -> list[Shown]:
        listed = self._sources.archive.sessions(SESSIONS)
        shown = []
        for session in listed:
            shown.append(self._shown(session))
            progress("Reading sessions", len(shown), len(listed))
        return shown

    def _shown(self, session: Session) -> Shown:
        reader = SessionReader(self._sources, session, Wanted())
        held: list[Entry] = []
        if self._room > 0:
            entries = conversation.entries(self._sources.archive, session, reader.checkout)
            for entry in reversed(list(entries)):
                self._room -= min(len(entry.text), MESSAGE_CHARS) + _ENTRY_OVERHEAD_CHARS
                if self._room <= 0:
                    break
                held.append(entry)
        held.reverse()
        compacted = [entry.pointer for entry in held if entry.kind == "compaction"]
        is_whole, summary = self._room > 0, reader.summary()
        return Shown(
            summary,
            held,
            is_whole,
            compactions={pointer: self._compaction(session, pointer) for pointer in compacted},
            resume=sessions.resume(self._access, self._sources, session),
            commits=_commits(self._sources, summary),
            files=_files(reader, summary),
            subagents=list(map(self._subagent, self._children[session.host, session.name])),
        )

    def _compaction(self, session: Session, pointer: str) -> Compaction:
        archive = self._sources.archive
        outline = archive.outline(session.id)
        position = outline.ids().index(Pointer.parse(pointer).number)
        card = ""
        if position:
            wording = injection.wording_of(self._access)
            _, card = replay.rebuilt(self._sources, wording, session, outline, position)
        loss = summary_losses.at(archive, outline, position, card)
        self._room -= len(card) + len(loss.summary)
        return Compaction(loss, card)

    def _subagent(self, session: Session) -> Subagent:
        command = platforms.to_type(["moorline", "show", session.name])
        return Subagent(titles.title(self._sources.archive, session), command)


def _events(sources: Sources, wanted: Iterable[str]) -> dict[str, Event]:
    return {event.pointer: event for event in sources.archive.events(event_ids(wanted))}


def _commits(sources: Sources, summary: SessionSummary) -> list[Change]:
    events = _events(sources, (commit.pointer for commit in summary.commits))
    return [
        Change(hash[:8], subject, pointer, dates.iso(events[pointer].time))
        for hash, subject, pointer in summary.commits
    ]


def _files(reader: SessionReader, summary: SessionSummary) -> list[Change]:
    last = {path: call for call, path in reader.edits}
    return [
        Change(path, "", last[path].pointer, dates.iso(last[path].time)) for path in summary.files
    ]


def _occurrences(sources: Sources, line: Line) -> list[Occurrence]:
    archive, found = sources.archive, []
    events = _events(sources, (quote.pointer for quote in line.quotes))
    for pointer, quote in line.quotes:
        event = events.get(pointer)
        if event and (session := archive.session(event.host, event.session)):
            name, title = archive.short_name(session), titles.title(archive, session)
            found.append(Occurrence(quote, pointer, dates.iso(event.time), name, title))
    return sorted(found, key=lambda occurrence: occurrence.date, reverse=True)


def _earlier(access: Access, note: Note) -> list[Revision]:
    if note.revision == 1:
        return []
    store, _ = pointers.note(access, note.pointer)
    pairs = pairwise(store.revisions(note.number))
    return [Revision(old, proposals.difference(old, new)) for old, new in pairs][::-1]


def _cited_by(notes: Iterable[Note]) -> set[str]:
    cited: set[str] = set()
    for note in notes:
        cited.update(links.targets(note.content), (item.pointer for item in note.evidence))
    return cited


def destination(memory: Memory, output: Path | None) -> Path:
    """Returns the page's path: by default beside the store, where an erasure removes it too."""
    path = (output or Path(memory.projects.current().store, "view.html")).absolute()
    if path.exists() and not (path.is_file() and _may_be_replaced(path)):
        raise Invalid(f"{path} exists and is not a page of moorline's", "Give another name")
    return path


def _may_be_replaced(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2_000).lstrip()
    return not start or (start.startswith(b"<!doctype html>") and _OWN_TITLE in start)


def save_view(path: Path, page: str) -> None:
    files.replace(path, page.encode(errors="replace"))
