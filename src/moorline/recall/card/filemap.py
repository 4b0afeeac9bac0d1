"""The map of files, with the names that each defines and uses."""

import re
from pathlib import Path
from typing import NamedTuple

from moorline.recall.card.survey import Survey
from moorline.records import Event
from moorline.text import names, sentences
from moorline.text.budget import bare, counted, quoted, size

_FAINTEST = 0.02
_PER_FILE, _PER_EVENT = 120, 20
_EVENT_ROWS = 8  # for names that no file is known to hold
_GLOSS_BYTES = 90
_HEADING = "Files, and the names in them"
# A comment that opens a file, after its path and any shebang or package line.
_OPENING_COMMENT = (
    r".*\n(?:\+?(?:#!|package ).*\n|\+?\n)*"
    r'\+?(?:"""|//[/!]?|/\*+|#|--)[ \n*+]{0,8}(?!go:|include|define|pragma|if|Copyright|SPDX)(\w.{7,})'
)


class _Row(NamedTuple):
    """The line for a file, for a folder (its place ends in a slash) or for an event (its place is an id)."""

    start: str
    own: tuple[str, ...] = ()
    used: tuple[str, ...] = ()

    def __str__(self) -> str:
        groups = [" ".join(self.own), f"uses {' '.join(self.used)}" if self.used else ""]
        return f"{self.start}: {'; '.join(filter(None, groups))}" if any(groups) else self.start


def lines(events: list[Event], folder: Path, budget: int) -> tuple[list[str], str]:
    survey = Survey(events, folder)
    by_id = {event.id: event for event in events}
    rows: dict[str | int, _Row] = {}
    budget -= size(_HEADING) + 1
    left = 0
    for name in sorted(survey.score, key=lambda name: -survey.score[name] / (len(name) + 1)):  # worth per byte
        if budget < 8 or survey.score[name] < _FAINTEST:
            left += 1
            continue
        for place, entry in _entries(name, survey, events):
            old = rows.get(place)
            if not old and isinstance(place, int) and sum(isinstance(other, int) for other in rows) >= _EVENT_ROWS:
                left += 1
                continue
            row = old or _Row(_line_start(place, survey, by_id))
            if entry and isinstance(place, str) and place[-1] != "/" and (place, name) not in survey.defined:
                row = row._replace(used=(*row.used, entry))
            elif entry:
                row = row._replace(own=(*row.own, entry))
            needed = size(str(row)) - (size(str(old)) if old else -1)
            if needed <= budget and len(row.own + row.used) <= (_PER_EVENT if isinstance(place, int) else _PER_FILE):
                rows[place] = row
                budget -= needed
            else:
                left += 1
    return _rendered(rows), counted(left, "name") if left else ""


def _entries(name: str, survey: Survey, events: list[Event]) -> list[tuple[str | int, str]]:
    """Where a name goes, and as what. A file that was touched is a line of its own, with nothing in it yet."""
    if survey.paths.get(name):
        touched: list[tuple[str | int, str]] = [(path, "") for path in survey.paths[name] if path in survey.touched]
        return touched or [(survey.path_of(name).rpartition("/")[0] + "/", bare(name))]
    if not names.is_label(name):
        return [(survey.place_of(name), name)]
    gloss = _gloss(name, events)
    return [(survey.place_of(name), f"{name} ({gloss})")] if gloss else []


def _rendered(rows: dict[str | int, _Row]) -> list[str]:
    with_line = {place.rpartition("/")[2] for place in rows if isinstance(place, str)}
    section = []
    for place in sorted(rows, key=lambda place: (isinstance(place, int), str(place).endswith("/"))):
        row = rows[place]._replace(own=tuple(name for name in rows[place].own if name not in with_line))
        if row.own or not str(place).endswith("/"):
            section.append(str(row))
    return [_HEADING, *section] if section else []


def _line_start(place: str | int, survey: Survey, by_id: dict[int, Event]) -> str:
    if isinstance(place, int):
        event = by_id[place]
        if event.kind not in ("call", "result"):
            return f"  in the {event.speaker}'s {event.kind} {event.pointer}"
        call = by_id.get(event.call or 0, event)
        source = quoted(call.text if call.action == "run" else call.tool, 40)
        return f"  in {source if event is call else f'output of {source}'} ({event.pointer})"
    if place.endswith("/"):
        return "  also mentioned" if place == "/" else f"  also mentioned in {bare(place)}"
    if place not in survey.touched:
        return f"  {bare(place)}"
    verb, event = survey.touched[place]
    about = [verb, event.pointer]
    opening = event.text[:800].removeprefix("*** Begin Patch\n")
    if verb == "created" and len(event.paths) == 1 and (comment := re.match(_OPENING_COMMENT, opening)):
        about.append(quoted(comment[1].rstrip('"*/ '), _GLOSS_BYTES))
    return f"  {bare(place)} ({', '.join(about)})"


def _gloss(label: str, events: list[Event]) -> str:
    """The words that introduced a coined label. One that was never explained would only be noise."""
    for event in events:
        prose = event.kind in ("message", "plan") and label in event.text
        if prose and (position := names.explains(label, event.text)) >= 0:
            sentence = sentences.widen(event.text, position, position + 1)
            start = max(sentence.find(label) - _GLOSS_BYTES // 2, 0) if len(sentence) > _GLOSS_BYTES else 0
            return f"{event.pointer} {quoted(f'…{sentence[start:]}' if start else sentence, _GLOSS_BYTES + 30)}"
    return ""
