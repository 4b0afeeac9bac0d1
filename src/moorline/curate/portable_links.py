"""This module translates the links in exported notes. A pointer means something else in another
store, so none is exported.
"""

import re
from collections.abc import Callable, Collection

from moorline.curate.markdown import UUID
from moorline.pointer import EVENT_POINTER, Pointer
from moorline.recall import links
from moorline.records import Note
from moorline.store.views import ArchiveView

_NOT_HERE = ", not in this history"
_EVENT = rf"event [0-7]?[0-9a-f]{{1,15}}(?:{_NOT_HERE})?"


def exported(content: str, uuids: dict[str, str], archive: ArchiveView) -> str:
    def portable(pointer: str) -> str | None:
        if Pointer.parse(pointer).is_own_note:
            return uuids.get(pointer)
        event = archive.event(Pointer.parse(pointer).number)
        return f"event {event.key:x}" if event else None

    return links.rewritten(content, portable).replace(f"{_NOT_HERE}]]", "]]")


def resolvable(content: str, uuids: Collection[str], archive: ArchiveView) -> str:
    """Returns exported content, in which each link that leads nowhere in this store says so."""

    def known_event(link: str) -> str | None:
        return link if archive.by_key(int(link.removesuffix(_NOT_HERE).split()[1], 16)) else None

    content = links.rewritten(content, known_event, _EVENT)
    return links.rewritten(content, lambda uuid: uuid if uuid in uuids else None, UUID)


def imported(
    content: str, pointer_of: Callable[[str], str], archive: ArchiveView, known: Note | None
) -> str:
    """`known` is this store's own version of the note, whose pointers are this store's."""
    own = links.targets(known.content) if known else []

    def foreign(link: re.Match[str]) -> str:
        return link[0] if link[1] in own else f"({link[1]} of another history)"

    def local_event(link: str) -> str:
        name = link.removesuffix(_NOT_HERE)
        event = archive.by_key(int(name.split()[1], 16))
        return event.pointer if event else name + _NOT_HERE

    content = re.sub(rf"\[\[({EVENT_POINTER})\]\]", foreign, content)
    content = links.rewritten(content, local_event, _EVENT)
    return links.rewritten(content, lambda uuid: pointer_of(uuid) or uuid, UUID)
