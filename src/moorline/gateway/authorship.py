"""This module enforces rules 2 and 9. It says which changes to a note are the user's alone."""

from collections.abc import Callable

from moorline.errors import Refused
from moorline.gateway import audit
from moorline.gateway.door import Access
from moorline.records import Note
from moorline.store.notes import NoteStore

_AUDIT_ENTRIES = 10**6


def check(access: Access, store: NoteStore, current: Note | None, new: Note) -> None:
    if access.actor == "agent":
        _check_agent(access, store, current, new)
    if new.scope == "personal" and (new.pinned or (current and current.pinned)):
        access.gate.confirm(
            "Pinning a personal note, or changing one",
            "A pinned personal note is shown to agents in every project. Go on?",
        )


def _check_agent(access: Access, store: NoteStore, current: Note | None, new: Note) -> None:
    ask = "Ask the user to change it, or save a new note"
    if current and current.author == "user":
        raise Refused("authorship", f"The user wrote {current.pointer}", ask)
    if new.author == "user":
        raise Refused("authorship", "The user wrote that revision", "Ask the user to restore it")
    if not current:
        return
    revived = current.status != "active" and new.status != current.status
    if revived and set_by_user(access, store, current, lambda note: note.status):
        raise Refused("authorship", f"The user took {current.pointer} out of use", ask)
    out_of_view = current.pinned and (not new.pinned or new.status != "active")
    if out_of_view and set_by_user(access, store, current, lambda note: note.pinned):
        raise Refused("authorship", f"The user pinned {current.pointer}", ask)


def set_by_user(
    access: Access, store: NoteStore, current: Note, state: Callable[[Note], object]
) -> bool:
    """Returns whether the user made the revision that brought the note into its present state."""
    since = current
    for earlier in reversed(store.revisions(current.number)):
        if state(earlier) != state(current):
            break
        since = earlier
    return (store.actor_of(since) or _logged_actor(access, since)) != "agent"


def _logged_actor(access: Access, note: Note) -> str:
    """Revisions of notes format 1 do not say who made them, but the audit log may."""
    for entry in audit.entries([access.store], _AUDIT_ENTRIES):
        if (entry.get("pointer"), entry.get("revision")) == (note.pointer, note.revision):
            return str(entry.get("actor", ""))
    return ""
