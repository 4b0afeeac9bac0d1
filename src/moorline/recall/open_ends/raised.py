"""This module finds what a session's turns left open, before asking what became of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from moorline.records import Event
from moorline.text import open_wording
from moorline.text.budget import fingerprint, one_line
from moorline.text.sentences import gist

OpenKind = Literal[open_wording.Cue, "interrupted"]

_ID_CHARS = 6
_TYPED_CHARS = 1_000  # a longer request is mostly pasted, so its "later" is someone else's
_REPORT_CHARS = 12_000  # what is left open stands near the end
_REQUEST_BYTES = 240
_FAREWELL = r"(?i)(?:(?:ok(?:ay)?|great|perfect|cool|nice|thanks?(?: you)?|bye|exit|quit)\W*)+"
_TELLING_CHARS = 40  # "yes" and "2, go for it" do not say what was interrupted


class Raised(NamedTuple):
    event: Event
    kind: OpenKind
    text: str
    core: str  # the part of `text` that holds the cue

    @property
    def id(self) -> str:
        """It is the same on every machine, so that a merge carries a dismissal."""
        return fingerprint(f"{self.event.key} {self.core}")[:_ID_CHARS]


def is_request(event: Event) -> bool:
    return event.speaker == "user" and event.kind == "message"


def in_session(events: Sequence[Event]) -> list[Raised]:
    """Returns them in order. `events` need hold no calls but each turn's last."""
    spoken = [event for event in events if event.speaker in ("user", "agent")]
    found = [*_in_messages(spoken), *_unticked(events), *_interrupted(spoken)]
    places = {event.id: place for place, event in enumerate(events)}
    return sorted(found, key=lambda raised: places[raised.event.id])


def reports(events: Sequence[Event]) -> set[int]:
    """Returns the ids of the messages with which the agent ended its turns."""
    spoken = [event for event in events if event.speaker in ("user", "agent")]
    return {
        event.id
        for event, following in zip_longest(spoken, spoken[1:])
        if event.speaker == "agent" and event.kind == "message"
        if following is None or following.speaker == "user"
    }


def _in_messages(spoken: list[Event]) -> Iterator[Raised]:
    """What the agent says in mid-turn is narration of what it does next, and is passed over."""
    ending_turns = reports(spoken)
    for event in spoken:
        if is_request(event) and not event.action and len(event.text) <= _TYPED_CHARS:
            remarks = open_wording.in_request(event.text)
        elif event.id in ending_turns:
            remarks = open_wording.in_report(event.text[-_REPORT_CHARS:])
        else:
            continue
        yield from (Raised(event, *remark) for remark in _distinct(list(remarks)))


def _distinct(remarks: list[open_wording.Remark]) -> Iterator[open_wording.Remark]:
    """Leaves out a remark that the next one quotes, as "Want me to do that?" does."""
    for place, remark in enumerate(remarks):
        if not any(remark.core in later.text for later in remarks[place + 1 : place + 2]):
            yield remark


def _unticked(events: Sequence[Event]) -> Iterator[Raised]:
    updates = [event for event in events if event.kind == "plan" and not event.action]
    if not updates:
        return
    from moorline.recall.injected.ledger import plan  # slow to load, and most sessions have none

    for step in plan.unticked(updates):
        yield Raised(updates[-1], "unticked", one_line(step), step)


def _interrupted(spoken: list[Event]) -> Iterator[Raised]:
    """Yields the request that the session was working on, if it stopped without a report.

    Where the request says too little, the agent's last words stand for it.
    """
    if not spoken or (spoken[-1].speaker == "agent" and spoken[-1].kind == "message"):
        return
    requests = [event for event in spoken if is_request(event) and event.action != "ask"]
    if not requests:
        return
    event = requests[-1]
    if len(event.text) < _TELLING_CHARS:
        since = spoken[spoken.index(event) + 1 :]
        if not since and re.fullmatch(_FAREWELL, event.text.strip()):
            return
        narration = [one for one in since if one.kind == "message" and one.speaker == "agent"]
        event = [event, *narration][-1]
    text = gist(event.text, _REQUEST_BYTES)
    yield Raised(event, "interrupted", text, text)
