"""This module defines the brief and its lines. A startup hook imports no more of the brief."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from moorline.text.budget import cost, counted

LineKind = Literal["rule", "surroundings", "failure", "commands", "name"]


class Quote(NamedTuple):
    pointer: str
    text: str


class Line(NamedTuple):
    """`id` stays the same as more sessions bear the line out, and on every machine."""

    id: str
    kind: LineKind
    text: str  # as the agent reads it
    reason: str  # why it is there, for the user
    statement: str  # what it says, without the count and the date, as a note would have it
    quotes: Sequence[Quote]  # one from each session, the one that is shown first
    sessions: int
    last: float  # when it last occurred
    worth: float
    # What else it is known by. A drop records these too, so that no rewording brings it back.
    aliases: Sequence[str] = ()
    terms: Sequence[str] = ()  # what another text must hold to make this line needless
    repeated: int = 0  # in how many sessions it occurred again while it was being shown


class Brief(NamedTuple):
    lines: Sequence[Line] = ()
    sessions: int = 0  # how many it was drawn from

    def section(self, limit: int) -> list[str]:
        """Returns the heading and the best lines that fit in `limit` bytes, in their order."""
        chosen = within(self.lines, limit - cost([heading(self.sessions)]))
        if not chosen:
            return []
        return [heading(self.sessions), *(f"  {line.text}" for line in chosen)]


def heading(sessions: int) -> str:
    return (
        f"What {counted(sessions, 'earlier session')} here showed. It is history: the present "
        "request and the project's own files come first."
    )


def within(lines: Sequence[Line], limit: int) -> list[Line]:
    fitting = set()
    for line in sorted(lines, key=lambda line: -line.worth):
        if (needed := cost([f"  {line.text}"])) <= limit:
            fitting.add(line.id)
            limit -= needed
    return [line for line in lines if line.id in fitting]
