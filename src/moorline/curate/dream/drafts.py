"""A dream reads the notes and recent sessions, and proposes. It writes to no store."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from moorline.curate.dream import lessons, model_proposals, note_faults, wiki
from moorline.curate.dream.proposals import Proposal
from moorline.recall.injected.brief.line import Line
from moorline.recall.sources import Chat, Sources
from moorline.records import Note, Session

_EVENTS_PER_SESSION = 2_000


class Budgets(NamedTuple):
    context_bytes: int  # of the model's
    wiki_bytes: int


class _Findings:
    """These are the proposals so far, and the active notes that none of them changes."""

    def __init__(self, notes: list[Note]) -> None:
        self.proposals: list[Proposal] = []
        self.dropped: Counter[str] = Counter()
        self._untouched = {
            note.pointer: note for note in notes if note.status == "active" and note.type != "page"
        }

    def untouched(self) -> list[Note]:
        return list(self._untouched.values())

    def take(self, found: Iterable[Proposal]) -> None:
        for proposal in list(found):
            self.proposals.append(proposal)
            for change in proposal.changes:
                self._untouched.pop(change.after.pointer, None)


def dream(
    sources: Sources,
    project: str,
    sessions: list[Session],
    lines: list[Line],
    model: Chat | None,
    budgets: Budgets,
    progress: Callable[[str, int, int], None],
) -> tuple[list[Proposal], Counter[str]]:
    """Returns the proposals, no two of which change one note, and a count of what was dropped.

    `lines` are those that history bears out for the brief.
    """
    archive, notes = sources.archive, sources.notes.all(inactive=True)
    outlines = [archive.outline(session.id) for session in sessions]
    found = _Findings(notes)
    covered = {id for outline in outlines for id in outline.ids()}
    if model:
        reviser = model_proposals.Reviser(sources, model, project, covered, budgets.context_bytes)
        _check_notes(found, reviser, progress)
        runs = (archive.events(outline[-_EVENTS_PER_SESSION:].ids()) for outline in outlines)
        found.take(reviser.lessons(runs, notes))
        found.dropped.update(reviser.dropped)
    found.take(note_faults.duplicates(found.untouched()))
    found.take(note_faults.repairs(sources, found.untouched(), project))
    found.take(note_faults.contradictions(found.untouched()))
    found.take(note_faults.stale(sources, found.untouched()))
    lasting = [line for line in lines if lessons.is_lasting(line, covered)]
    found.take(lessons.proposals(lasting, archive, project, model, found.dropped))
    # A page shows only what holds whichever items are approved; the next dream adds the rest.
    merged = [proposal.changes[0].after for proposal in found.proposals if proposal.kind == "merge"]
    settled = sorted(found.untouched() + merged, key=lambda note: note.created)
    found.take(wiki.pages(sources, settled, budgets.wiki_bytes, model, found.dropped))
    return found.proposals, +found.dropped


def _check_notes(
    found: _Findings, reviser: model_proposals.Reviser, progress: Callable[[str, int, int], None]
) -> None:
    newest = sorted(found.untouched(), key=lambda note: note.updated, reverse=True)
    checked = newest[: model_proposals.MOST_NOTES]
    for done, note in enumerate(checked):
        progress("Checking notes", done, len(checked))
        found.take(reviser.corrections([note]))
    progress("Checking notes", 1, 1)
    found.dropped["note not checked, past the limit for one dream"] = len(newest) - len(checked)
