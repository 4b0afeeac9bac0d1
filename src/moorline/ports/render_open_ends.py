"""This module renders open ends as compact text."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from moorline.text import dates
from moorline.text.budget import bare, quoted

if TYPE_CHECKING:  # the early MCP handshake imports this module, and must not wait for it
    from moorline.operations.history import OpenEnd


def listed(ends: Sequence["OpenEnd"], quote: Callable[[str], str] = quoted) -> str:
    lines = []
    for end in ends:
        day = dates.local(dates.seconds(end.date))[:10]
        where = ", ".join(filter(None, [f"{end.pointer} {end.speaker}", day]))
        lines += [f"{end.id} {end.kind} ({where}, in {bare(end.session)})", f"  {quote(end.text)}"]
    return "\n".join(lines) or "No open end was found."
