"""This module reads from the archive as much of a session as a card can use."""

from typing import NamedTuple

from moorline.recall.sources import Sources
from moorline.records import Event, SessionFact
from moorline.store.outline import Outline

# These bound a card's time and memory, however long the session.
_TOOL_CHARS = 2_500_000
_AGENT_CHARS = 200_000
_USER_CHARS = 200_000  # from each end of the session
_EVENT_OVERHEAD_CHARS = 100
_COUNTED_CHARS = 24_000  # no more of one message is read


class Material(NamedTuple):
    events: list[Event]
    facts: list[SessionFact]
    summary: str = ""  # the host's, if the reader has it and it can be read
    kept: frozenset[str] = frozenset()  # fingerprints of the messages that the host provably kept
    unread_messages: int = 0

    def before_compaction(self) -> list[Event]:
        """Returns the events as they were before the last compaction was written."""
        marks = [index for index, event in enumerate(self.events) if event.kind == "compaction"]
        return self.events[: marks[-1]] if marks else self.events


def load(
    sources: Sources, outline: Outline, facts: list[SessionFact], *, compacted: bool
) -> Material:
    """`compacted` says that the reader has what the outline's last compaction left."""
    prompts = outline.prompts()
    others = outline.of_kind("message").by("agent", "host")
    wanted = set(outline.of_kind("plan", "compaction", "summary").ids())
    wanted |= _leading(prompts, _USER_CHARS) | _leading(prompts[::-1], _USER_CHARS)
    wanted |= _leading(others[:1], _AGENT_CHARS) | _leading(others[::-1], _AGENT_CHARS)
    wanted |= _leading(outline.of_kind("call", "result")[::-1], _TOOL_CHARS)
    events = sources.archive.events(id for id in outline.ids() if id in wanted)
    unread = len(set(outline.of_kind("message").ids()) - wanted)
    material = Material(events, facts, unread_messages=unread)
    since = events[len(material.before_compaction()) :]
    if not (compacted and since):
        return material
    summary = "\n".join(event.text for event in since if event.kind == "summary")
    return material._replace(summary=summary, kept=frozenset(sources.archive.kept_at(since[0].id)))


def _leading(outline: Outline, chars: int) -> set[int]:
    ids = set()
    for heading in outline:
        chars -= min(heading.size, _COUNTED_CHARS) + _EVENT_OVERHEAD_CHARS
        if chars < 0:
            break
        ids.add(heading.id)
    return ids
