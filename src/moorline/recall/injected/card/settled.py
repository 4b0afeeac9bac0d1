"""This module finds talk that is finished, because it has since been written down."""

import re

from moorline.recall.injected.card.conversation import Message
from moorline.recall.sessions.edits import of_call, was_refused
from moorline.records import Event
from moorline.text.overlap import Rarity, Terms

_LEAST_NOVELTY = 0.5  # with less novelty than this, a segment is in a later document
_DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
_PUBLISHES = r"\bgit (?:-C \S+ )?commit\b|\bgh (?:pr|issue) create\b"
_READ_CHARS = 200_000  # of the newest documents, which bounds the time


def mark(messages: list[Message], events: list[Event]) -> None:
    """Marks each segment that a later document or commit message repeats."""
    rarity = Rarity(segment.terms for message in messages for segment in message.segments)
    by_event = {message.event.id: message for message in messages}
    results = {event.call: event for event in events if event.kind == "result"}
    written, unread = Terms(""), _READ_CHARS
    for event in reversed(events):
        result = results.get(event.id)
        if message := by_event.get(event.id):
            for segment in message.segments:
                segment.is_written_down = rarity.novelty(segment.terms, written) < _LEAST_NOVELTY
        elif result and not result.status and not was_refused(result):
            text = _written(event, result)[:unread]
            unread -= len(text)
            written.add(Terms(text))


def _written(call: Event, result: Event) -> str:
    """Returns the prose that a call put into a document, a commit or a pull request."""
    if call.action in ("edit", "create"):
        edits = of_call(call, result)
        return "\n".join(edit.added for edit in edits if edit.path.endswith(_DOCUMENTS))
    if call.action == "run" and re.search(_PUBLISHES, call.text):
        return call.text
    return ""
