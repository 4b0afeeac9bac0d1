"""This module finds what a compaction's summary lacks, and which of it the card restores."""

from itertools import pairwise
from typing import Literal, NamedTuple

from moorline.recall.injected.card import conversation, worth
from moorline.recall.injected.card.conversation import Message, Role, Segment
from moorline.store.outline import Outline
from moorline.store.views import ArchiveView
from moorline.text.overlap import Rarity, Terms

_REPORTS = 3  # the agent's last; the user's messages are all compared
_LACKING = 0.5  # the share of a thought's wording that must be missing
_UNQUOTED = 0.15  # the card quotes, so next to nothing of a restored thought may be missing

Fate = Literal["kept", "restored", "lost"]


class Thought(NamedTuple):
    pointer: str
    speaker: str
    text: str
    fate: Fate


class Loss(NamedTuple):
    """With no readable summary, a thought is "kept" only if the host kept its whole message."""

    summary: str
    thoughts: list[Thought]

    def that_were(self, fate: Fate) -> list[Thought]:
        return [thought for thought in self.thoughts if thought.fate == fate]


def at(archive: ArchiveView, outline: Outline, position: int, card: str) -> Loss:
    """`position` is the place of a compaction in `outline`, and `card` is the card for it."""
    written = outline.through_summary(position)[position + 1 :]
    summary = "\n".join(event.text for event in archive.events(written.ids()))
    compared = archive.events(_compared(outline[:position]))
    messages = conversation.messages_in(compared, archive.kept_at(outline.ids()[position]))
    rarity = Rarity(segment.terms for message in messages for segment in message.segments)
    in_summary, in_card = Terms(summary), Terms(card)

    def fate(segment: Segment) -> Fate:
        if segment.message.kept_by_host or rarity.novelty(segment.terms, in_summary) < _LACKING:
            return "kept"
        return "restored" if rarity.novelty(segment.terms, in_card) < _UNQUOTED else "lost"

    thoughts = [
        Thought(message.event.pointer, message.event.speaker, segment.thought.text, fate(segment))
        for message in messages
        for segment in _own_words(message)
    ]
    return Loss(summary, thoughts)


def _compared(before: Outline) -> list[int]:
    """Returns the ids of the prompts and last reports since the previous compaction.

    If no prompt came in that time, the request that was still being worked on stands in.
    """
    earlier = before.compactions().ids()
    stretch = before[before.ids().index(earlier[-1]) + 1 :] if earlier else before
    ids = stretch.of_kind("message").by("user", "agent").ids()
    prompts = set(stretch.prompts().ids())
    closing = [id for id, after in pairwise(ids) if after in prompts] + ids[-1:]
    wanted = prompts.union([id for id in closing if id not in prompts][-_REPORTS:])
    ongoing = [] if prompts else before.prompts().ids()[-1:]
    return [*ongoing, *(id for id in ids if id in wanted)]


def _own_words(message: Message) -> list[Segment]:
    """What was pasted, and the agent's code, are not expected of a summary."""
    if message.role is Role.REPORT:
        return [segment for segment in message.segments if segment.thought.form == "prose"]
    return list(filter(worth.is_typed, message.segments))
