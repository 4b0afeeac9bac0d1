"""This module lists the live sessions for a caller that is in none of them."""

import json
from collections.abc import Sequence

from moorline.records import Session
from moorline.text.dates import iso

_LISTED = 10
_NAME_CHARS = 80


def added_to(text: str, sessions: Sequence[Session]) -> str:
    """Returns `text` with the list before its closing line."""
    if not sessions:
        return text
    body, _, closing = text.rpartition("\n")
    lines = [body, "This session has no history yet. Others are live here; for the card of one:"]
    newest_first = sorted(sessions, key=lambda session: session.updated, reverse=True)
    for session in newest_first[:_LISTED]:
        name = json.dumps(session.name[:_NAME_CHARS])
        lines.append(f"  mem_context(session_id={name}): started {iso(session.started)}")
    return "\n".join([*lines, closing])
