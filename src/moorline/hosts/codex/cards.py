"""This module tracks which parts of the card a thread has had since its last compaction.

`source` cannot tell: after compact, quit and resume, Codex fires only `resume`, and a resume that
compacts at once fires both. So the reader follows the cards in the transcript.
"""

import re
from typing import TypedDict, cast

from moorline.records import HEADER, Cursor

_DUE, _GIVEN = "due", "given"
_OPENING = rf"(?m)^{HEADER}[^\n]*, after compaction(?: \d+, part ([12]) of 2)?"


class CardsCursor(TypedDict, total=False):
    card: str  # due, given, or the one part that was given


def _own(cursor: Cursor) -> CardsCursor:
    return cast(CardsCursor, cursor)


def reverted(cursor: Cursor) -> None:
    _own(cursor).pop("card", None)


def compacted(cursor: Cursor) -> None:
    _own(cursor)["card"] = _DUE


def injected(cursor: Cursor, text: str) -> None:
    """Notes a hook's text. A card that names no part is a whole one."""
    if not text.startswith(HEADER):
        return
    for part in re.findall(_OPENING, text):
        if part and _own(cursor).get("card") in (_DUE, _only(part)):
            _own(cursor)["card"] = _only(part)
        else:
            _own(cursor)["card"] = _GIVEN


def work_resumed(cursor: Cursor) -> None:
    """A second part with nothing to add leaves no trace, and must not be owed for ever."""
    if _own(cursor).get("card") == _only("1"):
        _own(cursor)["card"] = _GIVEN


def is_due(cursor: Cursor, part: int) -> bool | None:
    """Returns None if the transcript shows no compaction."""
    state = _own(cursor).get("card")
    if not state:
        return None
    return state not in (_GIVEN, _only(str(part)))


def _only(part: str) -> str:
    return f"part {part} given"
