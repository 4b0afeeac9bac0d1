"""This module knows where copies of stored text can lie, and so how far an erasure must reach."""

import json
from pathlib import Path
from typing import NamedTuple

from moorline.gateway import pointers
from moorline.gateway.audit import Audit
from moorline.gateway.door import Access, Gate
from moorline.records import Session
from moorline.store.archive import Archive
from moorline.store.notes import NoteStore
from moorline.store.registry import Project
from moorline.store.views import ArchiveView


class Place(NamedTuple):
    """A place holds the stores of one project, or the personal notes.

    A copy in a backup has no `folder`.
    """

    notes: NoteStore | None = None
    archive: Archive | None = None
    folder: Path | None = None
    personal: bool = False


class Reach(NamedTuple):
    """`copies` are files that may hold the text too, and that moorline will not change."""

    places: list[Place]
    data: Path | None = None  # moorline's own folder, with the log that belongs to no project
    audit: Audit | None = None
    copies: tuple[str, ...] = ()


def stored_history(access: Access) -> Archive | None:
    """Returns the project's history.db, also if the policy has since made history transient."""
    if access.policy.history == "archive":
        return access.archive
    return _archive_in(access.gate, access.store)


def session_in(archive: Archive, name: str) -> Session:
    """A session that is hidden from readers can still be named for erasure."""
    return pointers.session(ArchiveView(archive), name)


def of_project(access: Access, *, history: bool = True) -> Reach:
    """Returns the project, the personal notes, and the stores that `project link` left behind.

    Without `history` no archive is opened, so that a damaged one does not stand in the way.
    """
    gate = access.gate
    places = [
        Place(access.notes, stored_history(access) if history else None, access.store),
        Place(access.personal, personal=True),
    ]
    if history and access.policy.history == "transient":
        places.append(Place(archive=access.archive))
    copies: list[str] = []
    for project in gate.registry.projects():
        if project.id == access.project.id:
            continue
        folder = gate.home.project(project.id)
        former = _former_folders(gate, project)
        given_up = set(former) - set(project.folders)
        shared = not given_up.isdisjoint(access.project.folders)
        if shared and not project.folders:
            places.append(_place_in(gate, folder, history=history))
        elif shared or not (former or project.folders):
            # It is still in use for another folder, or nothing says whose it was.
            copies += map(str, sorted(folder.glob("*.db")))
    return Reach(places, gate.home.data, access.audit, tuple(dict.fromkeys(copies)))


def of_installation(gate: Gate) -> Reach:
    """Returns every project and the personal notes."""
    folders = sorted(gate.home.data.glob("projects/*"))
    places = [_place_in(gate, folder) for folder in folders]
    if gate.home.personal.exists():
        notes = gate.opened.enter_context(NoteStore(gate.home.personal, "p", gate.wait))
        places.append(Place(notes, personal=True))
    return Reach(places, gate.home.data, gate.audit)


def _former_folders(gate: Gate, project: Project) -> list[str]:
    """A link moves a folder in the registry, and leaves its old project's description as it was."""
    try:
        description = (gate.home.project(project.id) / "project.json").read_bytes()
        return list(json.loads(description)["folders"])
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _place_in(gate: Gate, folder: Path, *, history: bool = True) -> Place:
    notes = None
    if (folder / "notes.db").exists():
        notes = gate.opened.enter_context(NoteStore(folder / "notes.db", "n", gate.wait))
    return Place(notes, _archive_in(gate, folder) if history else None, folder)


def _archive_in(gate: Gate, folder: Path) -> Archive | None:
    if not (folder / "history.db").exists():
        return None
    return gate.opened.enter_context(Archive(folder / "history.db", gate.wait))
