"""This module writes the chosen segments as a line for each message, with every cut marked."""

from collections.abc import Set

from moorline.recall.injected import frame
from moorline.recall.injected.card.conversation import Message, Role, Segment
from moorline.text.budget import quoted

CUT = "…"
_GAP = f"  {CUT}"
_PLAN_LABELS = {"approve": "plan, approved", "propose": "plan, proposed"}


def lines(
    messages: list[Message], chosen: Set[Segment], *, at_end: bool, gaps: bool = True
) -> list[str]:
    """`at_end` says that the newest events were read, so that one of them is the latest."""
    requests = [message for message in messages if message.role is Role.REQUEST]
    latest = requests[-1] if requests and at_end else None
    section: list[str] = []
    skipped: list[Message] = []
    outcome = None
    for message in messages:
        if chosen.isdisjoint(message.segments):
            skipped.append(message)
            continue
        section += _gap(skipped, outcome) if gaps else []
        skipped, outcome = [], message.outcome
        label = _speaker(message) + (_latest(message) if message is latest else "")
        section.append(f"  {message.event.pointer} {label}: {quoted(_stitched(message, chosen))}")
    return section + _gap(skipped, outcome) if section and gaps else section


def _gap(skipped: list[Message], outcome: Message | None) -> list[str]:
    """A request whose answer is cut must not read as if it were still waiting."""
    if outcome and outcome in skipped:
        return [f"{_GAP} answered in {outcome.event.pointer}"]
    return [_GAP] if skipped else []


def _latest(request: Message) -> str:
    age = frame.age(request.event.time)
    return f", latest, {age}" if age else ", latest"


def _speaker(message: Message) -> str:
    event = message.event
    if event.action == "task":
        return "assignment"
    if event.action == "refuse":
        return "user, refusing a tool call"
    return _PLAN_LABELS.get(event.action, event.speaker)


def _stitched(message: Message, chosen: Set[Segment]) -> str:
    pieces: list[str] = []
    for segment in message.segments:
        if segment in chosen:
            pieces.append(segment.thought.text)
        elif pieces[-1:] != [CUT]:
            pieces.append(CUT)
    return " ".join(pieces)
