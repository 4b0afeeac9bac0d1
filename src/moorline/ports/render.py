"""This module renders records as compact text, the same for an agent and for a person.

Stored text is always quoted or set apart.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from moorline.limits import NOTE_BYTES
from moorline.pointer import Pointer
from moorline.records import Event, Evidence, Hit, Note, Resolution
from moorline.text import dates
from moorline.text.budget import bare, counted, indented, quoted

if TYPE_CHECKING:  # the early MCP handshake imports this module, and must not wait for these
    from moorline.operations.history import Stats
    from moorline.operations.recall import Relay


_PATH_PARTS = 3
_HEADING_BYTES = 50  # of a session's title, above its hits


def _listed(labels: Sequence[str]) -> str:
    """Joins the labels that are not empty with commas."""
    return ", ".join(filter(None, labels))


def _kind(note_type: str) -> str:
    return "note" if note_type == "note" else f"{note_type} note"


def label(found: Hit) -> str:
    if found.source == "file":
        _, _, line_number = found.pointer.rpartition(":")
        return f"{bare(found.paths[0])}:{line_number} (file)"
    day = local_day(found.date)
    if found.source == "note":
        labels = [found.project, _kind(found.kind), day]
    else:
        labels = [f"{found.speaker} {found.kind}", found.host, day]
        if found.paths:
            labels.append(bare(found.paths[0], 120))
    return f"{found.pointer} ({_listed([*labels, *found.flags])})"


def hit(found: Hit, limit: int = 700) -> str:
    return f"{label(found)}: {quoted(found.text, limit)}"


def local_day(iso: str) -> str:
    return dates.local(dates.seconds(iso))[:10]


def hits(found: Sequence[Hit]) -> str:
    return "\n".join(map(hit, found)) or "Nothing found."


def by_session(found: Sequence[Hit]) -> list[list[Hit]]:
    """Each session stands where its best hit does. A note stands alone."""
    groups: dict[object, list[Hit]] = {}
    key: object = None
    for one in found:
        if "later" not in one.flags:  # the later word stays under its hit, whatever its session
            key = (one.project, one.short_session or one.pointer)
        groups.setdefault(key, []).append(one)
    return list(groups.values())


def session_heading(found: Hit) -> str:
    where = _listed([found.project, found.host, local_day(found.date)])
    return f"{bare(found.short_session)} ({where})"


def hit_label(found: Hit, first: Hit) -> str:
    """Labels a hit under a session's heading, which gives the day of its `first` hit."""
    labels = [found.speaker if found.kind == "message" else found.kind]
    if found.short_session != first.short_session:
        labels += [f"in {bare(found.short_session)}", local_day(found.date)]
    elif local_day(found.date) != local_day(first.date):
        labels.append(local_day(found.date))
    if found.paths:
        labels.append(bare("/".join(found.paths[0].split("/")[-_PATH_PARTS:]), 120))
    return f"{found.pointer} {_listed([*labels, *found.flags])}"


def remarks(said: Sequence[str]) -> list[str]:
    return [f"Note: {'; '.join(said)}."] if said else []


def search_results(found: Sequence[Hit], said: Sequence[str] = ()) -> str:
    lines = remarks(said)
    for group in by_session(found):
        first = group[0]
        if not first.short_session:
            lines.append(hit(first))
            continue
        lines.append(f"{session_heading(first)}: {quoted(first.session_title, _HEADING_BYTES)}")
        lines += [f"  {hit_label(one, first)}: {quoted(one.text)}" for one in group]
    return "\n".join(lines if found else ["Nothing found.", *lines])


def resolution(result: Resolution, most: int = 3) -> str:
    if not result.hits:
        return f"{bare(result.name)}: not found. Tried: {'; '.join(result.tried)}."
    lines = [f"{bare(result.name)}, by {result.hits[0].rung}:"]
    lines += [f"  {hit(found)}" for found in result.hits[:most]]
    return "\n".join(lines)


def findings(results: Sequence[Resolution], limit: int = 400) -> str:
    if not results:
        return "No unexplained names."
    lines = [f"  {bare(result.name)}: {hit(result.hits[0], limit)}" for result in results]
    return "\n".join(["Used without explanation, and what history says:", *lines])


