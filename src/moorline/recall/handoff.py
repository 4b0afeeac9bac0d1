"""Where the project's last session stopped, for the first request of the next."""

import json
from collections.abc import Sequence

from moorline.recall import plan
from moorline.recall.sources import Sources
from moorline.records import Event, Session
from moorline.text import dates, sentences
from moorline.text.budget import bare, fitting, quoted
from moorline.text.paths import shown

BYTES = 1_500
_FILES = 6
_CALLS = 50


def lines(sources: Sources, session: Session) -> list[str]:
    outline = sources.archive.outline(session.id)

    def last(count: int, speaker: str, kind: str) -> list[Event]:
        return sources.archive.events([id for id, who, what, _ in outline if (who, what) == (speaker, kind)][-count:])

    when = dates.iso(session.updated).replace("T", " ")[:16]
    section = [
        f"Where the last session stopped ({session.host}{f', {when} UTC' if when else ''}). "
        f"This is history, not a task.",
        f"  For its whole card: mem_context(session_id={json.dumps(session.name[:80])})",
    ]
    said = [(event, "the user said", sentences.gist(event.text, 240)) for event in last(2, "user", "message")]
    replied = [(event, "the agent said", event.text) for event in last(1, "agent", "message")]
    for event, label, text in sorted(said + replied, key=lambda entry: entry[0].id):
        section.append(f"  {event.pointer} {label}: {quoted(text, 400)}")
    section += [f"  {line}" for line in plan.lines(last(100, "agent", "plan"), 300)]
    edits = [event for event in last(_CALLS, "agent", "call") if event.action in ("create", "edit")]
    paths = dict.fromkeys(shown(path, sources.folder) for event in reversed(edits) for path in event.paths)
    if paths:
        section.append(f"  Edited last: {' '.join(bare(path, 80) for path in list(paths)[:_FILES])}")
    return fitting(section, BYTES) if said or replied else []


def candidates(sources: Sources, live: Sequence[Session]) -> list[str]:
    """The live sessions, each with the user's last words, by which an agent can tell its own."""
    section = []
    for session in live:
        prompts = [id for id, *label, _ in sources.archive.outline(session.id) if label == ["user", "message"]]
        for event in sources.archive.events(prompts[-1:]):
            words = quoted(sentences.gist(event.text, 160), 300)
            section.append(f"  mem_context(session_id={json.dumps(session.name[:80])}): {event.pointer} {words}")
    heading = "This session has not been compacted. For its card:"
    if len(live) > 1:
        heading = "Several sessions are live here, and moorline cannot tell which is yours. For the card of one:"
    return fitting([heading, *section], BYTES) if section else []
