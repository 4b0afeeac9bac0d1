"""This module finds the user's standing words: their rules, and what began the session."""

from moorline.recall.injected.card import conversation, selection, worth
from moorline.recall.injected.card.context import Context
from moorline.recall.injected.card.conversation import Message, Segment
from moorline.records import Event
from moorline.text import holds
from moorline.text.overlap import Rarity
from moorline.text.sentences import is_firm

_FEWEST_WORDS = 3  # "no, don't" says nothing without what it answers


def requests_in(events: list[Event]) -> list[Message]:
    """Returns the user's messages, with each answer or approval that may have released a hold."""
    said: list[Event] = []
    is_held = False
    for event in events:
        is_answer = conversation.is_request(event) and event.action == "ask"
        if is_answer or event.action == "approve":
            if is_held:
                said.append(event)
            is_held = is_held and is_answer
        elif conversation.is_request(event):
            said.append(event)
            is_held = holds.is_hold(event.text)
    return conversation.messages_in(said)


def choose(requests: list[Message], room: int) -> set[Segment]:
    """Each comes with the user's last word on its subject, which may have withdrawn it."""
    segments = [segment for message in requests for segment in message.segments]
    context = Context(requests, Rarity(segment.terms for segment in segments))
    chosen: set[Segment] = set()
    for segment in _by_need(requests):
        if room <= selection.MESSAGE_BYTES:
            break
        group = _with_context([segment, *context.last_words(segment)], context) - chosen
        cost = selection.cost(group, set())
        if cost <= room:
            chosen |= group
            room -= cost
    return chosen


def _with_context(pending: list[Segment], context: Context) -> set[Segment]:
    group: set[Segment] = set()
    while pending:
        segment = pending.pop()
        if segment not in group:
            group.add(segment)
            pending += [*segment.governors(), *segment.retort(), *context.releases(segment)]
    return group


def _by_need(requests: list[Message]) -> list[Segment]:
    """The oldest rules are those that summaries have lost, and the newest apply to today's work."""
    latest_wording: dict[str, Segment] = {}
    for message in requests:
        for segment in filter(_stands, message.segments):
            latest_wording.pop(segment.thought.text, None)
            latest_wording[segment.thought.text] = segment
    found = list(latest_wording.values())
    distance_from_an_end = {
        segment: min(index, len(found) - 1 - index) for index, segment in enumerate(found)
    }
    return sorted(found, key=distance_from_an_end.__getitem__)


def _stands(segment: Segment) -> bool:
    if not worth.is_typed(segment) or len(segment.terms.words) < _FEWEST_WORDS:
        return False
    if segment.message.event.action == "ask":
        return False
    if segment.thought.form in ("heading", "lead-in") or segment.thought.text.endswith(("?", "？")):
        return False
    wording = [segment, *segment.governors()]
    return segment.message.position == 0 or any(is_firm(part.thought.text) for part in wording)
