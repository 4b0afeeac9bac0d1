"""A dream reads the notes and recent sessions, and proposes. It writes to no store."""

from collections import Counter
from collections.abc import Callable, Iterable

from moorline.curate import revising, tidying, wiki
from moorline.curate.proposals import Proposal
from moorline.recall.sources import Chat, Sources
from moorline.records import Session

_EVENTS_PER_SESSION = 2_000


def dream(
    sources: Sources,
    project: str,
    sessions: list[Session],
    model: Chat | None,
    budgets: tuple[int, int],
    progress: Callable[[str, int, int], None],
) -> tuple[list[Proposal], Counter[str]]:
    """The proposals, no two of which change one note, and a count of what was dropped.

    `budgets` are the bytes of a model's context and of the wiki.
    """
    archive, every = sources.archive, sources.notes.all(inactive=True)
    outlines = [archive.outline(session.id) for session in sessions]
    untouched = {
        note.pointer: note for note in every if note.status == "active" and note.type != "page"
    }
    proposals: list[Proposal] = []
    dropped: Counter[str] = Counter()

    def take(found: Iterable[Proposal]) -> None:
        for proposal in list(found):
            proposals.append(proposal)
            for change in proposal.changes:
                untouched.pop(change.after.pointer, None)

    if model:
        reviser = revising.Reviser(
            sources, model, project, {row[0] for outline in outlines for row in outline}, budgets[0]
        )
        newest = sorted(untouched.values(), key=lambda note: note.updated, reverse=True)
        for done, note in enumerate(newest[: revising.MOST_NOTES]):
            progress("Checking notes", done, len(newest[: revising.MOST_NOTES]))
            take(reviser.corrections([note]))
        progress("Checking notes", 1, 1)
        runs = (
            archive.events(row[0] for row in outline[-_EVENTS_PER_SESSION:]) for outline in outlines
        )
        take(reviser.lessons(runs, every))
        dropped = reviser.dropped
        dropped["note not checked, past the limit for one dream"] = len(
            newest[revising.MOST_NOTES :]
        )
    take(tidying.duplicates(list(untouched.values())))
    take(tidying.repairs(sources, list(untouched.values()), project))
    take(tidying.stale(sources, list(untouched.values())))
    said = archive.events(
        {
            id: None
            for outline in outlines
            for id, *label, _ in outline
            if label == ["user", "message"]
        }
    )
    take(tidying.repeated_instructions(said, every, project))
    # A page shows only what holds whichever items are approved; the next dream adds the rest.
    kept = [p.changes[0].after for p in proposals if p.kind == "merge"]
    take(
        wiki.pages(
            sources,
            sorted([*untouched.values(), *kept], key=lambda note: note.created),
            budgets[1],
            model,
            dropped,
        )
    )
    return proposals, +dropped
