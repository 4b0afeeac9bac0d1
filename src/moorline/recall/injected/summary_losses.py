"""This module finds the thoughts between two compactions that the later summary lacks."""

from itertools import pairwise
from typing import NamedTuple

from moorline.recall.injected.card import conversation, worth
from moorline.recall.injected.card.conversation import Message, Role, Segment
from moorline.store.outline import Outline
from moorline.store.views import ArchiveView
from moorline.text.overlap import Rarity, Terms

_REPORTS = 3  # the agent's last; the user's messages are all compared
_LACKING = 0.5  # the share of a thought's wording that must be missing


class Thought(NamedTuple):
    text: str
    is_lacking: bool


class Said(NamedTuple):
    pointer: str
    speaker: str
    thoughts: list[Thought]


class Loss(NamedTuple):
    """With no readable summary, nothing is known to be lacking."""

    summary: str
    said: list[Said]


def at(archive: ArchiveView, outline: Outline, position: int) -> Loss:
    """`position` is the place of a compaction in `outline`."""
    ids = outline.ids()
    written = outline.through_summary(position)[position + 1 :]
    summary = "\n".join(event.text for event in archive.events(written.ids()))
    if not summary:
        return Loss("", [])
    earlier = outline[:position].compactions().ids()
    stretch = outline[ids.index(earlier[-1]) + 1 if earlier else 0 : position]
    messages = _compared(archive, stretch, kept=archive.kept_at(ids[position]))
    rarity = Rarity(segment.terms for message in messages for segment in message.segments)
    known = Terms(summary)

    def thought(segment: Segment) -> Thought:
        is_new = rarity.novelty(segment.terms, known) >= _LACKING
        return Thought(segment.thought.text, is_new and not segment.message.kept_by_host)

    said = [
        Said(message.event.pointer, message.event.speaker, list(map(thought, segments)))
        for message in messages
        if (segments := _own_words(message))
    ]
    return Loss(summary, said)


def _compared(archive: ArchiveView, stretch: Outline, kept: list[str]) -> list[Message]:
    talk = stretch.of_kind("message").by("user", "agent")
    prompts, ids = set(stretch.prompts().ids()), talk.ids()
    closing = [id for id, after in pairwise(ids) if after in prompts] + ids[-1:]
    wanted = prompts.union([id for id in closing if id not in prompts][-_REPORTS:])
    return conversation.messages_in(archive.events(id for id in ids if id in wanted), kept)


def _own_words(message: Message) -> list[Segment]:
    """What was pasted, and the agent's code, are not expected of a summary."""
    if message.role is Role.REPORT:
        return [segment for segment in message.segments if segment.thought.form == "prose"]
    return list(filter(worth.is_typed, message.segments))
