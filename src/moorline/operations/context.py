"""This module gives the injected text on demand, for `mem_context` and `moorline context`."""

import time

from moorline.gateway import pointers
from moorline.gateway.door import Access
from moorline.hosts import HOSTS
from moorline.operations import brief_cache, catch_up
from moorline.operations.hook import continuation
from moorline.operations.hook.injection import wording_of
from moorline.recall.injected import assembly, handoff
from moorline.recall.injected.options import Part as Part
from moorline.recall.sources import Sources
from moorline.records import Session


def on_demand(access: Access, sources: Sources, session: str, *, card: bool) -> str:
    sources = brief_cache.for_agent(access, sources)
    text = _text(access, sources, session, card=card)
    if access.gate.port == "mcp":
        brief_cache.record_shown(access, sources.brief, text)
    return text


def _text(access: Access, sources: Sources, session: str, *, card: bool) -> str:
    policy = wording_of(access)
    live, others = _own_and_other_sessions(access, sources)
    named = pointers.session(sources.archive, session) if session else None
    if card and not named:
        named = next(iter(sources.archive.sessions(1)), None)
    subject = named
    if not subject and len(live) == 1:
        subject = live[0]
    compacted = subject and sources.archive.outline(subject.id).compactions()
    # An unknown client is not told that the session is its own.
    if subject and compacted and subject in live and access.caller.host:
        return assembly.after_compaction(sources, policy, subject, Part.WHOLE)
    if subject and (named or compacted):
        return assembly.of_session(sources, policy, subject)
    if earlier := continuation.earlier_session(sources.archive, subject):
        return assembly.of_session(sources, policy, earlier)
    # A caller that has only just started is the newest of the live sessions, and wants the one
    # before.
    newest = []
    if live and access.caller.host:
        newest.append(max(live, key=lambda one: one.updated).name)
    past = handoff.recent(sources, newest)
    left_open = brief_cache.open_ends(access, sources, past)
    text = assembly.at_startup(sources, policy, past, live, open_ends=left_open)
    return handoff.with_live_sessions(text, others)


def _own_and_other_sessions(
    access: Access, sources: Sources
) -> tuple[list[Session], list[Session]]:
    """Returns the live sessions that an MCP caller may be in, or else those of others."""
    if access.gate.port != "mcp":
        return [], []
    live = catch_up.live_sessions(access, sources)
    if access.caller.session:
        return live, [] if live else _recently_written(access, sources)
    if all(_belongs_to_another(access, session) for session in live):
        return [], live
    return live, []


def _belongs_to_another(access: Access, session: Session) -> bool:
    """Returns whether a live session is another's, for a caller that no hook has served."""
    if HOSTS[session.host].launch_session() not in ("", session.name):
        return True
    processes = access.gate.registry.processes_serving(
        access.project.id, session.host, session.name
    )
    return bool(processes) and access.caller.process not in processes


def _recently_written(access: Access, sources: Sources) -> list[Session]:
    sessions = []
    transcripts, _ = catch_up.listed(access)
    for transcript in transcripts:
        if transcript.modified > time.time() - catch_up.LIVE_SECONDS:
            session = sources.archive.session(transcript.host, transcript.session)
            if session and not session.parent:
                sessions.append(session)
    return sessions
