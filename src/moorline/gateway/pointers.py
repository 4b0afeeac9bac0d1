"""This module resolves pointers, and the `project` and `session_id` arguments.

They select within what is allowed and never bind.
"""

import os

from moorline.errors import Invalid, NotFound, Refused
from moorline.gateway.door import Access
from moorline.pointer import Pointer
from moorline.records import Event, Note, Session
from moorline.store.notes import NoteStore
from moorline.store.views import ArchiveView
from moorline.text import dates
from moorline.text.budget import bare, quoted

_MATCHES_LISTED = 10


def parse(pointer: str | int) -> Pointer:
    if not (parsed := Pointer.from_input(str(pointer))):
        raise Invalid(
            f"{bare(str(pointer), 60)} is not a pointer", "Give one such as n7, h412, p3 or api:n7"
        )
    return parsed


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
    parsed = parse(pointer)
    if parsed.is_event:
        raise Invalid(f"{parsed} is an event of history, not a note", "Give a pointer such as n7")
    if parsed.is_host_memory:
        cause = f"{parsed} is in a host's own memory, which moorline only reads"
        raise Invalid(cause, "Change it in the file that reading it names")
    store = project_notes(access, parsed.project)
    store = access.personal if parsed.is_personal else store
    if not (found := store.get(parsed.number)):
        raise NotFound(
            f"There is no note {store.prefix}{parsed.number}",
            "Search for it; it may have been forgotten",
        )
    return store, found


def event(access: Access, pointer: str) -> Event:
    parsed = parse(pointer)
    if project_notes(access, parsed.project) is not access.notes:
        raise Refused(
            "binding",
            "A grant covers another project's notes, and not its history",
            "Read it from there",
        )
    if not parsed.is_event:
        raise Invalid(f"{parsed} is a note, not an event of history", "Give a pointer such as h412")
    if not (found := access.history_view().event(parsed.number)):
        raise NotFound(
            f"There is no event {parsed} in this project",
            "Search for it; it may have been forgotten",
        )
    return found


def session(archive: ArchiveView, name: str) -> Session:
    """Returns the session that is named by its id, or by the start of it."""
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
