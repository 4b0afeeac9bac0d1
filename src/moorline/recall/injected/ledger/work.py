"""This module pairs a session's calls with their results, for every kind of ledger line."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from moorline.recall.sessions.edits import was_refused
from moorline.records import Event, SessionFact
from moorline.text import paths, shell
from moorline.text.budget import quoted, size

LINE_BREAK = " ⏎ "
_COMMAND_CHARS = 4_000  # what lies beyond is a script's or a message's body


class Run(NamedTuple):
    """A run is a shell command that was run, with its last result."""

    command: str  # without the `cd` before it and the output trimming after it
    call: Event
    result: Event
    position: int  # among the session's events
    edits: int  # how many edits the session had made by then


class Work:
    def __init__(
        self,
        events: list[Event],
        facts: Iterable[SessionFact] = (),
        folder: Path = Path(),
        summary: str = "",
        at_end: bool = True,
    ) -> None:
        self.events = events
        self.folder = folder
        self.summary = summary
        self.at_end = at_end
        self.results = {event.call: event for event in events if event.kind == "result"}
        self.runs: list[Run] = []
        self.edits = 0
        self._facts = list(facts)
        for position, event in enumerate(events):
            if event.kind == "call":
                self._add(event, position)

    def _add(self, call: Event, position: int) -> None:
        result = self.results.get(call.id)
        if result is None or was_refused(result):
            return
        if call.action in ("edit", "create") and not result.status:
            self.edits += 1
        elif call.action == "run":
            command = shell.core(call.text[:_COMMAND_CHARS])
            self.runs.append(Run(command, call, result, position, self.edits))

    def facts(self, name: str) -> list[SessionFact]:
        return [fact for fact in self._facts if fact.name == name]

    def runs_with(self, word: str) -> list[Run]:
        return [run for run in self.runs if word in run.command]

    def says(self, text: str) -> bool:
        """Tells whether the summary holds `text`, other than as part of a longer name."""
        if text not in self.summary:
            return False
        whole = rf"(?<![\w-]){re.escape(text)}(?![\w-]|/\w)"
        return re.search(whole, self.summary, re.ASCII) is not None

    def elsewhere(self, run: Run) -> str:
        """Returns the folder that a command was sent to, if that is not this checkout."""
        place = paths.shown(shell.directory(run.call.text), self.folder)
        if paths.is_outside(place) or "worktrees/" in place:
            return place
        return ""

    def age(self, position: int) -> int:
        """Returns how many messages the user has sent since the event at `position`."""
        return sum(is_prompt(event) for event in self.events[position + 1 :])


def is_prompt(event: Event) -> bool:
    return event.speaker == "user" and event.kind == "message"


def quoted_command(command: str, limit: int) -> str:
    """Shows the command's line breaks, since two commands run together would be a third."""
    return quoted(command[:_COMMAND_CHARS].strip().replace("\n", LINE_BREAK), limit)


def listed(label: str, items: list[str], budget: int, separator: str = ", ") -> list[str]:
    """Returns a line of the leading items that fit, which counts the rest; or no line."""
    line = []
    for count in range(1, len(items) + 1):
        text = f"{label}: {separator.join(items[:count])}"
        if count < len(items):
            text += f"{separator}and {len(items) - count} more"
        if size(text) <= budget:
            line = [text]
        elif count < len(items) - 1:  # the last item may be shorter than the count that it replaces
            break
    return line
