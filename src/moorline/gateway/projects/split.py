"""This module moves one folder's sessions and notes out of a project, into a new one.

The new project starts as a copy of the old, and each then drops what is the other's. So pointers
and links stay as they were, and what was forgotten is forgotten in both.

One transaction of the registry decides whether the split has happened. The plan is on disk before
that, so whoever enters next can finish or take back a split that was killed.
"""

import json
import shutil
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from moorline import files
from moorline.errors import Busy
from moorline.gateway import note_writer
from moorline.gateway.door import SPLITS, Gate
from moorline.gateway.erasing import eraser
from moorline.gateway.erasing.reach import Place, Reach
from moorline.ingest import erasure
from moorline.pointer import Pointer
from moorline.recall import links
from moorline.records import Evidence, Note, Session
from moorline.store import partition, settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore


class Share(NamedTuple):
    """A share is what one side gives up.

    A session is named by its host and id, and brings its subagents.
    """

    sessions: Collection[tuple[str, str]] = ()
    notes: Collection[str] = ()  # UUIDs
    # Sessions that ran on both sides stay on both, and lose the events with these keys.
    divided: Collection[tuple[str, str]] = ()
    events: Collection[int] = ()
    # Notes that both sides wrote stay on both, and lose these revisions, each a UUID and a number.
    revisions: Collection[tuple[str, int]] = ()


def stores(gate: Gate, folder: Path, opened: ExitStack) -> tuple[NoteStore, Archive]:
    """Returns the stores in a folder.

    A project that keeps no history gets an empty archive in memory.
    """
    history = folder / "history.db"
    notes = opened.enter_context(NoteStore(folder / "notes.db", "n", gate.wait))
    archive = opened.enter_context(Archive(history if history.exists() else None, gate.wait))
    return notes, archive


def split(
    gate: Gate, old: str, moving: Share, not_moving: Share, register: Callable[[], str]
) -> None:
    """`register` makes the new project in the registry, and returns its id.

    Sessions and notes that `moving` does not name stay. Of those that are divided, `not_moving`
    gives the part that stays.
    """
    work = gate.home.data / SPLITS / old
    with ExitStack() as opened:
        notes, archive = stores(gate, gate.home.project(old), opened)
        # While these locks are held, no other process writes here or takes this work for dead.
        opened.enter_context(archive.transaction())
        opened.enter_context(notes.transaction())
        draft = files.private_folder(work / "draft")
        for store in (notes, archive):
            if store.path:
                store.copy_to(draft / store.path.name)
        staying = not_moving._replace(
            sessions={_family(one) for one in archive.sessions(subagents=True)}
            - {*moving.sessions, *moving.divided},
            notes={note.uuid for note in notes.every_revision()}
            - {*moving.notes, *(uuid for uuid, _ in moving.revisions)},
        )
        with gate.registry.transaction():
            new = register()
            plan = {"new": new, "moving": [list(field) for field in moving]}
            files.replace(work / "plan.json", json.dumps(plan).encode())
            with ExitStack() as drafted:
                copies = stores(gate, draft, drafted)
                _give_up(*copies, staying, _Sides(was=old, own=new, other=old))
                _clear_traces(Place(*copies, draft))
            draft.rename(gate.home.project(new))
    _finish(gate, work)


def finish_any(gate: Gate) -> None:
    """Finish or take back each split that was killed. One that is still running is left alone."""
    for work in (gate.home.data / SPLITS).glob("*"):
        with suppress(Busy):
            _finish(gate, work)
    with suppress(OSError):
        (gate.home.data / SPLITS).rmdir()


def _finish(gate: Gate, work: Path) -> None:
    old = work.name
    with ExitStack() as opened:
        notes, archive = stores(gate, gate.home.project(old), opened)
        with archive.transaction(), notes.transaction():
            new, moving = _plan_in(work)
            if not gate.registry.named(new):
                if new:
                    shutil.rmtree(gate.home.project(new), ignore_errors=True)
                _remove(work)
                return
            _give_up(notes, archive, moving, _Sides(was=old, own=old, other=new))
        _clear_traces(Place(notes, archive, gate.home.project(old)))
    for project in filter(None, map(gate.registry.named, (old, new))):
        gate.describe(project)
    _remove(work)


