"""A session that the user takes from one project to another: each keeps only its own part."""

from collections.abc import Iterable, Iterator
from typing import TypedDict, cast

from moorline.records import Claim, Cursor, Item, Move, RawEvent, Rewind, SessionFact, Skip

_NO_SUMMARY = "The summary is not kept, since this session also worked in another project."
_ABOUT_THE_WHOLE_SESSION = ("title", "pull request")  # hosts repeat these after a move


class MovesCursor(TypedDict, total=False):
    here: bool  # whether the session is in this project, once it has moved
    mixed: bool  # whether it has been in another


def within(
    claim: Claim, items: Iterable[Item], cursor: Cursor
) -> Iterator[RawEvent | Rewind | Skip | SessionFact]:
    state = cast(MovesCursor, cursor)
    for item in items:
        was_here = state.get("here", claim.from_start)
        if isinstance(item, Move):
            state["here"] = claim.holds(item.folder)
            state["mixed"] = state.get("mixed", False) or not was_here or not state["here"]
        elif not was_here:
            continue
        elif not state.get("mixed"):
            yield item
        elif isinstance(item, RawEvent) and item.kind == "summary":
            yield item._replace(text=_NO_SUMMARY)
        elif not isinstance(item, SessionFact) or item.name not in _ABOUT_THE_WHOLE_SESSION:
            yield item
