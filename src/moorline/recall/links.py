"""Links in a note's content: [[n7]] and [[h88]], or in a draft [[wiki/topic]] for a page that has
no pointer yet.
"""

import re
from collections.abc import Callable

from moorline.store.views import ArchiveView, NotesView

_POINTER = r"[nh][0-9]{1,18}"


def targets(content: str) -> list[str]:
    return re.findall(rf"\[\[({_POINTER})\]\]", content)


def rewritten(
    content: str, target_for: Callable[[str], str | None], pattern: str = _POINTER
) -> str:
    """Point each link where `target_for` says. One with no target says so in plain text."""

    def link(match: re.Match[str]) -> str:
        return f"[[{target}]]" if (target := target_for(match[1])) else "(link gone)"

    return re.sub(rf"\[\[({pattern})\]\]", link, content)


def current(notes: NotesView, archive: ArchiveView, pointer: str) -> str | None:
    """Where a link should lead today: on to whatever superseded its note, or nowhere."""
    if pointer.startswith("h"):
        return pointer if archive.event(int(pointer[1:])) else None
    seen = set()
    while pointer not in seen and (note := notes.get(int(pointer[1:]))):
        if note.status != "superseded" or not note.superseded_by:
            return pointer if note.status == "active" else None
        seen.add(pointer)
        pointer = note.superseded_by
    return None


def given_in(injected: str) -> str:
    """The pointers in injected text, for the audit log. Its quotations are passed over."""
    unquoted = re.sub(r'"(?:[^"\\\n]|\\.)*+"|e\.g\. \S+', "", injected)
    return " ".join(dict.fromkeys(re.findall(r"(?<![\w/.-])[hnp][0-9]{1,18}\b", unquoted)))