def _plan_in(work: Path) -> tuple[str, Share]:
    try:
        plan = json.loads((work / "plan.json").read_bytes())
    except FileNotFoundError:
        return "", Share()
    stored = Share(*plan["moving"])
    return plan["new"], stored._replace(
        sessions={(host, name) for host, name in stored.sessions},
        revisions={(uuid, revision) for uuid, revision in stored.revisions},
    )


def _remove(work: Path) -> None:
    shutil.rmtree(work, ignore_errors=True)
    with suppress(OSError):  # another project is being split
        work.parent.rmdir()


class _Sides(NamedTuple):
    """These are project ids: the one that held everything, the one being pruned, and the other."""

    was: str
    own: str
    other: str


def _family(session: Session) -> tuple[str, str]:
    return session.host, session.parent or session.name


def _give_up(notes: NoteStore, archive: Archive, share: Share, sides: _Sides) -> None:
    """Drop what is the other side's. To do it twice does no harm."""
    with archive.transaction(), notes.transaction():
        leaving = [
            one for one in archive.sessions(subagents=True) if _family(one) in share.sessions
        ]
        events = partition.events_only_in(archive, leaving)
        events += Intake(archive).with_keys(share.events)
        erasure.delete(archive, sorted(set(events)))
        partition.drop_sessions(archive, leaving)
        for host, session in [*share.sessions, *share.divided]:
            partition.drop_cursors(archive, host, session)

        if notes.with_tombstones("split", [sides.other]):
            return  # revisions have new numbers by now
        notes.add_tombstones("split", [sides.other])
        _drop_revisions(notes, share.revisions)
        for uuid in share.notes:
            if note := notes.by_uuid(uuid):
                notes.delete(note.number)
        for note in notes.every_revision():
            if (mended := _mended(note, notes, archive, sides)) != note:
                notes.rewrite(mended)
        notes.set(settings.UNSCRUBBED, 1)
        notes.set(settings.ERASURES, notes.setting(settings.ERASURES) + 1)
        # These keep a merge with an older copy from mixing the two again.
        notes.add_tombstones("moved note", share.notes)
        notes.add_tombstones("moved session", map(" ".join, share.sessions))


def _drop_revisions(notes: NoteStore, dropped: Collection[tuple[str, int]]) -> None:
    for uuid in {uuid for uuid, _ in dropped}:
        every = [note for note in notes.every_revision() if note.uuid == uuid]
        kept = [(one, notes.actor_of(one)) for one in every if (uuid, one.revision) not in dropped]
        if not kept:  # it has been forgotten since the plan was made
            continue
        notes.delete(every[0].number)
        history = []
        for revision, (note, actor) in enumerate(kept, 1):
            # Another note may have taken the key that an earlier revision had.
            key = "" if notes.by_topic(note.topic_key) else note.topic_key
            history.append((note._replace(revision=revision, topic_key=key), actor))
        note_writer.take_in(notes, [history])


def _mended(note: Note, notes: NoteStore, archive: Archive, sides: _Sides) -> Note:
    """Returns the note with nothing in it that points at what has gone to the other side."""

    def if_here(pointer: str) -> str | None:
        if Pointer.parse(pointer).is_event:
            return pointer if archive.event(Pointer.parse(pointer).number) else None
        return pointer if notes.get(Pointer.parse(pointer).number) else None

    def placed(item: Evidence) -> Evidence:
        if item.project != sides.was or not item.key:
            return item
        if archive.by_key(int(item.key, 16)) or not item.pointer:
            return item._replace(project=sides.own)
        return item._replace(project=sides.other, pointer="")

    lines = note.content.splitlines(keepends=True)
    if note.type == "page" and note.author == "dream":  # its lines repeat what they link to
        lines = [line for line in lines if all(map(if_here, links.targets(line)))]
    successor = note.superseded_by
    if successor and Pointer.parse(successor).is_own_note:
        successor = if_here(successor) or ""
    return note._replace(
        content=links.rewritten("".join(lines), if_here),
        evidence=tuple(map(placed, note.evidence)),
        superseded_by=successor,
    )


def _clear_traces(place: Place) -> None:
    """Leave no byte of the other side's in a store, a pending dream or a page."""
    something = eraser.Erased(notes=1, events=1, unquoted=())
    eraser.clear_traces(Reach([place]), eraser.Erasure("split"), something)
