"""This module gives a dream the brief's findings, from this project and from others."""

from collections import Counter
from collections.abc import Iterable, Iterator

from moorline.curate.dream import lessons
from moorline.curate.dream.proposals import Proposal, ProposedChange
from moorline.errors import MoorlineError
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter_by_name
from moorline.hosts import rules_files
from moorline.limits import NEVER, STUDY_SECONDS
from moorline.operations import brief_cache
from moorline.recall.injected.brief import selection
from moorline.recall.injected.brief.history import History
from moorline.recall.injected.brief.line import Line
from moorline.recall.injected.brief.told import Told
from moorline.recall.sources import Chat, Sources
from moorline.records import Note
from moorline.text.budget import counted


def of_project(access: Access, sources: Sources) -> list[Line]:
    """Returns the lines that no rules file and no note, even a retracted one, says already."""
    texts = rules_files.read("", access.folder, sources.root).values()
    pinned = [note for note in sources.personal.all() if note.pinned]
    notes = [*sources.notes.all(inactive=True), *pinned]
    return _lines(access, [*texts, *_texts_of(notes)], NEVER)


def personal(
    access: Access, sources: Sources, model: Chat | None, dropped: Counter[str]
) -> list[Proposal]:
    """Offers the user each rule that they have given in another project too.

    It quotes this project alone, so no other project's text is stored here or sent to a model.
    """
    if access.actor != "user":
        return []
    known = _texts_of(access.personal.all(inactive=True))
    if not (rules := _rules(_lines(access, known, NEVER))):
        return []
    others = list(_rules_elsewhere(access, dropped))
    offers = []
    for rule in filter(lessons.is_whole, rules):
        sharing = sum(any(_is_same(rule, other) for other in theirs) for theirs in others)
        if not sharing:
            continue
        reason = (
            f"The user said this here and in {counted(sharing, 'other project')}. "
            "As a personal note it reaches every project, once `moorline note pin` has pinned it"
        )
        for found in lessons.proposals([rule], sources.archive, access.project.id, model, dropped):
            note = found.changes[0].after._replace(scope="personal")
            offers.append(Proposal("personal", reason, (ProposedChange(None, note),), found.quote))
    return offers


def _rules_elsewhere(access: Access, dropped: Counter[str]) -> Iterator[list[Line]]:
    """Yields the rules of each other project that may be read, from what it has archived."""
    for project in access.gate.registry.projects():
        if project.id == access.project.id:
            continue
        try:
            with Gate(access.gate.port) as gate:  # its own, so that each store is closed in turn
                other = enter_by_name(gate, project)
                if other and other.history_view().span()[1]:
                    other.audit.log("read", what="rules, for a dream in another project")
                    yield _rules(_lines(other, [], STUDY_SECONDS))
        except MoorlineError:
            dropped["another project could not be read"] += 1


def _lines(access: Access, told: list[str], seconds: float) -> list[Line]:
    archive = access.history_view()
    brief_cache.study(access, archive, seconds)
    past = History(archive.findings, "")
    return selection.candidates(past, Told(told), access.notes.dropped_from_brief())


def _rules(lines: list[Line]) -> list[Line]:
    return [line for line in lines if line.kind in ("rule", "surroundings")]


def _texts_of(notes: Iterable[Note]) -> list[str]:
    return [text for note in notes for text in note.texts()]


def _is_same(one: Line, other: Line) -> bool:
    return Told([one.statement]).says(other) and Told([other.statement]).says(one)
