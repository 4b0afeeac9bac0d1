"""Which text a hook gives, for each host, occasion and part."""

import pytest

from moorline.hosts import HOSTS
from moorline.operations.hook.due import Text, text_due
from moorline.recall.injected.options import Part

FIRST, SECOND, ONLY = Part.FIRST, Part.SECOND, Part.ONLY
NO_HANDOFF = Text.STARTUP_WITHOUT_HANDOFF


@pytest.mark.parametrize(
    ("host", "source", "part", "known", "due"),
    [
        ("claude-code", "startup", FIRST, {}, Text.STARTUP),
        ("claude-code", "startup", ONLY, {}, Text.STARTUP),
        ("claude-code", "startup", SECOND, {}, Text.NOTHING),
        ("claude-code", "startup", FIRST, {"scripted": True}, NO_HANDOFF),
        ("claude-code", "clear", FIRST, {}, NO_HANDOFF),
        ("claude-code", "resume", FIRST, {}, NO_HANDOFF),
        ("claude-code", "fork", FIRST, {}, NO_HANDOFF),
        # Its summary is written after the first part is delivered.
        ("claude-code", "compact", FIRST, {}, Part.EARLY),
        ("claude-code", "compact", SECOND, {}, Part.LATE),
        ("claude-code", "compact", ONLY, {}, ONLY),
        # Exactly one of two hooks serves a continuation.
        ("claude-code", "clear", FIRST, {"continues": True}, NO_HANDOFF),
        ("claude-code", "clear", SECOND, {"continues": True}, Text.EARLIER_CARD),
        ("claude-code", "clear", SECOND, {}, Text.NOTHING),
        ("claude-code", "startup", FIRST, {"continues": True}, Text.EARLIER_CARD),
        ("claude-code", "startup", SECOND, {"continues": True}, Text.NOTHING),
        ("claude-code", "resume", FIRST, {"continues": True}, NO_HANDOFF),
        ("claude-code", "compact", FIRST, {"continues": True}, Part.EARLY),
        ("codex", "startup", FIRST, {"continues": True}, Text.STARTUP),
        # The transcript outranks the source.
        ("codex", "compact", FIRST, {}, FIRST),
        ("codex", "compact", SECOND, {"lacks_card": True}, SECOND),
        ("codex", "compact", FIRST, {"lacks_card": False}, Text.NOTHING),
        ("codex", "resume", FIRST, {"lacks_card": True}, FIRST),
        ("codex", "resume", FIRST, {"lacks_card": False}, NO_HANDOFF),
    ],
)
def test_the_text_that_is_due(world, host, source, part, known, due):
    known = {"lacks_card": None, "continues": False, **known}
    request = HOSTS[host].request({"source": source, "cwd": str(world.project)})
    request = request._replace(scripted=known.pop("scripted", False))
    assert text_due(HOSTS[host], request, part, **known) is due
