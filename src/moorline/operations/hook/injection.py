"""This module gives the text for a session that starts, and for one that was just compacted."""

import json
import time
from contextlib import suppress

from moorline import home
from moorline.errors import Busy, Refused
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter
from moorline.gateway.projects import agents
from moorline.hosts.base import Host
from moorline.limits import INJECTED_BYTES
from moorline.operations import brief_cache, catch_up, rescue
from moorline.operations.hook import continuation, notices
from moorline.operations.hook.due import Text, serves_continuation, text_due
from moorline.recall import links
from moorline.recall.injected import assembly, handoff
from moorline.recall.injected.options import Part as Part
from moorline.recall.injected.options import Wording
from moorline.recall.sources import Sources
from moorline.records import HookRequest, LoggedSummary, Session, Transcript
from moorline.store.archive_writer import Intake
from moorline.store.registry import Owner
from moorline.text.budget import size

_INDEX_SECONDS = 0.3  # at startup, so that the backlog is small when the first search comes


def inject(host: Host, request: HookRequest, part: Part = Part.ONLY) -> tuple[str, str]:
    """Returns the text for the agent, and any notice for the user."""
    agents.record_host(home.locate(), host.name, request.caller.folder)
    with Gate("hook") as gate:
        with gate.audited("inject"):
            if not host.has_hook or request.event not in ("", "SessionStart"):
                raise Refused(
                    "two ports",
                    "moorline answers only SessionStart, on hosts that have it",
                    "Remove this hook",
                )
        if request.subagent:
            # Claude Code hands a background hook's text to the parent, even when a subagent
            # compacted.
            if part is Part.SECOND:
                return "", ""
            part = Part.ONLY
        access = enter(gate, request.caller, hint=request.transcript)
        with gate.audited("inject", access.audit):
            summary = _wait_for_host(access, host, request, part)
            text, notice = _compose(access, host, request, part, summary)
            if text or part is not Part.SECOND:
                log(access, request.source, text)
        if part is Part.SECOND:  # by the time that it ends, the host may be in another session
            return text, ""
        record_delivery(access, request.caller.process)
        if request.source != "compact":  # there the agent is waiting, in the middle of its work
            rescue.in_hook(gate)
        if request.scripted or request.subagent:  # nobody would see a notice
            return text, ""
        told = [gate.registry.take_notice(access.project.id)]
        if access.policy.notices:
            told.append(notice)
        return text, "\n".join(filter(None, told))


def log(access: Access, source: str, text: str) -> None:
    access.audit.log("inject", source=source, bytes=size(text), pointers=links.given_in(text))


def record_delivery(access: Access, process: int) -> None:
    """Records it for `doctor`, and so that the host's MCP server can learn its session."""
    session = access.gate.redact(access.caller.session)
    caller = access.caller._replace(session=session, process=process)
    owner = Owner(access.project.id, access.binding.root_of(str(access.folder)))
    with suppress(Busy):
        access.gate.registry.record_delivery(owner, caller, time.time())


def wording_of(access: Access) -> Wording:
    policy = access.policy
    return Wording(policy.instructions, policy.compact_instructions, policy.card_bytes)


def _transcript_of(access: Access, host: Host, request: HookRequest) -> Transcript | None:
    if request.subagent:
        return host.find(request.subagent, request.transcript)
    return access.transcript(request.transcript)


def _wait_for_host(
    access: Access, host: Host, request: HookRequest, part: Part
) -> LoggedSummary | None:
    """Waits for what the host logs only after its first hook, and returns it if it is a summary."""
    if part is Part.SECOND and serves_continuation(host, request, part):
        continuation.wait_for_first_prompt(access, request.transcript)
    if request.source != "compact" or host.logs_compaction_first or part is Part.ONLY:
        return None
    if not (transcript := _transcript_of(access, host, request)):
        return None
    from moorline.operations.hook import late_summary  # a startup hook has no use for it

    saved = late_summary.SavedLength(access.store, request)
    if part is Part.FIRST:
        saved.leave(transcript)
        return None
    first_length = late_summary.length(transcript)
    continuation.history(access, transcript)  # now, so that little is left to read afterwards
    return late_summary.wait(host, transcript, saved, first_length)


def _compose(
    access: Access, host: Host, request: HookRequest, part: Part, summary: LoggedSummary | None
) -> tuple[str, str]:
    """Catches up, and returns the text that is due with the line that tells the user of it."""
    name, wording = request.subagent or request.caller.session, wording_of(access)
    transcript = _transcript_of(access, host, request)
    mid_session = request.source == "compact" or part is Part.SECOND

    def read(sources: Sources) -> tuple[str, str]:
        session = sources.archive.session(host.name, name)
        earlier = continuation.earlier_session(sources.archive, session)
        was_lost = _card_was_lost(host, request, sources, session)
        lacks_card = was_lost or _lacks_card(access, host, part, sources, transcript)
        due = text_due(host, request, part, lacks_card=lacks_card, continues=bool(earlier))
        if due is Text.NOTHING:
            return "", ""
        sources = brief_cache.for_agent(access, sources, mid_session=mid_session)
        text = ""
        if isinstance(due, Part):
            logged = host.logs_compaction_first or _is_archived(due, sources, session, summary)
            text = assembly.after_compaction(sources, wording, session, due, unlogged=not logged)
        elif due is Text.EARLIER_CARD and earlier:
            one_hook = wording._replace(card_bytes=min(wording.card_bytes, INJECTED_BYTES))
            text = assembly.of_session(sources, one_hook, earlier)
        elif due is Text.STARTUP:
            past = handoff.recent(sources, [name])
            left_open = brief_cache.open_ends(access, sources, past)
            text = assembly.at_startup(sources, wording, past, open_ends=left_open)
        elif due is Text.STARTUP_WITHOUT_HANDOFF:
            text = assembly.at_startup(sources, wording, [])
        brief_cache.record_shown(access, sources.brief, text)
        if isinstance(due, Part):
            return text, notices.after_compaction(text)
        return text, notices.at_startup(text, sources.brief)

    if mid_session:
        return catch_up.reading(access, read, continuation.history(access, transcript))
    return catch_up.reading(access, read, catch_up.sources(access, index_seconds=_INDEX_SECONDS))


def _card_was_lost(
    host: Host, request: HookRequest, sources: Sources, session: Session | None
) -> bool:
    if host.keeps_injected_text or request.source != "resume" or not session:
        return False
    return bool(sources.archive.outline(session.id).compactions())


def _lacks_card(
    access: Access, host: Host, part: Part, sources: Sources, transcript: Transcript | None
) -> bool | None:
    """Returns whether the transcript shows a compaction without this part, or None if in doubt."""
    if not transcript or not sources.archive.span()[1]:
        return None
    cursor = json.loads(Intake(access.archive).cursor(transcript))
    lacks = host.card_is_due(cursor, 2 if part is Part.SECOND else 1)
    if not lacks and sources.gap:  # a later compaction may be in the unread part
        return None
    return lacks


def _is_archived(
    part: Part, sources: Sources, session: Session | None, summary: LoggedSummary | None
) -> bool:
    """Returns whether the archive has this compaction, on a host that logs it late."""
    if part is not Part.LATE or not session:
        return False
    if summary and not sources.gap:
        return True
    outline = sources.archive.outline(session.id)
    if not summary:  # the host may have logged the compaction and no summary
        return outline.ends_with("compaction")
    newest = sources.archive.events(outline.of_kind("summary").ids()[-1:])
    return any(event.record == summary.record for event in newest)
