"""This module replays past compactions, to compare what the summary and the card would keep."""

from typing import NamedTuple

from moorline.hosts import HOSTS
from moorline.limits import CARD_BYTES
from moorline.recall.injected import assembly
from moorline.recall.injected.card import Card, conversation, material, selection, worth
from moorline.recall.injected.card.conversation import Message, Role, Segment
from moorline.recall.injected.card.material import Material
from moorline.recall.injected.options import Wording
from moorline.recall.sources import Sources
from moorline.records import Session
from moorline.store.outline import Outline
from moorline.text import dates
from moorline.text.budget import size
from moorline.text.overlap import Rarity, Terms


class Replayed(NamedTuple):
    """This counts what was said before one compaction, and how much was there afterwards.

    A message of the user's counts when all its typed words are there. A statement is a paragraph of
    a report that closed a turn.
    """

    session: str
    host: str
    pointer: str
    date: str
    messages: int
    messages_in_summary: int
    messages_with_card: int
    card_bytes: int
    summary: str
    card: str
    statements: int = 0
    statements_in_summary: int = 0
    statements_with_card: int = 0


class _Counts(NamedTuple):
    before: int
    in_summary: int
    with_card: int


def replay(sources: Sources, wording: Wording, limit: int) -> list[Replayed]:
    found: dict[int, Replayed] = {}
    for session in sources.archive.sessions():
        outline = sources.archive.outline(session.id)
        ids = outline.ids()
        for id in reversed(outline[1:].compactions().ids()):
            if len(found) == limit:
                return list(found.values())
            if id not in found:
                found[id] = _replayed(sources, wording, session, outline, ids.index(id))
    return list(found.values())


def _replayed(
    sources: Sources, wording: Wording, session: Session, outline: Outline, position: int
) -> Replayed:
    (compaction,) = sources.archive.events(outline[position : position + 1].ids())
    logged, card = rebuilt(sources, wording, session, outline, position)
    messages = conversation.messages_in(logged.before_compaction(), logged.kept)
    alone = "\n".join(
        [logged.summary, *(message.event.text for message in messages if message.kept_by_host)]
    )
    typed, reported = _typed(messages), _reported(messages)
    return Replayed(
        session.name,
        session.host,
        compaction.pointer,
        dates.iso(compaction.time),
        *_held(messages, typed, alone, card),
        size(card),
        logged.summary,
        card,
        *_held(messages, reported, alone, card),
    )


def rebuilt(
    sources: Sources, wording: Wording, session: Session, outline: Outline, position: int
) -> tuple[Material, str]:
    """Returns today's card for the compaction at `position`, and what it is made of."""
    until = outline.through_summary(position)
    (compaction,) = sources.archive.events(outline[position : position + 1].ids())
    facts = [fact for fact in sources.archive.facts(session.id) if fact.time <= compaction.time]
    logged = material.load(sources, until, facts, compacted=True)
    return logged, _as_delivered(sources, wording, session, logged, assembly.occasion(until))


def _as_delivered(
    sources: Sources, wording: Wording, session: Session, logged: Material, occasion: str
) -> str:
    card = Card(sources, wording, logged, occasion)
    if HOSTS[session.host].logs_compaction_first:
        return card.whole(CARD_BYTES)
    early = Card(sources, wording, Material(logged.before_compaction(), logged.facts), occasion)
    return "\n".join(filter(None, [early.early_part(), card.late_part(logged=True)]))


def _typed(messages: list[Message]) -> list[list[Segment]]:
    typed = [list(filter(worth.is_typed, message.segments)) for message in messages]
    return list(filter(None, typed))


def _reported(messages: list[Message]) -> list[list[Segment]]:
    reports = [message for message in messages if message.role is Role.REPORT]
    return [
        [segment]
        for report in reports
        for segment in report.segments
        if segment.thought.form == "prose"
    ]


def _held(messages: list[Message], items: list[list[Segment]], alone: str, card: str) -> _Counts:
    """Counts by shared words and pairs, so a close paraphrase counts and a free one does not."""
    rarity = Rarity(segment.terms for message in messages for segment in message.segments)

    def count(window: Terms) -> int:
        return sum(
            all(rarity.novelty(segment.terms, window) < selection.ALREADY_SAID for segment in item)
            for item in items
        )

    return _Counts(len(items), count(Terms(alone)), count(Terms(f"{alone}\n{card}")))
