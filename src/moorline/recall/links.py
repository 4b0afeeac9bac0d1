"""This module handles a note's links: [[n7]], [[h88]], or in a draft [[wiki/topic]]."""

import re
from collections.abc import Callable

from moorline.pointer import LINKABLE_POINTER, POINTER_IN_PROSE, Pointer
from moorline.store.views import ArchiveView, NotesView


def targets(content: str) -> list[str]:
    return re.findall(rf"\[\[({LINKABLE_POINTER})\]\]", content)


def rewritten(
    content: str, target_for: Callable[[str], str | None], pattern: str = LINKABLE_POINTER
) -> str:
    """Points each link where `target_for` says. One with no target says so in plain text."""

    def link(match: re.Match[str]) -> str:
        return f"[[{target}]]" if (target := target_for(match[1])) else "(link gone)"

    return re.sub(rf"\[\[({pattern})\]\]", link, content)


def current(notes: NotesView, archive: ArchiveView, pointer: str) -> str | None:
    """Returns where a link leads today: on to whatever superseded its note, or nowhere."""
    if Pointer.parse(pointer).is_event:
        return pointer if archive.event(Pointer.parse(pointer).number) else None
    seen = set()
    while pointer not in seen and (note := notes.get(Pointer.parse(pointer).number)):
        if note.status != "superseded" or not note.superseded_by:
            return pointer if note.status == "active" else None
        seen.add(pointer)
        pointer = note.superseded_by
    return None


def given_in(injected: str) -> str:
    """Returns the pointers in injected text, outside its quotations, for the audit log."""
    unquoted = re.sub(r'"(?:[^"\\\n]|\\.)*+"|e\.g\. \S+', "", injected)
    return " ".join(dict.fromkeys(re.findall(POINTER_IN_PROSE, unquoted)))
