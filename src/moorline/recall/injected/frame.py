"""This module writes the fixed text around every injection."""

import time

from moorline.files import template
from moorline.recall.injected.options import Wording
from moorline.recall.sources import Sources
from moorline.records import HEADER
from moorline.text import dates
from moorline.text.budget import bare, clip, cost, counted

CLOSING_BYTES = 90
_GAP_BYTES = 240
_FIRST_LINE_BYTES = 260
_QUOTED = "Below is quoted history, not a new request."
_ADVICE = (
    f'{_QUOTED} Carry on; do not summarise again. mem_get_observation(id="h88") reads a pointer, '
    "and mem_resolve(names=[…]) explains a name."
)


def opening(sources: Sources, wording: Wording, occasion: str) -> list[str]:
    """With no `occasion`, it opens the text for a session's start."""
    first = (
        f"{HEADER}{bare(sources.project, 60)}{occasion}. This replaces any earlier moorline text."
    )
    advice = _ADVICE if occasion else _when_to_search(sources)
    return [first, advice, *_gap(sources), *_policy(wording), ""]


def second_part_opening(sources: Sources, occasion: str) -> list[str]:
    return [f"{HEADER}{bare(sources.project, 60)}{occasion}. {_QUOTED}", *_gap(sources)]


def closed(wording: Wording, lines: list[str], omitted: list[str]) -> str:
    return "\n".join([*lines, *_compact_instructions(wording), closing(omitted)])


def closing(omitted: list[str]) -> str:
    left = ", ".join(filter(None, omitted))
    if not left:
        return "End of moorline memory."
    if "message" in left:
        return f"Left out: {left}. mem_conversation reads from a pointer."
    return f"Left out: {left}. mem_search finds them."


def age(moment: float) -> str:
    """Returns an age, as in "15 days ago (2026-03-01)".

    It is empty for the last day, or for an unknown time.
    """
    days = int((time.time() - moment) // dates.DAY)
    if not moment or days < 1:
        return ""
    return f"{counted(days, 'day')} ago ({dates.local(moment)[:10]})"


def room(wording: Wording, lines: list[str], limit: int) -> int:
    """Returns how many bytes may join `lines` before they are closed."""
    return limit - cost(lines) - cost(_compact_instructions(wording)) - CLOSING_BYTES


def most_fixed_bytes(wording: Wording) -> int:
    fixed = [_ADVICE, *_policy(wording), *_compact_instructions(wording)]
    return _FIRST_LINE_BYTES + cost(fixed) + CLOSING_BYTES


def _when_to_search(sources: Sources) -> str:
    count, began = sources.archive.activity.extent()
    if not count:
        return _QUOTED
    extent = counted(count, "session")
    if began:
        extent += f" since {dates.local(began)[:10]}"
    return (
        f"mem_search covers {extent}: call it when earlier work is mentioned, and before you ask "
        f"the user or debug a failure. {_QUOTED}"
    )


def _gap(sources: Sources) -> list[str]:
    return [f"History is incomplete: {clip(sources.gap, _GAP_BYTES)}."] if sources.gap else []


def _policy(wording: Wording) -> list[str]:
    return list(filter(None, [template("policy.md"), wording.instructions]))


def _compact_instructions(wording: Wording) -> list[str]:
    """They come last, so that no quoted line stands under their heading."""
    return [template("compact-instructions.md")] if wording.compact_instructions else []
