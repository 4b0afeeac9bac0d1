"""This module runs a merge, with a transaction open on every store until all has worked."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from moorline.gateway.audit import Audit
from moorline.gateway.door import Gate
from moorline.gateway.erasing import copies, eraser
from moorline.gateway.erasing.eraser import Erased, Erasure
from moorline.gateway.erasing.reach import Place, Reach
from moorline.gateway.projects import off
from moorline.ingest import archive_merge, indexes
from moorline.ingest.redaction import Cleaner
from moorline.operations.merge import matching, notes
from moorline.operations.merge.notes import Destination, Side
from moorline.operations.merge.report import Merged, ProjectMerge
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.database import Database
from moorline.store.notes import NoteStore
from moorline.store.registry import Project, Registry

_Store = TypeVar("_Store", NoteStore, Archive)


class _TakenBack(Exception):
    """Raising this ends every transaction of a trial."""


class _Pair(NamedTuple):
    ours: Place
    theirs: Place
    report: ProjectMerge
    erasure: Erasure  # what was applied to ours
    erased: Erased


class Attempt:
    """A store that does not exist here yet is built in `scratch`, and copied into place last."""

    def __init__(self, gate: Gate, saved: Mapping[str, Database], scratch: Path) -> None:
        self._gate, self._saved, self._scratch = gate, saved, scratch
        self._opened, self._transactions = ExitStack(), ExitStack()
        self._stores: dict[Path, Database] = {}  # by where they belong
        self._destinations: dict[str, Destination] = {}
        self._projects: list[Project] = []

    def run(self, *, keep: bool) -> Merged:
        with self._opened:
            with suppress(_TakenBack), self._transactions:
                pairs = self._merge()
                if not keep:
                    raise _TakenBack
            if keep:
                self._finish(pairs)
        return Merged(tuple(pair.report for pair in pairs), applied=keep)

    def _merge(self) -> list[_Pair]:
        theirs = self._saved["registry.db"]
        assert isinstance(theirs, Registry)
        for database in (self._gate.registry, *self._saved.values()):
            self._transactions.enter_context(database.transaction())
        matches = matching.counterparts(theirs, self._gate.registry)
        pairs = [self._project(one, matches.get(one.id), theirs) for one in theirs.projects()]
        personal = self._personal()
        # Personal notes go first, since a project's may link to them.
        every = filter(None, [personal, *pairs])
        return [pair if pair.report.off else self._with_notes(pair, personal) for pair in every]

    def _ours(self, kind: type[_Store], path: Path) -> _Store:
        if path not in self._stores:
            draft = self._scratch / path.relative_to(self._gate.home.data)
            store = self._opened.enter_context(kind(path if path.exists() else draft))
            self._transactions.enter_context(store.transaction())
            self._stores[path] = store
        found = self._stores[path]
        assert isinstance(found, kind)
        return found

    def _theirs(self, kind: type[_Store], name: str) -> _Store:
        found = self._saved.get(name)
        return found if isinstance(found, kind) else self._opened.enter_context(kind(None))

    def _project(self, theirs: Project, known: Project | None, their_registry: Registry) -> _Pair:
        gate, folders = self._gate, their_registry.folders_of(theirs.id)
        if not known:
            gate.registry.adopt_from_afar(theirs, folders)
        project = known or gate.registry.named(theirs.id)
        assert project
        is_off = theirs.off or off.is_off(project, gate.policy, gate.registry)
        if theirs.off:
            gate.registry.switch(project.id, off=True)
        self._projects.append(project._replace(off=project.off or theirs.off))

        folder = gate.home.project(project.id)
        keeps_history = gate.policy.history == "archive" and not is_off
        has_history = keeps_history or (folder / "history.db").exists()
        archive = self._ours(Archive, folder / "history.db") if has_history else None
        ours = Place(self._ours(NoteStore, folder / "notes.db"), archive, folder)
        other = Place(
            self._theirs(NoteStore, f"projects/{theirs.id}/notes.db"),
            self._theirs(Archive, f"projects/{theirs.id}/history.db"),
        )
        self._destinations[theirs.id] = Destination(project.id, archive)
        self._destinations[project.id] = Destination(project.id, archive)
        turned_off = theirs.off and not project.off
        report = ProjectMerge(project.name, theirs.name, not known, is_off, turned_off)
        pair = _forgetting_alike(ours, other, report)
        return self._with_history(pair) if keeps_history else pair

    def _personal(self) -> _Pair | None:
        if "personal/notes.db" not in self._saved:
            return None
        ours = self._ours(NoteStore, self._gate.home.personal)
        theirs = self._theirs(NoteStore, "personal/notes.db")
        ours.prefix = theirs.prefix = "p"
        places = Place(ours, personal=True), Place(theirs, personal=True)
        return _forgetting_alike(*places, ProjectMerge(""))

    def _with_history(self, pair: _Pair) -> _Pair:
        ours, theirs = pair.ours, pair.theirs
        assert ours.archive and ours.notes and theirs.archive
        cleaner = Cleaner(self._gate.redact, ours.notes.traces())
        expired = ours.archive.setting(settings.EXPIRED_UNTIL)
        added = archive_merge.add(ours.archive, ours.notes, theirs.archive, cleaner, expired)
        ours.archive.set(settings.RETENTION_APPLIED, 0.0)
        return pair._replace(report=pair.report._replace(**added._asdict()))

    def _with_notes(self, pair: _Pair, personal: _Pair | None) -> _Pair:
        assert pair.ours.notes and pair.theirs.notes
        ours = Side(pair.ours.notes, personal.ours.notes if personal else None, pair.ours.archive)
        their_personal = personal.theirs.notes if personal else None
        theirs = Side(pair.theirs.notes, their_personal, pair.theirs.archive)
        outcome = notes.merge(ours, theirs, self._destinations, self._gate.redact)
        report = pair.report._replace(
            notes=outcome.added, revisions=outcome.revisions, conflicts=tuple(outcome.conflicts)
        )
        return pair._replace(report=report)

    def _finish(self, pairs: list[_Pair]) -> None:
        gate = self._gate
        for path, store in self._stores.items():
            if store.path != path:
                with Database(path, store.format) as placed:
                    placed.load(store)
        for project in self._projects:
            gate.describe(project)
        for ours, _, report, erasure, erased in pairs:
            eraser.clear_traces(Reach([ours], gate.home.data), erasure, erased)
            if erased.notes or erased.events:
                copies.erase(Reach([ours], gate.home.data), erasure)
            if report.changes_something:
                audit = Audit(ours.folder or gate.home.data, Cleaner(gate.redact).field, port="cli")
                counts = {"events": report.events, "revisions": report.revisions}
                audit.log("merge", **counts, erased=erased.notes + erased.events)
            if ours.folder and report.events:
                with Archive(ours.folder / "history.db") as archive:
                    indexes.catch_up(archive)


def _forgetting_alike(ours: Place, theirs: Place, report: ProjectMerge) -> _Pair:
    """Erase from each side what the other forgot. Theirs is a copy."""
    assert ours.notes and theirs.notes
    by_us, by_them = eraser.forgotten_in(ours), eraser.forgotten_in(theirs)
    # A time would also cover work that the side which forgot never held, so keys alone erase.
    by_them = by_them._replace(events_until=0.0)
    if ours.notes.setting(settings.LISTED_UNTIL) >= by_us.events_until:
        by_us = by_us._replace(events_until=0.0)  # else format 2 kept only the time, to add nothing
    known = set(ours.notes.traces())
    new = [trace for trace in by_them.literals if trace not in known]
    by_them = by_them._replace(literals=[*new, *eraser.known_again(theirs.notes, [ours])])
    still_theirs = eraser.known_again(ours.notes, [theirs])
    by_us = by_us._replace(literals=[*by_us.literals, *still_theirs])
    # First, so that erasing here renews the gaps that come from there.
    ours.notes.take_tombstones(theirs.notes)
    erased = eraser.from_stores(Reach([ours]), by_them)
    # History is cleaned of the literals that have a tombstone as it is copied.
    eraser.from_stores(Reach([theirs]), by_us._replace(literals=still_theirs))
    eraser.from_stores(Reach([theirs._replace(archive=None)]), by_us)
    if still_theirs:
        ours.notes.take_tombstones(theirs.notes)  # the gaps in what is about to be copied
    report = report._replace(erased_notes=erased.notes, erased_events=erased.events)
    return _Pair(ours, theirs, report, by_them, erased)
