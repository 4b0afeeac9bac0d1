"""What must be shown with a passage, so that it cannot mislead."""

import re
from collections import defaultdict
from collections.abc import Iterator

from moorline.recall.injected.card.conversation import Message, Passage, Role
from moorline.recall.injected.card.worth import is_pasted, is_typed
from moorline.text import holds
from moorline.text.overlap import Rarity

REPLY_BYTES = 60  # a message this short says little without what it answers
OUTCOME_BYTES = 300
OPENING_BYTES = 140
_BARE_QUESTION_BYTES = 40  # "Which do you prefer?" needs what stands before it
SAME_SUBJECT = 0.3  # the share of the shorter passage's telling words that two must have in common
_TELLING_PASSAGES = 6  # a word in more passages than this does not mark a subject
_FEWEST_SHARED = 3
_MOST_OPTIONS = 4
_CHOICE_CHARS = 200  # a number in a longer message is seldom an option


def is_bare_reply(message: Message) -> bool:
    """ "Yes", "option 1" or "skip 5 and 7"."""
    if message.event.action == "ask":
        return message.role is Role.REQUEST
    return (
        message.role is Role.REQUEST
        and sum(passage.size for passage in message.passages) <= REPLY_BYTES
    )


class Context:
    def __init__(self, messages: list[Message], rarity: Rarity) -> None:
        self._messages, self._rarity = messages, rarity
        self._holding: dict[str, list[Passage]] = defaultdict(list)
        for message in messages:
            for passage in message.passages:
                if passage.thought.form == "prose" or passage.narration or is_typed(passage):
                    for word in self._telling(passage):
                        self._holding[word].append(passage)

    def needed_by(self, passage: Passage) -> Iterator[Passage]:
        """What it cannot be understood without."""
        message = passage.message
        yield from passage.governors()
        yield from passage.retort()
        yield from self.releases(passage)
        following = message.passages[passage.index + 1 : passage.index + 2]
        if passage.thought.form == "lead-in" and is_typed(passage):
            yield from (first for first in following if first.size <= OUTCOME_BYTES)
        if (
            message.answers
            and message.role is Role.REQUEST
            and len(message.event.text) <= _CHOICE_CHARS
        ):
            yield from _named_items(message.answers, message)
        if message.answers and is_bare_reply(message):
            yield from (end for end in _ending(message.answers) if _is_question(end))

    def releases(self, passage: Passage) -> list[Passage]:
        """If it is a hold, what may have released it: the user's words, or a plan's approval."""
        if passage.message.role is not Role.REQUEST or is_pasted(passage):
            return []
        if not holds.is_hold(passage.thought.text):
            return []
        since = self._messages[passage.message.position + 1 :]
        typed = [later for message in since for later in message.passages if is_typed(later)]
        places = holds.releases(passage.thought.text, [later.thought.text for later in typed])
        approved = [message.passages[0] for message in since if message.event.action == "approve"]
        return [typed[place] for place in places] + approved[:1]

    def answered(self, passage: Passage) -> list[Passage]:
        """The end of the report that a bare reply follows, whether or not it asks anything."""
        message = passage.message
        return _ending(message.answers) if message.answers and is_bare_reply(message) else []

    def sequels(self, passage: Passage) -> Iterator[Passage]:
        """What became of it: the user's reply, and the last word on its subject."""
        message = passage.message
        if message.reply and message.role is not Role.NOTICE:
            yield from _opening(message.reply)
        if passage.thought.form != "heading":
            yield from self.last_words(passage)

    def opening(self, passage: Passage) -> list[Passage]:
        """A report's first words, which say what the rest is about."""
        if passage.message.role is not Role.REPORT:
            return []
        return [first for first in _opening(passage.message) if first.size <= OPENING_BYTES]

    def outcome(self, passage: Passage) -> list[Passage]:
        """How a request's turn ended, so that finished work does not read as open."""
        report = passage.message.outcome
        return (
            [first for first in _opening(report) if first.size <= OUTCOME_BYTES] if report else []
        )

    def _telling(self, passage: Passage) -> set[str]:
        counts = self._rarity.texts_holding
        return {word for word in passage.terms.words if counts[word] <= _TELLING_PASSAGES}

    def last_words(self, passage: Passage) -> list[Passage]:
        """A reversal names what it reverses, so it is among the later passages on one subject."""
        own = self._telling(passage)
        shared: dict[Passage, set[str]] = defaultdict(set)
        for word in own:
            for other in self._holding[word]:
                if other.message.position > passage.message.position:
                    shared[other].add(word)
        related = [
            other for other, words in shared.items() if self._is_same_subject(own, other, words)
        ]
        return sorted(related, key=lambda other: (other.message.position, other.index))[-1:]

    def _is_same_subject(self, own: set[str], other: Passage, shared: set[str]) -> bool:
        # The user reverses a choice in few words: "drop the trigger".
        fewest = 1 if is_typed(other) else _FEWEST_SHARED
        if len(shared) < fewest:
            return False
        smaller = min(self._rarity.of(own), self._rarity.of(self._telling(other)))
        return self._rarity.of(shared) >= SAME_SUBJECT * smaller


def _opening(message: Message) -> list[Passage]:
    """Its first statement."""
    stating = [passage for passage in message.passages if passage.thought.form in ("prose", "row")]
    if message.role is Role.REQUEST:
        stating = [passage for passage in message.passages if is_typed(passage)] or stating
    return stating[:1]


def _prose(message: Message) -> list[Passage]:
    return [passage for passage in message.passages if passage.thought.form != "code"]


def _is_question(passage: Passage) -> bool:
    return passage.message.event.action == "ask" or any(
        mark in passage.thought.text for mark in "?？؟"
    )


def _ending(question: Message) -> list[Passage]:
    prose = _prose(question)
    if question.event.action == "ask":
        return prose
    if prose and prose[-1].size <= _BARE_QUESTION_BYTES:
        return prose[-2:]
    return prose[-1:]


def _named_items(question: Message, reply: Message) -> list[Passage]:
    labels = re.findall(r"\b(?:\d{1,2}|[A-H])\b", reply.event.text)[:_MOST_OPTIONS]
    return [item for label in labels for item in _labelled(_prose(question), label)]


def _labelled(passages: list[Passage], label: str) -> list[Passage]:
    """The last item or section that has this number or letter."""
    marker = re.compile(rf"(?:^(?:\w+ |\| ?)?|\s(?=\d+[.)] )){label}(?:[.):] | ?\||:$)")
    return [passage for passage in passages if marker.search(passage.thought.text)][-1:]
