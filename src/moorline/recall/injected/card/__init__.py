"""The card is the conversation in order, less what the summary says, beside a ledger.

A wrong or noisy line is worse than none, so everything is quoted in its place and nothing is
judged.
"""

from collections.abc import Sequence
from typing import NamedTuple

from moorline.limits import CARD_BESIDE_SUMMARY_BYTES, INJECTED_BYTES
from moorline.recall.injected import frame, ledger, note_index
from moorline.recall.injected.card import conversation, open_places, quoting, settled, standing
from moorline.recall.injected.card.conversation import Message, Segment
from moorline.recall.injected.card.material import Material
from moorline.recall.injected.card.selection import Selection
from moorline.recall.injected.options import Part, Wording
from moorline.recall.sources import Sources
from moorline.records import Event
from moorline.text.budget import cost, counted, size

# The most that each may take, as a share of the room that the fixed text leaves in one hook.
_NOTES_SHARE = 0.33
_LEDGER_SHARE = 0.33
_STANDING_SHARE = 0.2
_BRIEF_SHARE = 0.08
_EARLY_SHARE = 0.42  # of the card, for the part that cannot wait for the summary
_LEAST_EARLY_BYTES = 3_000
_LEAST_PART_BYTES = 1_500  # a smaller second part would be mostly frame

_STANDING = (
    "The user's words that may still bind, oldest first; one-off requests may be done already"
)
_BESIDE_SUMMARY = (
    "What the summary left out, oldest first. Later lines and the summary override earlier lines; "
    "… marks a cut, which may hold finished work"
)
_ALONE = (
    "The conversation, oldest first. Later lines override earlier "
    "ones; … marks a cut, which may hold finished work"
)
_CONTINUED = "It goes on in part 2; if that is not here, call mem_context."
_NO_HISTORY = "No history of this session could be read."


class _Quoted(NamedTuple):
    lines: list[str]
    left_out: str


