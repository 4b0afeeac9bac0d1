"""Rule 1. The two ports: the text for a session that starts, and for one that was just compacted."""

import json
import time
from contextlib import suppress

from moorline.errors import Busy, Refused
from moorline.gateway import catching_up, pointers
from moorline.gateway.door import Access, Gate, enter
from moorline.hosts.base import Host
from moorline.recall import briefing
from moorline.recall.sources import Sources
from moorline.recall.wording import Part, Wording
from moorline.records import HookRequest, Session, Transcript
from moorline.store.intake import Intake
from moorline.text.budget import size

_INDEX_SECONDS = 0.3  # at startup, so that the backlog is small when the first search comes
_NO_HANDOFF = ("clear", "resume", "fork")  # the user wants a clean slate, or the past is already in the context


def inject(host: Host, request: HookRequest) -> str:
    with Gate("hook") as gate:
        with gate.audited("inject"):
            if not host.has_hook or request.event not in ("", "SessionStart"):
                raise Refused(
                    "two ports", "moorline answers only SessionStart, on hosts that have it", "Remove this hook"
                )
        access = enter(gate, request.caller, hint=request.transcript)
        with gate.audited("inject", access.audit):
            text = _text(access, host, request)
            access.audit.log("inject", source=request.source, bytes=size(text))
        record_delivery(access, request.caller.process)
        return text


def record_delivery(access: Access, process: int) -> None:
    """For `doctor`, and so that the server in the same `process` of the host can learn its session."""
    with suppress(Busy):
        session = access.gate.redact(access.caller.session)
        access.gate.registry.record_delivery(access.project.id, access.caller.host, process, session, time.time())


def _text(access: Access, host: Host, request: HookRequest) -> str:
    name, policy = request.subagent or request.caller.session, Wording(access.policy.instructions)
    own = host.find(name, request.transcript) if request.subagent else access.transcript(request.transcript)
    compacted = request.source == "compact"
    if compacted:
        sources = catching_up.sources(access, only=[own] if own else [], index_seconds=0)
    else:
        sources = catching_up.sources(access, index_seconds=_INDEX_SECONDS)

    def compose(sources: Sources) -> str:
        card = _card_state(sources, own)
        if card == "due" or (compacted and card != "given"):
            session = sources.archive.session(host.name, name)
            return briefing.after_compaction(
                sources, policy, session, Part.ONLY, unlogged=not host.logs_compaction_first
            )
        if compacted:
            return ""
        return briefing.at_startup(sources, policy, None if request.source in _NO_HANDOFF else _last(sources, [name]))

    return catching_up.reading(access, compose, sources)


def on_demand(access: Access, sources: Sources, session: str, *, card: bool) -> str:
    """The same texts, for `mem_context` and `moorline context`."""
    policy = Wording(access.policy.instructions)
    live = catching_up.live_sessions(access, sources) if access.gate.port == "mcp" else []
    named = pointers.session(sources.archive, session) if session else _last(sources, []) if card else None
    subject = named or (live[0] if len(live) == 1 else None)
    compacted = subject and any(kind == "compaction" for _, _, kind, _ in sources.archive.outline(subject.id))
    if compacted and subject in live and access.caller.host:  # an unknown client is not told that it is its own
        return briefing.after_compaction(sources, policy, subject, Part.WHOLE)
    if subject and (named or compacted):
        return briefing.of_session(sources, policy, subject)
    # A caller that has only just started is the newest of the live sessions, and wants the one before.
    newest = [max(live, key=lambda one: one.updated).name] if live and access.caller.host else []
    return briefing.at_startup(sources, policy, _last(sources, newest), live)


def _card_state(sources: Sources, transcript: Transcript | None) -> str:
    """What the transcript shows, where `source` cannot be relied on: a compaction with no card after it, or with."""
    state = str(json.loads(Intake(sources.archive).cursor(transcript)).get("card", "")) if transcript else ""
    return "" if state == "given" and sources.gap else state  # a later compaction may be in the unread part


def _last(sources: Sources, other_than: list[str]) -> Session | None:
    return next((s for s in sources.archive.sessions(len(other_than) + 1) if s.name not in other_than), None)
