"""A continuation is a session that carries on another's work, as after "Yes, clear context" on a
plan.

The host starts it like any cleared session. Only its first prompt, which is logged after the
hooks that the host waits for, says which session it continues.
"""

import time

from moorline.gateway.door import Access
from moorline.hosts import HISTORIES
from moorline.limits import FIRST_PROMPT_WAIT_SECONDS
from moorline.operations import catch_up
from moorline.recall.sources import Sources
from moorline.records import Session, Transcript
from moorline.store.views import ArchiveView

_POLL_SECONDS = 0.05
_CHAIN_SESSIONS = 10  # each plan adds one; the bound also ends a loop


def earlier_session(archive: ArchiveView, session: Session | None) -> Session | None:
    if not session:
        return None
    return archive.session(session.host, _earlier_name(archive, session))


def _earlier_name(archive: ArchiveView, session: Session | None) -> str:
    if not session:
        return ""
    facts = {fact.name: fact.value for fact in archive.facts(session.id)}
    return facts.get("continues", "")


def history(access: Access, transcript: Transcript | None) -> Sources:
    """Returns memory, caught up on one transcript and on those that it continues."""
    sources = catch_up.sources(access, only=[transcript] if transcript else [], index_seconds=0)
    for _ in range(_CHAIN_SESSIONS):
        if not transcript or sources.gap:
            break
        session = sources.archive.session(transcript.host, transcript.session)
        name = _earlier_name(sources.archive, session)
        transcript = HISTORIES[transcript.host].find(name) if name else None
        if transcript:
            sources = catch_up.sources(access, only=[transcript], index_seconds=0)
    return sources


def wait_for_first_prompt(access: Access, hint: str) -> None:
    deadline = time.monotonic() + FIRST_PROMPT_WAIT_SECONDS
    stamp = ""
    while time.monotonic() < deadline:
        transcript = access.transcript(hint)
        if transcript and transcript.stamp != stamp:
            stamp = transcript.stamp
            archive = catch_up.sources(access, only=[transcript], index_seconds=0).archive
            session = archive.session(transcript.host, transcript.session)
            if session and (_earlier_name(archive, session) or archive.outline(session.id)):
                return
        time.sleep(_POLL_SECONDS)