class Card:
    """`occasion` goes into the first line, as in ", after compaction 2"."""

    def __init__(
        self, sources: Sources, wording: Wording, material: Material, occasion: str
    ) -> None:
        self._sources, self._wording = sources, wording
        self._material, self._occasion = material, occasion
        self._heading = _BESIDE_SUMMARY if material.summary else _ALONE
        # A line break joins the two parts wherever they are shown together.
        self._both_bytes = wording.card_bytes - 1

    def whole(self, limit: int) -> str:
        limit = min(limit, self._wording.card_bytes)
        front, notes_left = self._front("", limit)
        front += self._brief(limit)
        quoted = self._conversation(self._room(front, limit))
        return frame.closed(
            self._wording, front + self._headed(quoted.lines), [notes_left, quoted.left_out]
        )

    def part(self, part: Part) -> str:
        """Returns the older or the newer lines, for a host whose summary is written first."""
        front, notes_left = self._front(", part 1 of 2", self._both_bytes)
        front += self._brief(self._both_bytes)
        first_room = self._room(front, min(INJECTED_BYTES, self._both_bytes))
        second_frame = (
            cost([*self._second_opening(), self._heading, _CONTINUED]) + frame.CLOSING_BYTES
        )
        room = max(self._room(front, self._both_bytes) - second_frame, first_room)
        while True:
            quoted = self._conversation(room)
            older, newer = _divided(quoted.lines, first_room, INJECTED_BYTES - second_frame)
            excess = cost([*older, _CONTINUED]) - first_room
            if not older or not newer or excess <= 0:
                break
            room -= excess
        if part is Part.SECOND:
            return self._second(_Quoted(newer, quoted.left_out))
        if not newer:
            front[0] = front[0].replace(", part 1 of 2", "")
            return frame.closed(
                self._wording, front + self._headed(older), [notes_left, quoted.left_out]
            )
        return frame.closed(self._wording, [*front, *self._headed(older), _CONTINUED], [notes_left])

    def early_part(self) -> str:
        """Returns what needs no summary. It is small, since the summary may say all the rest."""
        if not self._late_bytes():
            return self.whole(INJECTED_BYTES)
        limit = self._early_bytes()
        front, notes_left = self._front(", part 1 of 2", limit, ledger.EARLY_KINDS)
        requests = standing.requests_in(self._material.events)
        chosen = standing.choose(requests, self._standing_bytes(limit))
        lines = quoting.lines(requests, chosen, at_end=self._sources.at_end, gaps=False)
        lines = lines if cost(lines) <= self._room(front, limit) else []
        return frame.closed(
            self._wording, front + ([_STANDING, *lines] if lines else []), [notes_left]
        )

    def late_part(self, *, logged: bool) -> str:
        """It works out what the early part holds, so that neither has to wait for the other."""
        limit = self._late_bytes()
        if not limit:
            return ""
        events = self._material.before_compaction() if logged else self._material.events
        if self._material.summary:
            limit = min(limit, self._left_by_early_part(events))
        early = standing.choose(
            standing.requests_in(events), self._standing_bytes(self._early_bytes())
        )
        front = self._in_play(limit, ledger.LATE_KINDS) + self._brief(limit)
        room = limit - cost([*self._second_opening(), *front, self._heading]) - frame.CLOSING_BYTES
        quoted = self._conversation(room, given={segment.place for segment in early})
        return self._second(quoted, front)

    def _left_by_early_part(self, events: list[Event]) -> int:
        """Beside a summary the two parts share one budget, and a line break joins them."""
        before = Material(events, self._material.facts)
        early = Card(self._sources, self._wording, before, self._occasion).early_part()
        return CARD_BESIDE_SUMMARY_BYTES - size(early) - 1

    def _early_bytes(self) -> int:
        return min(max(int(self._both_bytes * _EARLY_SHARE), _LEAST_EARLY_BYTES), self._both_bytes)

    def _late_bytes(self) -> int:
        rest = min(INJECTED_BYTES, self._both_bytes - self._early_bytes())
        return rest if rest >= _LEAST_PART_BYTES else 0

    def _opening(self, part: str) -> list[str]:
        return frame.opening(self._sources, self._wording, self._occasion + part)

    def _second_opening(self) -> list[str]:
        return frame.second_part_opening(self._sources, f"{self._occasion}, part 2 of 2")

    def _second(self, quoted: _Quoted, front: Sequence[str] = ()) -> str:
        if not quoted.lines and not front:
            return ""
        closing = frame.closing([quoted.left_out])
        return "\n".join([*self._second_opening(), *front, *self._headed(quoted.lines), closing])

    def _brief(self, limit: int) -> list[str]:
        """Returns the best lines of the brief, less those that the summary has."""
        brief = self._sources.brief
        if brief.lines and self._material.summary:
            from moorline.recall.injected.brief.told import Told  # it brings the brief's word lists

            told = Told([self._material.summary])
            brief = brief._replace(lines=[line for line in brief.lines if not told.says(line)])
        return brief.section(int(self._spare(limit) * _BRIEF_SHARE))

    def _room(self, lines: list[str], limit: int) -> int:
        return frame.room(self._wording, [*lines, self._heading], limit)

    def _spare(self, limit: int) -> int:
        """Returns what the fixed text leaves.

        It does not depend on anything that two hooks could see differently.
        """
        return min(limit, INJECTED_BYTES) - frame.most_fixed_bytes(self._wording)

    def _standing_bytes(self, limit: int) -> int:
        return int(self._spare(limit) * _STANDING_SHARE)

    def _front(
        self, part: str, limit: int, kinds: frozenset[ledger.Kind] = ledger.EVERY_KIND
    ) -> tuple[list[str], str]:
        """Returns the opening, the notes and the ledger; and which notes were left out."""
        notes, notes_left = note_index.lines(self._sources, int(self._spare(limit) * _NOTES_SHARE))
        in_play = self._in_play(limit, kinds) if self._material.events else [_NO_HISTORY]
        return [*self._opening(part), *notes, *self._age(), *in_play], notes_left

    def _in_play(self, limit: int, kinds: frozenset[ledger.Kind]) -> list[str]:
        return ledger.lines(
            self._material.events,
            self._material.facts,
            self._sources.folder,
            int(self._spare(limit) * _LEDGER_SHARE),
            summary=self._material.summary,
            at_end=self._sources.at_end,
            kinds=kinds,
        )

    def _age(self) -> list[str]:
        """A host may stop writing its transcript, and old work must not read as the present."""
        work = [event for event in self._material.events if event.speaker != "host"]
        age = frame.age(max((event.time for event in work), default=0))
        return [f"The newest work on record was {age}."] if age else []

    def _headed(self, lines: list[str]) -> list[str]:
        return [self._heading, *lines] if lines else []

    def _conversation(self, room: int, given: set[tuple[int, int]] | None = None) -> _Quoted:
        material = self._material
        messages = conversation.messages_in(material.events, material.kept)
        settled.mark(messages, material.events)
        selection = Selection(messages, room, material.summary, given or set())
        if given is None:
            rules = standing.choose(
                standing.requests_in(material.events), int(room * _STANDING_SHARE)
            )
            selection.take_first({segment.place for segment in rules})
        selection.take_first(open_places.of(self._sources, material.events, messages))
        chosen, lines = _within(messages, selection.fill(), room, at_end=self._sources.at_end)
        left = material.unread_messages + sum(
            chosen.isdisjoint(message.segments) for message in messages
        )
        return _Quoted(lines, counted(left, "message") if left else "")


def _within(
    messages: list[Message], groups: list[set[Segment]], room: int, *, at_end: bool
) -> tuple[set[Segment], list[str]]:
    """The selection only estimates its bytes, so the groups that it chose last may have to go."""
    for count in range(len(groups), 0, -1):
        chosen = set[Segment]().union(*groups[:count])
        lines = quoting.lines(messages, chosen, at_end=at_end)
        if cost(lines) <= room:
            return chosen, lines
    return set(), []


def _divided(lines: list[str], first_room: int, second_room: int) -> tuple[list[str], list[str]]:
    """Divides the lines between the parts. All go into the first if they fit.

    Otherwise the second gets as many of the newest as it can.
    """
    if cost(lines) <= first_room:
        return lines, []
    start = len(lines)
    while start and cost(lines[start - 1 :]) <= second_room:
        start -= 1
    return lines[:start], lines[start:]
