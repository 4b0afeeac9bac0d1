"""This module enforces rules 5, 6 and 9. It says what a note may hold, whoever wrote it."""

import re
from collections.abc import Sequence

from moorline.errors import Invalid, Refused
from moorline.gateway import pointers
from moorline.gateway.door import Access
from moorline.limits import NOTE_BYTES
from moorline.pointer import EVENT_POINTER
from moorline.recall import evidence
from moorline.records import Evidence, Note, Scope
from moorline.store.notes import NoteStore
from moorline.store.views import ArchiveView
from moorline.text import dates, literals
from moorline.text.budget import one_line, size, uncoloured
from moorline.text.secrets import drop_private

_SHORTEST_QUOTE = 6
_MOST_QUOTES = 20


def text_of(note: Note) -> list[str]:
    parts = [
        note.title,
        note.content,
        note.type,
        note.topic_key,
        note.stale_when,
        note.expires,
        note.origin,
    ]
    return [*parts, *(item.quote for item in note.evidence), *(path for path, _ in note.files)]


def check_size(note: Note) -> None:
    if (total := sum(map(size, text_of(note)))) > NOTE_BYTES:
        cause = f"The note is {total:,} bytes, over the cap of {NOTE_BYTES:,}"
        raise Refused("size", cause, "Shorten it, or split it into several notes")


def admit(access: Access, note: Note) -> Note:
    """Returns the note as it will be stored."""
    check_size(note)
    traces = access.notes.traces() + access.personal.traces()

    def tidy(text: str) -> str:
        text = uncoloured(text.encode(errors="replace").decode().replace("\r\n", "\n"))
        return literals.erase(drop_private(text), traces).strip()

    note = note._replace(
        title=one_line(tidy(note.title)),
        content=tidy(note.content),
        type=tidy(note.type),
        topic_key=tidy(note.topic_key),
        stale_when=one_line(tidy(note.stale_when)),
        evidence=tuple(item._replace(quote=tidy(item.quote)) for item in note.evidence),
    )
    for text in text_of(note):  # before any field is lower-cased, which would disguise a key
        if kind := access.gate.redact.kind_in(text):
            remedy = "Save it without the value; say where the credential is kept instead"
            raise Refused("credentials", f"The note holds a credential ({kind})", remedy)
    if not note.title or not note.content:
        raise Invalid("The note's title or content is empty", "Give both, or only a title")
    kind = "_".join(note.type.lower().split()) or "note"
    if not re.fullmatch(r"[\w/-]{1,40}", kind):
        raise Invalid(
            "A note's type is one short word", "Use one such as constraint, decision or bugfix"
        )
    return note._replace(
        type=kind,
        topic_key="-".join(note.topic_key.lower().split()),
        expires=note.expires and dates.typed(note.expires, "The expiry date")[:10],
    )


def scope_named(name: str) -> Scope:
    if name == "project":
        return "project"
    if name == "personal":
        return "personal"
    raise Invalid(f"{name[:40]!r} is not a scope", "Use project or personal")


def store_for(access: Access, scope: Scope) -> NoteStore:
    return access.personal if scope == "personal" else access.notes


def checked(
    access: Access, archive: ArchiveView, quotes: Sequence[str | Evidence]
) -> tuple[Evidence, ...]:
    """Returns each quote with the place in this project's history that holds it."""
    if len(quotes) > _MOST_QUOTES:
        raise Invalid(f"A note takes at most {_MOST_QUOTES} quotes", "Keep the telling ones")
    found = []
    for number, given in enumerate(quotes, 1):
        item = Evidence(given) if isinstance(given, str) else given
        quote = item.quote.encode(errors="replace").decode().strip().strip('"“”')
        if re.fullmatch(EVENT_POINTER, quote) and not item.pointer:
            found.append(evidence.of_event(pointers.event(access, quote), access.project.id))
            continue
        if size(quote) < _SHORTEST_QUOTE:
            raise Invalid(
                f"Quote {number} is too short to prove anything", "Quote a few words at least"
            )
        if item.pointer:
            cited = evidence.cite(quote, pointers.event(access, item.pointer), access.project.id)
        else:
            cited = evidence.find(archive, quote, access.project.id)
        if not cited:
            where = item.pointer or "this project's history"
            raise Refused(
                "evidence",
                f"Quote {number} does not occur in {where}",
                "Copy the exact words, or leave it out",
            )
        found.append(cited)
    return tuple(dict.fromkeys(found))
