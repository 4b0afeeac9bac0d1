"""Pointers, and the `project` and `session_id` arguments.

They select within what is allowed and never bind.
"""

import os
import re

from moorline.errors import Invalid, NotFound, Refused
from moorline.gateway.door import Access
from moorline.records import Event, Note, Session
from moorline.store.notes import NoteStore
from moorline.store.views import ArchiveView
from moorline.text import dates
from moorline.text.budget import bare, quoted

_MATCHES_LISTED = 10


def parse(pointer: str | int) -> tuple[str, str, int]:
    """The project, the letter and the number. A bare number is a note, as it is in engram."""
    match = re.fullmatch(
        r"(?:([^:]{1,200}):)?#?([nhp]?)([0-9]{1,18})", str(pointer).strip(), re.IGNORECASE
    )
    if not match:
        raise Invalid(
            f"{bare(str(pointer), 60)} is not a pointer", "Give one such as n7, h412, p3 or api:n7"
        )
    return match[1] or "", match[2].lower() or "n", int(match[3])


def project_notes(access: Access, project: str) -> NoteStore:
    if project in access.granted:
        return access.granted[project]
    own = [
        access.project.name,
        access.project.id,
        *access.project.folders,
        *map(os.path.basename, access.project.folders),
    ]
    if not project or project.lower() in map(str.lower, own):
        return access.notes
    raise Refused(
        "binding",
        f"This is project {access.project.name}, which may not read {bare(project, 60)}",
        "Leave the project out, or ask the user to run `moorline project grant`",
    )


def note(access: Access, pointer: str | int) -> tuple[NoteStore, Note]:
    project, letter, number = parse(pointer)
    if letter == "h":
        raise Invalid(f"h{number} is an event of history, not a note", "Give a pointer such as n7")
    store = project_notes(access, project)
    store = access.personal if letter == "p" else store
    if not (found := store.get(number)):
        raise NotFound(
            f"There is no note {store.prefix}{number}", "Search for it; it may have been forgotten"
        )
    return store, found


def event(access: Access, pointer: str) -> Event:
    project, letter, number = parse(pointer)
    if project_notes(access, project) is not access.notes:
        raise Refused(
            "binding",
            "A grant covers another project's notes, and not its history",
            "Read it from there",
        )
    if letter != "h":
        raise Invalid(
            f"{letter}{number} is a note, not an event of history", "Give a pointer such as h412"
        )
    if not (found := access.history_view().event(number)):
        raise NotFound(
            f"There is no event h{number} in this project",
            "Search for it; it may have been forgotten",
        )
    return found


def session(archive: ArchiveView, name: str) -> Session:
    """By its id, or by the start of it."""
    found = archive.sessions_named(name.encode(errors="replace").decode()) if name else []
    if not found:
        raise NotFound(
            f"This project has no session {bare(name, 80)}",
            "`moorline sessions` and mem_sessions list them",
        )
    if len(found) > 1:
        newest = sorted(found, key=lambda one: -one.updated)[:_MATCHES_LISTED]
        matches = "; ".join(_in_brief(archive, one) for one in newest)
        cause = f"{len(found)} sessions start with {bare(name, 80)}: {matches}"
        raise Invalid(cause, "Give more of the id")
    return found[0]


def _in_brief(archive: ArchiveView, session: Session) -> str:
    from moorline.recall.sessions.titles import title

    name, called = bare(archive.short_name(session)), quoted(title(archive, session), 50)
    return f"{name} ({dates.local(session.updated)}, {called})"
