"""A project's share of a session leaves out what was said in another, or while it was off."""

from collections.abc import Iterable, Iterator
from typing import TypedDict, cast

from moorline.records import Claim, Cursor, Item, Move, RawEvent, Rewind, SessionFact, Skip

_ALSO_ELSEWHERE = "The summary is not kept, since this session also worked in another project."
_ALSO_WHILE_OFF = "The summary is not kept, since this session also ran while memory was off."
_ABOUT_THE_WHOLE_SESSION = ("title", "pull request")  # hosts repeat these later on


class MovesCursor(TypedDict, total=False):
    here: bool  # whether the session is in this project, once it has moved
    mixed: bool  # whether it has been in another
    paused: bool  # whether it has run while memory was off
    clock: float  # the time of its last dated item, which stands in for the undated


def within(
    claim: Claim, items: Iterable[Item], cursor: Cursor
) -> Iterator[RawEvent | Rewind | Skip | SessionFact]:
    state = cast(MovesCursor, cursor)
    for item in items:
        was_here = state.get("here", claim.from_start)
        if isinstance(item, Move):
            state["here"] = claim.holds(item.folder)
            state["mixed"] = state.get("mixed", False) or not was_here or not state["here"]
            if state["here"] and not was_here:
                claim.arrived()
            continue
        if _was_said_while_off(claim, item, state) or not was_here:
            continue
        no_summary = _why_no_summary(claim, cursor)
        if not no_summary:
            yield item
        elif isinstance(item, RawEvent) and item.kind == "summary":
            yield item._replace(text=no_summary)
        elif isinstance(item, RawEvent) and item.action == "recap":
            continue  # like a summary, it speaks of the whole session
        elif not isinstance(item, SessionFact) or item.name not in _ABOUT_THE_WHOLE_SESSION:
            yield item


def _was_said_while_off(claim: Claim, item: Item, state: MovesCursor) -> bool:
    if not claim.pauses or not isinstance(item, RawEvent | SessionFact):
        return False
    if item.time:
        state["clock"] = item.time
    time = state.get("clock", claim.written)
    if any(pause.began <= time < pause.ended for pause in claim.pauses):
        state["paused"] = True
        return True
    return False


def _why_no_summary(claim: Claim, cursor: Cursor) -> str:
    """A summary repeats the whole session, and so also the parts that are not this project's."""
    state = cast(MovesCursor, cursor)
    if state.get("mixed"):
        return _ALSO_ELSEWHERE
    # A read from the middle cannot know what came before. The read from the start corrects it.
    if state.get("paused") or (claim.pauses and cursor.get("detached")):
        return _ALSO_WHILE_OFF
    return ""
