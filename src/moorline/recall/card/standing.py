"""The user's standing words: what they forbade or required, and what began the session."""

from moorline.recall.card import conversation, selection, worth
from moorline.recall.card.context import Context
from moorline.recall.card.conversation import Message, Passage
from moorline.records import Event
from moorline.text.overlap import Rarity
from moorline.text.sentences import is_firm

_FEWEST_WORDS = 3  # "no, don't" says nothing without what it answers


def requests_in(events: list[Event]) -> list[Message]:
    said = [event for event in events if conversation.is_request(event) and event.action != "ask"]
    return conversation.messages_in(said)


def choose(requests: list[Message], room: int) -> set[Passage]:
    """Each comes with the user's last word on its subject, which may have withdrawn it."""
    passages = [passage for message in requests for passage in message.passages]
    context = Context(requests, Rarity(passage.terms for passage in passages))
    chosen: set[Passage] = set()
    for passage in _by_need(requests):
        if room <= selection.MESSAGE_BYTES:
            break
        statements = [passage, *context.last_words(passage)]
        group = {
            *statements,
            *(governor for one in statements for governor in one.governors()),
        } - chosen
        cost = selection.cost(group, set())
        if cost <= room:
            chosen |= group
            room -= cost
    return chosen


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
    if passage.thought.form in ("heading", "lead-in") or passage.thought.text.endswith(("?", "？")):
        return False
    wording = [passage, *passage.governors()]
    return passage.message.position == 0 or any(is_firm(part.thought.text) for part in wording)
