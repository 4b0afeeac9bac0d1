"""This module cleans text before it may touch the disk."""

import re
from collections.abc import Sequence
from functools import lru_cache

from moorline.limits import EVENT_BYTES
from moorline.records import HEADER, Event, RawEvent
from moorline.text import budget, literals
from moorline.text.secrets import Redactor

_FIELD_BYTES = 1_000
_MOST_PATHS = 50
_REPLACES = r"[^\n]{0,200} This replaces any earlier moorline(?: text\.)?"
_FIRST_LINE = HEADER + _REPLACES
_ECHO_OPENS = rf"(?m)^{HEADER}|{HEADER}(?={_REPLACES})"
_ECHO_ENDS = r"\n(?:Left out: [^\n]*|End of moorline memory\.)"


class Cleaner:
    """Redacts, erases what the user had forgotten, and cuts to size, in that order: a cut could
    split a token.
    """

    def __init__(self, redact: Redactor, traces: Sequence[literals.Trace] = ()) -> None:
        self._redact, self._traces = redact, traces
        self.field = lru_cache(maxsize=4_096)(self._field)

    def text(self, text: str) -> str:
        return budget.abridge(
            literals.erase(self._redact(budget.uncoloured(text)), self._traces), EVENT_BYTES
        )

    def _field(self, text: str) -> str:
        return budget.clip(budget.one_line(self.text(text)), _FIELD_BYTES)

    def _record(self, record: str) -> str:
        return (
            record
            if re.fullmatch(r"[0-9a-f-]{1,40}", record) and not self._traces
            else self.field(record)
        )

    def raw(self, event: RawEvent) -> RawEvent:
        return event._replace(
            record=self._record(event.record),
            text=self.text(_without_echo(event.text)),
            tool=self.field(event.tool),
            paths=tuple(map(self.field, event.paths[:_MOST_PATHS])),
            kept=tuple(budget.fingerprint(self.text(message)) for message in event.kept),
        )

    def stored(self, event: Event) -> Event:
        return event._replace(
            record=self._record(event.record),
            text=self.text(event.text),
            tool=self.field(event.tool),
            paths=tuple(map(self.field, event.paths)),
        )


def _without_echo(text: str) -> str:
    """Cuts out moorline's injected text, where a host or a paste put it into a message."""
    if HEADER not in text:
        return text
    pieces, position = [], 0
    openings = list(re.finditer(_ECHO_OPENS, text))
    limits = [opening.start() for opening in openings[1:]] + [len(text)]
    for opening, limit in zip(openings, limits, strict=False):
        if end := re.compile(_ECHO_ENDS).search(text, opening.end(), limit):
            pieces.append(text[position : opening.start()])
            position = end.end()
        elif claim := re.compile(_FIRST_LINE).match(text, opening.start(), limit):
            # With no end in sight, what follows the header may be the user's own.
            pieces.append(text[position : opening.start()])
            position = claim.end()
    return "".join([*pieces, text[position:]]).strip()
