"""Codex imports another agent's session as turns of its own, stamped with the time of the import.

Each turn's start still has the true time, and tool traffic is written as the agent's messages.
"""

import re
from collections.abc import Iterator

from moorline.hosts.events import Place
from moorline.records import RawEvent

_TURN = r"(?:external[-_])?import"  # as in external-import-turn-1; Codex's own ids are UUIDs
_END = r"<[A-Z ]*IMPORTED>"
_TRAFFIC = (
    r"(?s)\[(?P<tag>external\w*_tool_(?P<kind>call|result))(?:: (?P<label>[^\]\n]*))?\]"
    r"(?P<text>.*)\[/(?P=tag)\]"
)


def is_imported(turn: str) -> bool:
    return re.match(_TURN, turn) is not None


def reply(place: Place, text: str) -> Iterator[RawEvent]:
    """Reads what an imported turn gives as the agent's message."""
    traffic = re.fullmatch(_TRAFFIC, text.strip())
    if traffic and traffic["kind"] == "call":
        yield place.event(0, "agent", "call", traffic["text"].strip(), tool=traffic["label"] or "")
    elif traffic:
        yield place.event(0, "tool", "result", traffic["text"].strip())
    elif not re.fullmatch(_END, text.strip()):
        yield place.event(0, "agent", "message", text)
