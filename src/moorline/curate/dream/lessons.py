"""This module makes notes of what the brief has found, each resting on its quotes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from moorline.curate.dream import lesson_wording
from moorline.curate.dream.proposals import Proposal, ProposedChange
from moorline.pointer import Pointer, event_ids
from moorline.recall import evidence
from moorline.recall.injected.brief.line import Line
from moorline.recall.sources import Chat
from moorline.records import Note
from moorline.store.views import ArchiveView
from moorline.text import sentences, stances
from moorline.text.budget import clip, counted, one_line

_TITLE_BYTES = 100
_MOST_QUOTES = 3  # more would prove no more, and each spares its event from retention
# What is not worded as a rule needs more behind it: twice may be one piece of work, and two words,
# as in "keep going", say nothing away from their conversation.
_A_HABIT = 6  # in so many sessions, even "make a new branch" says enough
_FEWEST_SESSIONS = 3
_FEWEST_TERMS = 3
_ASKS = re.compile(r"(?i)^(?:can|could|would) (?:you|we)\b|[?？]$")
_NOTE_TYPES = {"rule": "constraint", "surroundings": "constraint", "failure": "bugfix"}


def note_of(line: Line, archive: ArchiveView, project: str) -> Note:
    """Returns the line as a note in its own words, with those of its quotes that history holds."""
    cited = []
    for quote in line.quotes[:_MOST_QUOTES]:
        for event in archive.events(event_ids([quote.pointer])):
            exact = evidence.cite(quote.text, event, project)
            cited.append(exact or evidence.of_event(event, project))
    note = Note("", "", _NOTE_TYPES.get(line.kind, "note"), evidence=tuple(cited), author="dream")
    return reworded(note, line.statement)


def reworded(note: Note, text: str) -> Note:
    return note._replace(title=clip(one_line(text), _TITLE_BYTES), content=text)


def is_lasting(line: Line, covered: Collection[int]) -> bool:
    """Tells whether the line is a whole rule that the user has given more than once.

    A line leaves the brief when it stops being true and a note does not, so failures, commands
    and names are not offered. `covered` are the ids of the events that the dream reads.
    """
    is_covered = any(Pointer.parse(quote.pointer).number in covered for quote in line.quotes)
    if not is_covered or line.sessions < 2 or line.kind not in ("rule", "surroundings"):
        return False
    return is_whole(line)


def is_whole(line: Line) -> bool:
    """Tells whether the user's words can stand alone as a rule."""
    if line.kind == "surroundings" or sentences.is_firm(line.statement):
        return True
    says_enough = len(stances.of(line.statement)) >= _FEWEST_TERMS or line.sessions >= _A_HABIT
    return says_enough and line.sessions >= _FEWEST_SESSIONS and not _ASKS.search(line.statement)


def proposals(
    lines: Iterable[Line],
    archive: ArchiveView,
    project: str,
    model: Chat | None,
    dropped: Counter[str],
) -> list[Proposal]:
    found = []
    for line in sorted(lines, key=lambda line: -line.worth):
        note = note_of(line, archive, project)
        if not note.evidence:
            continue
        if model:
            note = reworded(note, lesson_wording.by_model(model, line, dropped))
        reason = f"The user said this in {counted(line.sessions, 'session')}"
        found.append(
            Proposal("instruction", reason, (ProposedChange(None, note),), note.evidence[0])
        )
    return found
