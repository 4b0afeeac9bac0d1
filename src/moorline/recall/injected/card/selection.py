"""This module thins a conversation to the segments worth most that the reader lacks."""

import heapq
from collections.abc import Set

from moorline.recall.injected.card import worth
from moorline.recall.injected.card.context import Context, is_bare_reply
from moorline.recall.injected.card.conversation import Message, Role, Segment
from moorline.text.overlap import Rarity, Terms

ALREADY_SAID = 0.3  # a segment with less novelty than this is a repeat
LEAST_WORTH = 0.12  # below this a segment is not worth its bytes, even when there is room
LEAST_WORTH_BESIDE_SUMMARY = 0.25
MESSAGE_BYTES = 24  # its pointer, speaker and quotation marks, and the mark of a cut before it
_PASSAGE_BYTES = 4
_FEWEST_WORDS = 3


def cost(group: Set[Segment], shown: Set[Message]) -> int:
    """Returns about how many bytes a group adds to lines that already quote from `shown`."""
    escapes = sum(segment.thought.text.count(mark) for segment in group for mark in '"\\')
    text = sum(segment.size + _PASSAGE_BYTES for segment in group)
    return text + escapes + MESSAGE_BYTES * len({segment.message for segment in group} - shown)


class Selection:
    """`summary` is what the reader has in other words, and `given` what it has verbatim."""

    def __init__(
        self, messages: list[Message], room: int, summary: str, given: Set[tuple[int, int]]
    ) -> None:
        self._messages, self._room, self._given = messages, room, given
        self._worth = {segment: worth.of(segment) for segment in self._in_order()}
        self._recency = worth.recency(messages, beside_summary=bool(summary))
        self._rarity = Rarity(segment.terms for segment in self._worth)
        self._context = Context(messages, self._rarity)
        self._summary = Terms(summary)
        self._known = Terms(summary)
        self._least = LEAST_WORTH_BESIDE_SUMMARY if summary else LEAST_WORTH
        self._chosen: set[Segment] = set()
        self._shown: set[Message] = set()
        self._groups: list[set[Segment]] = []
        requests = [message for message in messages if message.role is Role.REQUEST]
        for latest in requests[-1:]:  # it says what the work is now
            self.take_first(
                {segment.place for segment in latest.segments if worth.is_typed(segment)}
            )

    def take_first(self, places: Set[tuple[int, int]]) -> None:
        for segment in self._worth:
            if segment.place in places and not self._has(segment):
                self._take(self._with_context(segment))

    def fill(self) -> list[set[Segment]]:
        """Returns groups of segments, in the order in which they were chosen.

        The last can be dropped alone.
        """
        queue = [
            (-self._value(segment), -order, segment) for order, segment in enumerate(self._worth)
        ]
        heapq.heapify(queue)
        while queue and queue[0][0] and self._room > MESSAGE_BYTES:
            _, order, segment = heapq.heappop(queue)
            if segment in self._chosen or segment.size > self._room:
                continue
            # What has been chosen since may have made it a repeat.
            value = self._value(segment)
            if queue and value < -queue[0][0]:
                heapq.heappush(queue, (-value, order, segment))
            elif value:
                self._take(self._with_context(segment))
        return self._groups

    def _in_order(self) -> list[Segment]:
        return [segment for message in self._messages for segment in message.segments]

    def _has(self, segment: Segment) -> bool:
        """Tells whether the reader has it without this selection."""
        if segment.place in self._given or segment.message.kept_by_host:
            return True
        return self._rarity.novelty(segment.terms, self._summary) < ALREADY_SAID

    def _value(self, segment: Segment) -> float:
        message = segment.message
        if not self._worth[segment] or segment.place in self._given or message.kept_by_host:
            return 0.0
        if (
            is_bare_reply(message)
            and len(segment.terms.words) < _FEWEST_WORDS
            and message.event.action != "ask"
        ):
            return 0.0  # "yes" and "go on" come with what they answer, if that is shown
        # The user's words are not repeats of the agent's, however alike.
        known = self._summary if worth.is_typed(segment) else self._known
        novelty = self._rarity.novelty(segment.terms, known)
        value = self._worth[segment] * novelty
        if novelty < ALREADY_SAID or value < self._least:
            return 0.0
        return value * self._recency[message]

    def _with_context(self, segment: Segment) -> set[Segment]:
        group: set[Segment] = set()
        pending = [segment, *filter(self._is_lacking, self._context.outcome(segment))]
        while pending:
            current = pending.pop()
            if current not in group and current not in self._chosen:
                group.add(current)
                pending += self._context.needed_by(current)
                pending += filter(self._is_lacking, self._context.answered(current))
                pending += filter(self._is_lacking, self._context.opening(current))
                pending += filter(self._is_lacking, self._context.follow_ups(current))
        return group

    def _is_lacking(self, follow_up: Segment) -> bool:
        """The user's reply is repeated even if the reader has it, to stand beside its subject."""
        return follow_up.message.role is Role.REQUEST or not self._has(follow_up)

    def _take(self, group: set[Segment]) -> None:
        """Chooses all of the group, if it fits."""
        needed = cost(group, self._shown)
        if needed > self._room:
            return
        self._room -= needed
        self._groups.append(group)
        self._chosen |= group
        for segment in group:
            self._shown.add(segment.message)
            self._known.add(segment.terms)