def relayed(result: "Relay") -> str:
    if result.hits:
        outcome = hits(result.hits)
    elif result.complete:
        outcome = (
            "Not found in this project's archived history, though it may be there in other words. "
            "The log below says what was covered, and how loosely."
        )
    else:
        outcome = "Not found so far, and time ran out. Call again with this tried-log to go on."
    tried = [f"  {quoted(line, 500)}" for line in result.tried]
    return "\n".join([outcome, "Tried:", *tried])


def event_label(event: Event) -> str:
    labels = [f"{event.speaker} {event.kind}"]
    if event.tool:
        labels.append(bare(event.tool, 80))
    labels.append(dates.iso(event.time))
    if event.status and event.status > 0:
        labels.append(f"exit {event.status}")
    if event.rewound:
        labels.append("rewound")
    if event.subagent:
        labels.append("subagent")
    return f"{event.pointer} ({_listed(labels)})"


def timeline(events: Sequence[Event]) -> str:
    return "\n".join(f"{event_label(event)}: {quoted(event.text, 300)}" for event in events)


def state(note: Note) -> list[str]:
    labels: list[str] = []
    if note.status != "active":
        successor = f" by {note.superseded_by}" if note.superseded_by else ""
        labels.append(f"{note.status}{successor}")
    if note.pinned:
        labels.append("pinned")
    if note.stale:
        labels.append(f"stale? {note.stale}")
    if note.origin:
        labels.append(f"imported from {bare(note.origin, 80)}")
    return labels


def whole(item: Note | Event) -> tuple[str, str]:
    """Returns a one-line heading, and everything else."""
    if isinstance(item, Event):
        where = f"{item.host} session {bare(item.session)}"
        return f"{event_label(item)} in {where}. Quoted history follows.", indented(item.text)
    if Pointer.parse(item.pointer).is_host_memory:
        labels = [f"{item.origin}'s own memory", local_day(item.updated), bare(item.title, 300)]
        return f"{item.pointer} ({_listed(labels)}). Quoted memory follows.", indented(item.content)
    labels = [
        _kind(item.type),
        f"revision {item.revision}",
        f"by {item.author}",
        f"verified {item.verified}",
        *state(item),
    ]
    heading = f"{item.pointer} ({_listed(labels)}). Quoted memory follows."
    details = "\n".join(_details(item))
    return heading, "\n\n".join(filter(None, [details, indented(item.content)]))


def _details(note: Note) -> list[str]:
    lines = list(map(_evidence, note.evidence))
    if note.title != note.content:
        lines.insert(0, f"Title: {quoted(note.title)}")
    if note.topic_key:
        lines.append(f"Topic key: {bare(note.topic_key, NOTE_BYTES)}")
    depends_on = [bare(path) for path, _ in note.files]
    if note.expires:
        depends_on.append(note.expires)
    if note.stale_when:
        depends_on.append(quoted(note.stale_when))
    if depends_on:
        lines.append(f"Goes stale with: {_listed(depends_on)}")
    return lines


def _evidence(item: Evidence) -> str:
    whose = "the user's words" if item.speaker == "user" else item.speaker
    return f"Evidence, {whose} ({item.pointer or 'not in this archive'}): {quoted(item.quote)}"


def changed(note: Note) -> str:
    if note.change == "unchanged":
        return f"{note.pointer} is already so; nothing was stored."
    text = f"{note.change.capitalize()} {note.pointer}"
    if note.revision > 1:
        text += f", revision {note.revision}"
    if note.evidence and note.change in ("saved", "updated"):
        sources = [f"{item.pointer} ({item.speaker})" for item in note.evidence]
        text += f". Evidence: {_listed(sources)}"
    return f"{text}."


def stats(figures: "Stats") -> str:
    notes = f"{figures.notes:,} ({figures.stale_notes:,} stale)"
    history = f"{counted(figures.events, 'event')} in {counted(figures.sessions, 'session')}"
    health = f"history is incomplete: {figures.gap}" if figures.gap else "good"
    lines = [
        f"Project {figures.project}: {', '.join(map(bare, figures.folders))}",
        f"Notes: {notes}, and {figures.personal_notes:,} personal",
        f"History ({figures.history}): {history}",
        f"Store: {figures.store} ({figures.bytes / 1e6:.1f} MB)",
        f"Health: {health}",
    ]
    if figures.granted:
        lines.append(f"May read the notes of: {', '.join(figures.granted)}")
    return "\n".join(lines)
