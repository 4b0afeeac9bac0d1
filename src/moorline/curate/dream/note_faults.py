"""This module finds duplicates, contradictions and broken links in the notes, with no model."""

from collections import defaultdict
from collections.abc import Iterator

from moorline.curate.dream.proposals import Proposal, ProposedChange
from moorline.recall import evidence, links, similar_notes
from moorline.recall.sources import Sources
from moorline.records import UNVERIFIED, Evidence, Note
from moorline.text import likeness
from moorline.text.budget import quoted, when

_SAME_NOTE = 0.8  # the share of their words that duplicates have in common
_MOST_CONTRADICTIONS = 20


def duplicates(notes: list[Note]) -> Iterator[Proposal]:
    statements = list(map(similar_notes.statement, notes))
    first_of = list(range(len(notes)))
    for earlier, later in likeness.likely_pairs(statements):
        is_open = first_of[later] == later and notes[earlier].type == notes[later].type
        if is_open and likeness.repeats(statements[earlier], statements[later], _SAME_NOTE):
            first_of[later] = first_of[earlier]
    groups = defaultdict(list)
    for place, first in enumerate(first_of):
        groups[first].append(notes[place])
    return (_merge(group) for group in groups.values() if len(group) > 1)


def _merge(group: list[Note]) -> Proposal:
    """The user's own is kept, or else the fullest."""
    group.sort(key=lambda note: (note.author == "user", len(note.content), note.updated))
    *others, kept = group
    others.reverse()
    quotes = dict.fromkeys(item for note in (kept, *others) for item in note.evidence)
    files = dict(file for note in group for file in note.files)
    pinned = any(note.pinned for note in group)
    merged = kept._replace(evidence=tuple(quotes), files=tuple(files.items()), pinned=pinned)
    changes = [ProposedChange(kept, merged)]
    for other in others:
        changes.append(
            ProposedChange(other, other._replace(status="superseded", superseded_by=kept.pointer))
        )
    reason = f"{', '.join(other.pointer for other in others)} says what {kept.pointer} says"
    return Proposal("merge", reason, tuple(changes), next(iter(merged.evidence), None))


def contradictions(notes: list[Note]) -> Iterator[Proposal]:
    """Which of the two holds is for the user to say, so nothing is changed."""
    notes = [note for note in notes if similar_notes.binds(note)]
    statements = list(map(similar_notes.statement, notes))
    pairs = [
        (notes[earlier], notes[later])
        for earlier, later in likeness.likely_pairs(statements)
        if likeness.contradicts(statements[earlier], statements[later])
    ]
    for older, newer in pairs[-_MOST_CONTRADICTIONS:]:
        yield Proposal(
            "contradiction",
            f"{older.pointer} {quoted(older.content, 120)} and {newer.pointer} "
            f"{quoted(newer.content, 120)} may contradict each other. Retract or edit one",
        )


def repairs(sources: Sources, notes: list[Note], project: str) -> Iterator[Proposal]:
    def mended(item: Evidence) -> Evidence:
        event = evidence.source_of(sources.archive, item)
        cited = event and evidence.cite(item.quote, event, project)
        if cited and (cited.pointer, cited.speaker) == (item.pointer, item.speaker):
            return item
        return (
            cited
            or evidence.find(sources.archive, item.quote, project)
            or item._replace(pointer="", speaker=UNVERIFIED)
        )

    for note in notes:
        content = links.rewritten(
            note.content, lambda pointer: links.current(sources.notes, sources.archive, pointer)
        )
        after = note._replace(content=content, evidence=tuple(map(mended, note.evidence)))
        if after != note:
            broken = when(content != note.content, "a link")
            broken += when(after.evidence != note.evidence, "evidence")
            quote = next((item for item in after.evidence if item.pointer), None)
            reason = f"{note.pointer} has {' and '.join(broken)} that no longer leads where it did"
            yield Proposal("repair", reason, (ProposedChange(note, after),), quote)


def stale(sources: Sources, notes: list[Note]) -> Iterator[Proposal]:
    for note in map(sources.flagged, notes):
        if note.stale:
            yield Proposal(
                "stale", f"{note.pointer} may be stale: {note.stale}. Verify, edit or retract it"
            )
