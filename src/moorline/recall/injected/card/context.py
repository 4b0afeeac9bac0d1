"""This module finds what must be shown with a segment, so that it cannot mislead."""

import re
from collections import defaultdict
from collections.abc import Iterator

from moorline.recall.injected.card.conversation import Message, Role, Segment
from moorline.recall.injected.card.worth import is_pasted, is_typed
from moorline.text import holds
from moorline.text.overlap import Rarity

REPLY_BYTES = 60  # a message this short says little without what it answers
OUTCOME_BYTES = 300
OPENING_BYTES = 140
_BARE_QUESTION_BYTES = 40  # "Which do you prefer?" needs what stands before it
SAME_SUBJECT = 0.3  # the share of the shorter segment's rare words that two must have in common
_RARE_IN_SEGMENTS = 6  # a word in more segments than this does not mark a subject
_FEWEST_SHARED = 3
_MOST_OPTIONS = 4
_CHOICE_CHARS = 200  # a number in a longer message is seldom an option


def is_bare_reply(message: Message) -> bool:
    """Tells whether a message is only a reply such as "Yes", "option 1" or "skip 5 and 7"."""
    if message.event.action == "ask":
        return message.role is Role.REQUEST
    return (
        message.role is Role.REQUEST
        and sum(segment.size for segment in message.segments) <= REPLY_BYTES
    )


class Context:
    def __init__(self, messages: list[Message], rarity: Rarity) -> None:
        self._messages, self._rarity = messages, rarity
        self._holding: dict[str, list[Segment]] = defaultdict(list)
        for message in messages:
            for segment in message.segments:
                if segment.thought.form == "prose" or segment.narration or is_typed(segment):
                    for word in self._rare_words(segment):
                        self._holding[word].append(segment)

    def needed_by(self, segment: Segment) -> Iterator[Segment]:
        """Yields what the segment cannot be understood without."""
        message = segment.message
        yield from segment.governors()
        yield from segment.retort()
        yield from self.releases(segment)
        following = message.segments[segment.index + 1 : segment.index + 2]
        if segment.thought.form == "lead-in" and is_typed(segment):
            yield from (first for first in following if first.size <= OUTCOME_BYTES)
        if (
            message.answers
            and message.role is Role.REQUEST
            and len(message.event.text) <= _CHOICE_CHARS
        ):
            yield from _named_items(message.answers, message)
        if message.answers and is_bare_reply(message):
            yield from (end for end in _ending(message.answers) if _is_question(end))

    def releases(self, segment: Segment) -> list[Segment]:
        """Returns what may have released a hold: the user's words, or a plan's approval."""
        if segment.message.role is not Role.REQUEST or is_pasted(segment):
            return []
        if not holds.is_hold(segment.thought.text):
            return []
        since = self._messages[segment.message.position + 1 :]
        typed = [later for message in since for later in message.segments if is_typed(later)]
        places = holds.releases(segment.thought.text, [later.thought.text for later in typed])
        approved = [message.segments[0] for message in since if message.event.action == "approve"]
        return [typed[place] for place in places] + approved[:1]

    def answered(self, segment: Segment) -> list[Segment]:
        """Returns the end of the report that a bare reply follows, even if it asks nothing."""
        message = segment.message
        return _ending(message.answers) if message.answers and is_bare_reply(message) else []

    def follow_ups(self, segment: Segment) -> Iterator[Segment]:
        """Yields what became of it: the user's reply, and the last word on its subject."""
        message = segment.message
        if message.reply and message.role is not Role.NOTICE:
            yield from _opening(message.reply)
        if segment.thought.form != "heading":
            yield from self.last_words(segment)

    def opening(self, segment: Segment) -> list[Segment]:
        """Returns a report's first words, which say what the rest is about."""
        if segment.message.role is not Role.REPORT:
            return []
        return [first for first in _opening(segment.message) if first.size <= OPENING_BYTES]

    def outcome(self, segment: Segment) -> list[Segment]:
        """Returns how a request's turn ended, so that finished work does not read as open."""
        report = segment.message.outcome
        return (
            [first for first in _opening(report) if first.size <= OUTCOME_BYTES] if report else []
        )

    def _rare_words(self, segment: Segment) -> set[str]:
        counts = self._rarity.texts_holding
        return {word for word in segment.terms.words if counts[word] <= _RARE_IN_SEGMENTS}

    def last_words(self, segment: Segment) -> list[Segment]:
        """A reversal names what it reverses, so it is among the later segments on one subject."""
        own = self._rare_words(segment)
        shared: dict[Segment, set[str]] = defaultdict(set)
        for word in own:
            for other in self._holding[word]:
                if other.message.position > segment.message.position:
                    shared[other].add(word)
        related = [
            other for other, words in shared.items() if self._is_same_subject(own, other, words)
        ]
        return sorted(related, key=lambda other: (other.message.position, other.index))[-1:]

    def _is_same_subject(self, own: set[str], other: Segment, shared: set[str]) -> bool:
        # The user reverses a choice in few words: "drop the trigger".
        fewest = 1 if is_typed(other) else _FEWEST_SHARED
        if len(shared) < fewest:
            return False
        smaller = min(self._rarity.of(own), self._rarity.of(self._rare_words(other)))
        return self._rarity.of(shared) >= SAME_SUBJECT * smaller


def _opening(message: Message) -> list[Segment]:
    """Returns the message's first statement."""
    stating = [segment for segment in message.segments if segment.thought.form in ("prose", "row")]
    if message.role is Role.REQUEST:
        stating = [segment for segment in message.segments if is_typed(segment)] or stating
    return stating[:1]


def _prose(message: Message) -> list[Segment]:
    return [segment for segment in message.segments if segment.thought.form != "code"]


def _is_question(segment: Segment) -> bool:
    return segment.message.event.action == "ask" or any(
        mark in segment.thought.text for mark in "?？؟"
    )


def _ending(question: Message) -> list[Segment]:
    prose = _prose(question)
    if question.event.action == "ask":
        return prose
    if prose and prose[-1].size <= _BARE_QUESTION_BYTES:
        return prose[-2:]
    return prose[-1:]


def _named_items(question: Message, reply: Message) -> list[Segment]:
    labels = re.findall(r"\b(?:\d{1,2}|[A-H])\b", reply.event.text)[:_MOST_OPTIONS]
    return [item for label in labels for item in _labelled(_prose(question), label)]


def _labelled(segments: list[Segment], label: str) -> list[Segment]:
    """Returns the last item or section that has this number or letter."""
    marker = re.compile(rf"(?:^(?:\w+ |\| ?)?|\s(?=\d+[.)] )){label}(?:[.):] | ?\||:$)")
    return [segment for segment in segments if marker.search(segment.thought.text)][-1:]
