"""The ledger is what only the tools know. It states nothing that the transcript does not show.

To add a kind of line, write a module with `lines(work, budget)` and give it a row in `_KINDS`.
"""

from collections.abc import Callable
from pathlib import Path

from moorline.recall.injected.ledger import (
    branch,
    commands,
    commits,
    dead_ends,
    edits,
    latest,
    places,
    plan,
    pulls,
    recipes,
    references,
    running,
    tickets,
)
from moorline.recall.injected.ledger.work import Work
from moorline.records import Event, SessionFact
from moorline.text.budget import cost, fitting

HEADING = "In play"
_INDENT = "  "

Kind = Callable[[Work, int], list[str]]

# Each kind of line, with the most bytes that it may take. When room is short, the last go first.
_KINDS: tuple[tuple[Kind, int], ...] = (
    (branch.lines, 300),
    (pulls.lines, 260),
    (tickets.lines, 120),
    (plan.lines, 600),
    (running.lines, 450),
    (commits.lines, 300),
    (edits.lines, 420),
    (commands.lines, 520),
    (latest.lines, 450),
    (dead_ends.lines, 350),
    (recipes.lines, 380),
    (places.lines, 220),
    (references.lines, 220),
)
EVERY_KIND = frozenset(kind for kind, _ in _KINDS)
# A summary often has these, and the next step seldom needs them, so they can wait for it.
LATE_KINDS = frozenset({edits.lines, commands.lines, recipes.lines, places.lines, references.lines})
EARLY_KINDS = EVERY_KIND - LATE_KINDS


def lines(
    events: list[Event],
    facts: list[SessionFact],
    folder: Path,
    budget: int,
    *,
    summary: str = "",
    at_end: bool = True,
    kinds: frozenset[Kind] = EVERY_KIND,
) -> list[str]:
    """Returns the heading and lines that fit in `budget` bytes, less what `summary` says.

    `events` are a session's live events, in order. Unless they reach its end (`at_end`), nothing
    is called last, open or running.
    """
    work = Work(events, facts, folder, summary, at_end)
    section = [HEADING]
    for kind, most in _KINDS:
        if kind not in kinds:
            continue
        room = budget - cost(section)
        found = kind(work, min(most, room - len(_INDENT) - 1))
        section += fitting((_INDENT + line for line in found), room)
    if section == [HEADING]:
        return []
    return section


def pull_requests(events: list[Event], facts: list[SessionFact]) -> list[str]:
    """Returns the pull requests that a session worked on, such as "#412", newest first.

    If they are of several repositories, each is named with its own.
    """
    found = pulls.found(Work(events, facts))
    if len({pull.repository for pull in found} - {""}) > 1:
        return [pull.name for pull in found]
    return [f"#{pull.number}" for pull in found]
