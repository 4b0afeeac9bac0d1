"""The user's standing words: what they forbade or required, and what began the session."""

from moorline.recall.injected.card import conversation, selection, worth
from moorline.recall.injected.card.context import Context
from moorline.recall.injected.card.conversation import Message, Passage
from moorline.records import Event
from moorline.text import holds
from moorline.text.overlap import Rarity
from moorline.text.sentences import is_firm

_FEWEST_WORDS = 3  # "no, don't" says nothing without what it answers


def requests_in(events: list[Event]) -> list[Message]:
    """The user's messages, with each answer or approved plan that may have released a hold."""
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


def choose(requests: list[Message], room: int) -> set[Passage]:
    """Each comes with the user's last word on its subject, which may have withdrawn it."""
    passages = [passage for message in requests for passage in message.passages]
    context = Context(requests, Rarity(passage.terms for passage in passages))
    chosen: set[Passage] = set()
    for passage in _by_need(requests):
        if room <= selection.MESSAGE_BYTES:
            break
        group = _with_context([passage, *context.last_words(passage)], context) - chosen
        cost = selection.cost(group, set())
        if cost <= room:
            chosen |= group
            room -= cost
    return chosen


def _with_context(pending: list[Passage], context: Context) -> set[Passage]:
    group: set[Passage] = set()
    while pending:
        passage = pending.pop()
        if passage not in group:
            group.add(passage)
            pending += [*passage.governors(), *passage.retort(), *context.releases(passage)]
    return group


def _by_need(requests: list[Message]) -> list[Passage]:
    """The oldest rules are those that summaries have lost, and the newest apply to today's work."""
    latest_wording: dict[str, Passage] = {}
    for message in requests:
        for passage in filter(_stands, message.passages):
            latest_wording.pop(passage.thought.text, None)
            latest_wording[passage.thought.text] = passage
    found = list(latest_wording.values())
    distance_from_an_end = {
        passage: min(index, len(found) - 1 - index) for index, passage in enumerate(found)
    }
    return sorted(found, key=distance_from_an_end.__getitem__)


def _stands(passage: Passage) -> bool:
    if not worth.is_typed(passage) or len(passage.terms.words) < _FEWEST_WORDS:
        return False
    if passage.message.event.action == "ask":
        return False
    if passage.thought.form in ("heading", "lead-in") or passage.thought.text.endswith(("?", "？")):
        return False
    wording = [passage, *passage.governors()]
    return passage.message.position == 0 or any(is_firm(part.thought.text) for part in wording)
