"""This module decides which of a project's sessions and notes belong to one folder."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from moorline.errors import NotFound
from moorline.gateway import audit
from moorline.gateway.projects import binding
from moorline.gateway.projects.split import Share
from moorline.hosts import HISTORIES
from moorline.limits import LIVE_SECONDS
from moorline.pointer import event_ids
from moorline.recall import links
from moorline.records import Move, Note, RawEvent, Session
from moorline.store import partition
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore
from moorline.store.registry import Registry
from moorline.text import dates

_WHOLE_LOG = 10**9  # entries


class Leaver(NamedTuple):
    """This is the folder that leaves a project."""

    paths: Collection[str]  # where it is and has been
    since: float = 0.0  # before this, another folder of the project was at its path


class Belongings(NamedTuple):
    moving: Share
    not_moving: Share  # the other part of each session that ran on both sides
    sessions: list[Session]
    notes: list[Note]
    unplaced: list[Note]  # nothing says where they were saved, so they stay


def of(
    leaver: Leaver,
    registry: Registry,
    notes: NoteStore,
    archive: Archive,
    named: Collection[str] = (),
) -> Belongings:
    """Returns the folder's share. `named` are notes that the user says are this folder's."""
    sessions = _Sessions(leaver, registry, archive)
    every_note = notes.all(inactive=True)
    if unknown := set(named) - {note.pointer for note in every_note}:
        raise NotFound(f"There is no note {min(unknown)[:40]}", "`moorline note list` shows them")
    assert notes.path
    signs = _Notes(sessions, archive, notes.path.parent)
    histories = [notes.revisions(note.number) for note in every_note]
    goes = signs.sides(histories, named)
    leaving, unplaced, uuids = [], [], []
    revisions: dict[bool, list[tuple[str, int]]] = {True: [], False: []}
    for history in histories:
        note = history[-1]
        sides = [goes.get(note.pointer, False)] * len(history)
        if note.pointer not in named:
            sides = signs.of_revisions(history, first=sides[0])
        if all(sides):
            uuids.append(note.uuid)
        elif any(sides):
            for revision, side in zip(history, sides, strict=True):
                revisions[side].append((note.uuid, revision.revision))
        elif note.pointer not in goes and note.status == "active":
            unplaced.append(note)
        leaving += [one for one, side in zip(history, sides, strict=True) if side][-1:]
    whole = {(one.host, one.name) for one in sessions.leaving} - sessions.divided
    whole |= sessions.of_subagents_only
    return Belongings(
        Share(whole, uuids, sessions.divided, sessions.keys_here, revisions[True]),
        Share(divided=sessions.divided, events=sessions.keys_elsewhere, revisions=revisions[False]),
        sessions.leaving,
        leaving,
        unplaced,
    )


class _Sessions:
    """A session is of the folder in which it began. One that the user moved is divided."""

    def __init__(self, leaver: Leaver, registry: Registry, archive: Archive) -> None:
        self.leaver, self._registry, self._archive = leaver, registry, archive
        self.every = archive.sessions()
        self.leaving = [one for one in self.every if self.began_here(one.host, one.name)]
        subagents = [one for one in archive.sessions(subagents=True) if one.parent]
        orphans = [one for one in subagents if not archive.session(one.host, one.parent)]
        self.of_subagents_only = {
            (one.host, one.parent) for one in orphans if self.began_here(one.host, one.parent)
        }
        self.divided: set[tuple[str, str]] = set()
        self.keys_here: set[int] = set()
        self.keys_elsewhere: set[int] = set()
        for session in self.every:
            with suppress(OSError):
                self._divide(session)

    def is_here(self, folder: str, time: float) -> bool:
        if time < self.leaver.since:
            return False
        paths = self.leaver.paths
        return folder in paths or binding.root_of(folder, self._registry) in paths

    def began_here(self, host: str, name: str) -> bool | None:
        """Says whether the session began in the folder, or None if that is unknown."""
        session = self._archive.session(host, name)
        time = session.updated if session else self.leaver.since
        facts = self._archive.facts(session.id) if session else []
        folders = [fact.value for fact in facts if fact.name == "launched"]
        if owner := self._registry.owner(host, name):
            folders.append(owner.root)
        if not folders:  # as for a session that was merged in from another machine
            folders = [fact.value for fact in facts if fact.name == "folder"][:1]
        if not folders:
            return None
        return any(self.is_here(folder, time) for folder in folders)

    def _divide(self, session: Session) -> None:
        """Only its transcript says where a session was at each point."""
        host = HISTORIES.get(session.host)
        transcript = host.find(session.name) if host and host.sessions_move else None
        if not host or not transcript or not host.has_moved(transcript):
            return
        keys: dict[bool, set[int]] = {True: set(), False: set()}
        summaries = set()
        for part in [transcript, *host.children(transcript)]:
            origin = host.origin(part)
            if not origin:
                continue
            start = origin.latest if origin.parent else origin.folder
            here = self.is_here(start, session.updated)
            for items in host.read(part, {}):
                for item in items:
                    if isinstance(item, Move):
                        here = self.is_here(item.folder, session.updated)
                    elif isinstance(item, RawEvent):
                        keys[here].add(item.key)
                        if item.kind == "summary":
                            summaries.add(item.key)
        if keys[True] and keys[False]:
            self.divided.add((session.host, session.name))
            # A summary may cover both parts. Each side reads the transcript again for its own.
            self.keys_here |= keys[True] | summaries
            self.keys_elsewhere |= keys[False] | summaries


class _Notes:
    """This tells for each note whether it was saved in the folder that leaves."""

    def __init__(self, sessions: _Sessions, archive: Archive, store: Path) -> None:
        self._sessions, self._archive = sessions, archive
        self._logged: dict[tuple[str, int], dict[str, str]] = {}  # by pointer and revision
        for entry in audit.entries([store], _WHOLE_LOG):
            if "pointer" in entry and "revision" in entry:
                self._logged[entry["pointer"], entry["revision"]] = entry
        going = {(one.host, one.name) for one in sessions.leaving}
        sides: dict[bool, list[Session]] = {True: [], False: []}
        for one in archive.sessions(subagents=True):
            sides[(one.host, one.parent or one.name) in going].append(one)
        self._event_goes: dict[int, bool] = {}
        for goes, members in sides.items():
            self._event_goes |= dict.fromkeys(partition.events_only_in(archive, members), goes)
        for goes, keys in ((True, sessions.keys_here), (False, sessions.keys_elsewhere)):
            self._event_goes |= dict.fromkeys(Intake(archive).with_keys(keys), goes)

    def sides(self, histories: list[list[Note]], named: Collection[str]) -> dict[str, bool]:
        """Says, by pointer, whether each note began in the folder, if anything tells."""
        goes = dict.fromkeys(named, True)
        for history in histories:
            # A later revision may have the evidence that the first lacks.
            for side in map(self._side_of, history):
                if side is not None:
                    goes.setdefault(history[0].pointer, side)
                    break
        for *_, note in histories:  # what is left may be a page, or a note that was replaced
            related = [*links.targets(note.content), note.superseded_by]
            if len(theirs := {goes[pointer] for pointer in related if pointer in goes}) == 1:
                goes.setdefault(note.pointer, theirs.pop())
        return goes

    def of_revisions(self, history: list[Note], *, first: bool) -> list[bool]:
        """Says whether each revision goes. Both folders may have used one topic key."""
        sides = [first]
        for before, note in pairwise(history):
            side = self._side_of(note) if note.content != before.content else None
            sides.append(sides[-1] if side is None else side)
        return sides

    def _side_of(self, revision: Note) -> bool | None:
        for signs in self._signs(revision):
            if len(known := signs - {None}) == 1:
                return known.pop()
        return None

    def _signs(self, note: Note) -> Iterator[set[bool | None]]:
        """Gives what each kind of sign says of a revision, the surest first."""
        sessions, written = self._sessions, dates.seconds(note.updated)
        entry = self._logged.get((note.pointer, note.revision), {})
        # A dream draws on the whole project, wherever it is approved.
        if note.author != "dream":
            if os.path.isabs(folder := entry.get("folder", "")):
                yield {sessions.is_here(folder, dates.seconds(entry["time"]) + 1)}
            saver = (entry.get("host", ""), entry.get("session", ""))
            if saver not in sessions.divided:
                yield {sessions.began_here(*saver)}
        quoted = [self._archive.by_key(int(item.key, 16)) for item in note.evidence if item.key]
        yield {self._event_goes.get(event.id) for event in quoted if event}
        yield {self._event_goes.get(id) for id in event_ids(links.targets(note.content))}
        if note.author == "agent":
            running = [
                one
                for one in sessions.every
                if one.started - 1 <= written <= one.updated + LIVE_SECONDS
            ]
            yield {one in sessions.leaving for one in running}
        if sessions.leaver.since:  # the folders took turns, so the time alone tells
            yield {written + 1 >= sessions.leaver.since}
