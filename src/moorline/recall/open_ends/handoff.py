"""This module words the open ends of the user's branch, for a new session."""

from collections.abc import Sequence
from itertools import islice

from moorline.recall import open_ends
from moorline.recall.sources import Sources
from moorline.records import Session
from moorline.text import dates
from moorline.text.budget import quoted

_SESSIONS = 3  # the newest on the branch; a user who wants older ends asks for them
_MOST = 4
_TEXT_BYTES = 200


def lines(sources: Sources, past: Sequence[Session], branch: str) -> list[str]:
    """`past` are the sessions that may be handed off, newest first."""
    on_branch = (one for one in past if _last_branch(sources, one) in ("", branch))
    section = []
    for end in open_ends.found(sources, list(islice(on_branch, _SESSIONS)))[:_MOST]:
        day = dates.local(dates.seconds(end.date))[:10]
        label = ", ".join(filter(None, [f"{end.pointer} {end.speaker}", end.kind, day]))
        section.append(f"  {label}: {quoted(end.text, _TEXT_BYTES)}")
    return section


def _last_branch(sources: Sources, session: Session) -> str:
    facts = reversed(sources.archive.facts(session.id))
    return next((fact.value for fact in facts if fact.name == "branch"), "")
