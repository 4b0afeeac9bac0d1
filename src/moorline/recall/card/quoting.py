"""Chosen passages as lines: one for each message, in order, with every cut marked."""

from collections.abc import Set

from moorline.recall.card.conversation import Message, Passage, Role
from moorline.text.budget import quoted

CUT = "…"
_GAP = f"  {CUT}"
_PLAN_LABELS = {"approve": "plan, approved", "propose": "plan, proposed"}


def lines(messages: list[Message], chosen: Set[Passage], *, at_end: bool, gaps: bool = True) -> list[str]:
    """`at_end` says that the session's newest events were read, so that one of them is the latest."""
    requests = [message for message in messages if message.role is Role.REQUEST]
    latest = requests[-1] if requests and at_end else None
    section: list[str] = []
    skipped = False
    for message in messages:
        if chosen.isdisjoint(message.passages):
            skipped = True
            continue
        if skipped and gaps:
            section.append(_GAP)
        skipped = False
        label = _speaker(message) + (", latest" if message is latest else "")
        section.append(f"  {message.event.pointer} {label}: {quoted(_stitched(message, chosen))}")
    if skipped and gaps and section:
        section.append(_GAP)
    return section


def _speaker(message: Message) -> str:
    event = message.event
    if event.action == "task":
        return "assignment"
    if event.action == "refuse":
        return "user, refusing a tool call"
    return _PLAN_LABELS.get(event.action, event.speaker)


def _stitched(message: Message, chosen: Set[Passage]) -> str:
    pieces: list[str] = []
    for passage in message.passages:
        if passage in chosen:
            pieces.append(passage.thought.text)
        elif pieces[-1:] != [CUT]:
            pieces.append(CUT)
    return " ".join(pieces)
