"""Records as compact text, the same for an agent and for a person. Stored text is always quoted or set apart."""

from collections.abc import Sequence

from moorline.operations.history import SessionSummary, Stats
from moorline.recall.relay import Relay
from moorline.records import Event, Evidence, Hit, Note, Resolution
from moorline.text import dates
from moorline.text.budget import bare, counted, quoted, when


def hit(found: Hit, limit: int = 700) -> str:
    if found.source == "file":
        return f"{bare(found.paths[0])}:{found.pointer.rpartition(':')[2]} (file): {quoted(found.text, limit)}"
    if found.source == "note":
        label = f"{_kind(found.kind)}, {found.date[:10]}"
    else:
        where = [bare(path, 120) for path in found.paths[:1]]
        label = ", ".join(
            filter(None, [f"{found.speaker} {found.kind}", found.host, found.date[:10], *where])
        )
    return f"{found.pointer} ({', '.join([label, *found.flags])}): {quoted(found.text, limit)}"


def _kind(note_type: str) -> str:
    return "note" if note_type == "note" else f"{note_type} note"


def hits(found: Sequence[Hit]) -> str:
    return "\n".join(map(hit, found)) or "Nothing found."


def resolution(result: Resolution, most: int = 3) -> str:
    if not result.hits:
        return f"{bare(result.name)}: not found. Tried: {'; '.join(result.tried)}."
    return "\n".join(
        [
            f"{bare(result.name)}, by {result.hits[0].rung}:",
            *(f"  {hit(one)}" for one in result.hits[:most]),
        ]
    )


def findings(results: Sequence[Resolution], limit: int = 400) -> str:
    lines = [f"  {bare(result.name)}: {hit(result.hits[0], limit)}" for result in results]
    return (
        "\n".join(["Used without explanation, and what history says:", *lines])
        if lines
        else "No unexplained names."
    )


def relayed(result: Relay) -> str:
    if result.hits:
        outcome = hits(result.hits)
    elif result.complete:
        outcome = "Not in this project's archived history. The log below says what was covered, and how loosely."
    else:
        outcome = "Not found so far, and time ran out. Call again with this tried-log to go on."
    return "\n".join([outcome, "Tried:", *(f"  {quoted(line, 500)}" for line in result.tried)])


def event_label(event: Event) -> str:
    parts = [
        f"{event.speaker} {event.kind}",
        event.tool and bare(event.tool, 80),
        dates.iso(event.time),
    ]
    parts += (
        when((event.status or 0) > 0, f"exit {event.status}")
        + when(event.rewound, "rewound")
        + when(event.subagent, "subagent")
    )
    return f"{event.pointer} ({', '.join(filter(None, parts))})"


def timeline(events: Sequence[Event]) -> str:
    return "\n".join(f"{event_label(event)}: {quoted(event.text, 300)}" for event in events)


def _evidence(item: Evidence) -> str:
    whose = "the user's words" if item.speaker == "user" else item.speaker
    return f"Evidence, {whose} ({item.pointer or 'not in this archive'}): {quoted(item.quote)}"


def state(note: Note) -> list[str]:
    labels = when(
        note.status != "active",
        f"{note.status} by {note.superseded_by}" if note.superseded_by else note.status,
    )
    labels += when(note.pinned, "pinned") + when(note.stale, f"stale? {note.stale}")
    return labels + when(note.origin, f"imported from {bare(note.origin, 80)}")


def whole(item: Note | Event) -> tuple[str, str]:
    """A one-line heading, and everything else."""
    if isinstance(item, Event):
        return (
            f"{event_label(item)} in {item.host} session {bare(item.session)}. Quoted history follows.",
            item.text,
        )
    about = [
        _kind(item.type),
        f"revision {item.revision}",
        f"by {item.author}",
        f"verified {item.verified}",
        *state(item),
    ]
    details = [f"Title: {quoted(item.title)}", *map(_evidence, item.evidence)]
    details += when(item.topic_key, f"Topic key: {bare(item.topic_key, 16_384)}")
    depends = [
        *(bare(path) for path, _ in item.files),
        item.expires,
        item.stale_when and quoted(item.stale_when),
    ]
    details += when(any(depends), f"Goes stale with: {', '.join(filter(None, depends))}")
    return f"{item.pointer} ({', '.join(about)}). Quoted memory follows.", "\n".join(
        [*details, "", item.content]
    )


def changed(note: Note) -> str:
    if note.change == "unchanged":
        return f"{note.pointer} is already so; nothing was stored."
    text = (
        f"{note.change.capitalize()} {note.pointer}"
        + (f", revision {note.revision}" if note.revision > 1 else "")
        + "."
    )
    quotes = [
        f"{item.pointer} ({item.speaker})"
        for item in note.evidence
        if note.change in ("saved", "updated")
    ]
    return text + (f" Evidence: {', '.join(quotes)}." if quotes else "")


def session(summary: SessionSummary) -> str:
    counts = f"{counted(summary.events, 'event')}, {counted(summary.compactions, 'compaction')}"
    time = summary.updated[:16].replace("T", " ")
    return f"{bare(summary.id)} ({summary.host}, {time}, {counts}): {quoted(summary.opening)}"


def stats(figures: Stats) -> str:
    lines = [
        f"Project {figures.project}: {', '.join(map(bare, figures.folders))}",
        f"Notes: {figures.notes:,} ({figures.stale_notes:,} stale), and {figures.personal_notes:,} personal",
        f"History ({figures.history}): {counted(figures.events, 'event')} in {counted(figures.sessions, 'session')}",
        f"Store: {figures.store} ({figures.bytes / 1e6:.1f} MB)",
        f"Health: {f'history is incomplete: {figures.gap}' if figures.gap else 'good'}",
    ]
    return "\n".join(
        lines + when(figures.granted, f"May read the notes of: {', '.join(figures.granted)}")
    )
