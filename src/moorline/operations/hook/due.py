"""This module decides which text a hook gives. It reads nothing and writes nothing."""

from enum import Enum

from moorline.hosts.base import Hook
from moorline.recall.injected.options import Part
from moorline.records import HookRequest

# The user wants a clean slate, or the past is already in the context.
_NO_HANDOFF = ("clear", "resume", "fork")


class Text(Enum):
    """These are the texts that a hook may give in place of the session's own card."""

    STARTUP = "startup"
    STARTUP_WITHOUT_HANDOFF = "startup without handoff"
    EARLIER_CARD = "the card of the session that this one continues"
    NOTHING = "nothing"


def text_due(
    host: Hook, request: HookRequest, part: Part, *, lacks_card: bool | None, continues: bool
) -> Text | Part:
    """Returns the part of the session's own card that is due, or else the text that is.

    `lacks_card` is what the transcript shows, or None if it cannot tell. It outranks the request's
    `source`, on which not every host can be relied. `continues` says that the session carries on
    an earlier one's work.
    """
    compacted = request.source == "compact"
    if lacks_card or (lacks_card is None and compacted):
        if host.logs_compaction_first:
            return part
        return {Part.FIRST: Part.EARLY, Part.SECOND: Part.LATE}.get(part, part)
    if continues and serves_continuation(host, request, part):
        return Text.EARLIER_CARD
    if compacted or part is Part.SECOND:
        return Text.NOTHING
    if request.source in _NO_HANDOFF or request.scripted:
        return Text.STARTUP_WITHOUT_HANDOFF
    return Text.STARTUP


def serves_continuation(host: Hook, request: HookRequest, part: Part) -> bool:
    """Returns whether it falls to this hook to give a continuation the earlier session's card."""
    if not host.continues_after_clear:
        return False
    if request.source == "clear":  # only the background hook can wait to find out
        return part is not Part.FIRST
    return request.source == "startup" and part is not Part.SECOND
