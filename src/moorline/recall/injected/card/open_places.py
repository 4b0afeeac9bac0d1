"""This module finds the segments of a conversation that hold an open end."""

from collections.abc import Sequence

from moorline.recall import open_ends
from moorline.recall.injected.card.conversation import Message
from moorline.recall.sources import Sources
from moorline.records import Event
from moorline.text import open_wording

_BYTES = 1_000  # whatever they take, the rest of the conversation loses
_OPENING_CHARS = 40  # by which a sentence is known in a segment, which may hold only its start


def of(sources: Sources, events: Sequence[Event], messages: list[Message]) -> set[tuple[int, int]]:
    """Returns the newest that fit. The ledger has the plan's steps and the work in hand."""
    by_id = {message.event.id: message for message in messages}
    places, room = set(), _BYTES
    for end in reversed(open_ends.in_events(sources, events)):
        if end.kind == "interrupted" or end.event.id not in by_id:
            continue
        for segment in by_id[end.event.id].segments:
            words = " ".join(open_wording.lines(segment.thought.text))
            if end.core[:_OPENING_CHARS] in words and segment.size <= room:
                places.add(segment.place)
                room -= segment.size
                break
    return places
