"""This module chooses the lines of the brief, and puts them in order."""

from collections.abc import Collection, Iterable

from moorline.limits import BRIEF_BYTES
from moorline.recall.injected.brief import commands, rules, traps
from moorline.recall.injected.brief.history import History
from moorline.recall.injected.brief.line import Brief, Line, heading, within
from moorline.recall.injected.brief.told import Told
from moorline.recall.sources import Sources
from moorline.text.budget import cost

_ORDER = ("rule", "surroundings", "failure", "commands", "name")


def brief(
    sources: Sources, host: str, rules_files: Iterable[str], dropped: Collection[str]
) -> Brief:
    """A note that was retracted counts too: the user has had it, and did not want it."""
    notes = [*sources.notes.all(inactive=True), *sources.personal.all()]
    notes = [note for note in notes if note.scope == "project" or note.pinned]
    told = Told([*rules_files, *(text for note in notes for text in note.texts())])
    past = History(sources.archive.findings, host)
    return Brief(lines(past, told, dropped), past.sessions)


def lines(past: History, told: Told, dropped: Collection[str]) -> list[Line]:
    """Returns what fits in a brief, by kind and then best first."""
    wanted = candidates(past, told, dropped)
    wanted.sort(key=lambda line: (_ORDER.index(line.kind), -line.worth, -line.last))
    return within(wanted, BRIEF_BYTES - cost([heading(past.sessions)]))


def candidates(past: History, told: Told, dropped: Collection[str]) -> list[Line]:
    """Returns every line that history bears out, that is not told otherwise and was not dropped."""
    found: list[Line] = []
    for line in [*rules.lines(past), *traps.lines(past), *commands.lines(past, told)]:
        is_dropped = any(name in dropped for name in (line.id, *line.aliases))
        is_quoted = line.kind == "name" and any(line.terms[0] in one.statement for one in found)
        if not is_dropped and not is_quoted and not told.says(line):
            found.append(line)
    return found
