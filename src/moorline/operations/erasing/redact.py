"""This module rewrites stored text by today's secret patterns, once the user has seen how."""

from collections.abc import Callable
from typing import NamedTuple

from moorline.gateway.door import Gate
from moorline.gateway.erasing import copies, eraser, reach
from moorline.ingest.redaction import Cleaner
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore
from moorline.text.budget import counted, one_line, visible

_EXAMPLES = 5  # of notes, and as many of events
_CONTEXT_CHARS = 40


class Redaction(NamedTuple):
    """`examples` show stored text as it will be. `copies` are files that are not rewritten."""

    notes: int
    all_notes: int
    events: int
    all_events: int
    examples: tuple[str, ...]
    copies: tuple[str, ...]
    applied: bool = False


class _Tally:
    def __init__(self) -> None:
        self.seen = self.changed = 0
        self.examples: list[str] = []

    def add(self, label: str, before: list[str], after: list[str]) -> None:
        self.seen += 1
        if before == after:
            return
        self.changed += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append(f"{label}: {_excerpt(' '.join(before), ' '.join(after))}")


def redact(gate: Gate, show: Callable[[Redaction], None], *, dry_run: bool = False) -> Redaction:
    """Redacts every project. `show` gets the effect before the user is asked to confirm it."""
    within = reach.of_installation(gate)
    names = {project.id: project.name for project in gate.registry.projects()}
    notes, events = _Tally(), _Tally()
    for place in within.places:
        name = names.get(place.folder.name, place.folder.name) if place.folder else "personal"
        if place.notes:
            _tally_notes(notes, name, place.notes, gate)
        if place.archive:
            _tally_events(events, name, place.archive, gate)
    examples = (*notes.examples, *events.examples)
    effect = Redaction(
        notes.changed, notes.seen, events.changed, events.seen, examples, within.copies
    )
    show(effect)
    if dry_run:
        return effect
    gate.confirm(
        "Redacting",
        f"Rewrite {counted(effect.notes, 'note')}, {counted(effect.events, 'event')} and any "
        "match in the audit logs? This cannot be undone." + copies.warning(within),
    )
    erasure = eraser.Erasure("redact", "patterns", patterns=gate.redact)
    eraser.erase(within, erasure)
    copies.erase(within, erasure)
    return effect._replace(applied=True)


def _tally_notes(tally: _Tally, project: str, store: NoteStore, gate: Gate) -> None:
    texts: dict[str, list[str]] = {}
    for note in store.every_revision():
        texts.setdefault(note.pointer, []).extend(note.texts())
    for pointer, before in texts.items():
        tally.add(f"{project} {pointer}", before, list(map(gate.redact, before)))


def _tally_events(tally: _Tally, project: str, archive: Archive, gate: Gate) -> None:
    cleaner = Cleaner(gate.redact)
    for event in archive:
        cleaned = cleaner.stored(event)
        tally.add(
            f"{project} {event.pointer}",
            [event.text, event.tool, event.record, *event.paths],
            [cleaned.text, cleaned.tool, cleaned.record, *cleaned.paths],
        )
    for value in Intake(archive).fact_values():
        if cleaner.field(value) != value:
            tally.add(f"{project}, about a session", [value], [cleaner.field(value)])


def _excerpt(before: str, after: str) -> str:
    """Returns the redacted text around its first change."""
    change = 0
    while change < min(len(before), len(after)) and before[change] == after[change]:
        change += 1
    start = max(change - _CONTEXT_CHARS, 0)
    return visible(one_line(after[start : change + 2 * _CONTEXT_CHARS]))
