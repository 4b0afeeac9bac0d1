"""The text for a session that starts, and for one that was just compacted."""

import json
import time
from contextlib import suppress

from moorline import home
from moorline.errors import Busy, Refused
from moorline.gateway.door import Access, Gate, enter
from moorline.gateway.projects import agents
from moorline.hosts.base import Host
from moorline.limits import INJECTED_BYTES
from moorline.operations import brief_cache, catch_up, rescue
from moorline.operations.hook import continuation, notices
from moorline.recall import links
from moorline.recall.injected import assembly, handoff
from moorline.recall.injected.brief.line import Brief
from moorline.recall.injected.options import Part as Part
from moorline.recall.injected.options import Wording
from moorline.recall.sources import Sources
from moorline.records import HookRequest, LoggedSummary, Session, Transcript
from moorline.store.archive_writer import Intake
from moorline.store.registry import Owner
from moorline.text.budget import size

_INDEX_SECONDS = 0.3  # at startup, so that the backlog is small when the first search comes
# The user wants a clean slate, or the past is already in the context.
_NO_HANDOFF = ("clear", "resume", "fork")


def inject(host: Host, request: HookRequest, part: Part = Part.ONLY) -> tuple[str, str]:
    """The text for the agent, and any notice for the user."""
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
            hook = _Hook(access, host, request, part)
            text = hook.text()
            brief_cache.record_shown(access, hook.brief, text)
            if text or part is not Part.SECOND:
                log(access, request.source, text)
        if part is Part.SECOND:  # by the time that it ends, the host may be in another session
            return text, ""
        record_delivery(access, request.caller.process)
        if request.source != "compact":  # there the agent is waiting, in the middle of its work
            rescue.in_hook(gate)
        if request.scripted or request.subagent:  # nobody would see a notice
            return text, ""
        once = gate.registry.take_notice(access.project.id)
        return text, "\n".join(filter(None, [once, hook.notice(text)]))


def log(access: Access, source: str, text: str) -> None:
    access.audit.log("inject", source=source, bytes=size(text), pointers=links.given_in(text))


def record_delivery(access: Access, process: int) -> None:
    """For `doctor`, and so that the server in the same process can learn its session."""
    session = access.gate.redact(access.caller.session)
    caller = access.caller._replace(session=session, process=process)
    owner = Owner(access.project.id, access.binding.root_of(str(access.folder)))
    with suppress(Busy):
        access.gate.registry.record_delivery(owner, caller, time.time())


def wording_of(access: Access) -> Wording:
    policy = access.policy
    return Wording(policy.instructions, policy.compact_instructions, policy.card_bytes)


class _Hook:
    """One run of a SessionStart hook."""

    def __init__(self, access: Access, host: Host, request: HookRequest, part: Part) -> None:
        self._access, self._host, self._request, self._part = access, host, request, part
        self._name = request.subagent or request.caller.session
        self._compacted = request.source == "compact"
        self._summary_is_late = not host.logs_compaction_first
        self._summary: LoggedSummary | None = None
        self._transcript = self._find_transcript()
        self._gave_card = False
        self.brief = Brief()

    def notice(self, text: str) -> str:
        if not self._access.policy.notices:
            return ""
        if self._gave_card:
            return notices.after_compaction(text)
        return notices.at_startup(text, self.brief)

    def text(self) -> str:
        if self._compacted and self._summary_is_late and self._transcript:
            self._meet_other_part(self._transcript)
        if self._part is Part.SECOND and self._may_be_continuation():
            continuation.wait_for_first_prompt(self._access, self._request.transcript)
            self._transcript = self._find_transcript()
        if self._compacted or self._part is Part.SECOND:
            sources = self._own_history()
        else:
            sources = catch_up.sources(self._access, index_seconds=_INDEX_SECONDS)
        return catch_up.reading(self._access, self._compose, sources)

    def _find_transcript(self) -> Transcript | None:
        if self._request.subagent:
            return self._host.find(self._name, self._request.transcript)
        return self._access.transcript(self._request.transcript)

    def _own_history(self) -> Sources:
        return continuation.history(self._access, self._transcript)

    def _may_be_continuation(self) -> bool:
        """Whether it falls to this part to give a continuation the earlier session's card."""
        if not self._host.continues_after_clear:
            return False
        if self._request.source == "clear":  # only the background hook can wait to find out
            return self._part is not Part.FIRST
        return self._request.source == "startup" and self._part is not Part.SECOND

    def _meet_other_part(self, transcript: Transcript) -> None:
        from moorline.operations.hook import late_summary  # a startup hook has no use for it

        mark = late_summary.Mark(self._access.store, self._request)
        if self._part is Part.FIRST:
            mark.leave(transcript)
        elif self._part is Part.SECOND:
            first_length = late_summary.length(transcript)
            self._own_history()  # now, so that little is left to read once the summary is there
            self._summary = late_summary.wait(self._host, transcript, mark, first_length)
            self._transcript = self._find_transcript()

    def _compose(self, sources: Sources) -> str:
        wording = wording_of(self._access)
        session = sources.archive.session(self._host.name, self._name)
        self._gave_card = self._card_is_due(sources) or self._card_was_lost(sources, session)
        mid_session = self._compacted or self._part is Part.SECOND
        sources = brief_cache.for_agent(self._access, sources, mid_session=mid_session)
        self.brief = sources.brief
        if self._gave_card:
            return assembly.after_compaction(
                sources,
                wording,
                session,
                self._part,
                unlogged=not self._compaction_is_archived(sources, session),
                late_summary=self._summary_is_late and self._part is not Part.ONLY,
            )
        earlier = continuation.earlier_session(sources.archive, session)
        if earlier and self._may_be_continuation():
            one_hook = wording._replace(card_bytes=min(wording.card_bytes, INJECTED_BYTES))
            return assembly.of_session(sources, one_hook, earlier)
        if mid_session:
            return ""
        past = []
        if self._request.source not in _NO_HANDOFF and not self._request.scripted:
            past = handoff.recent(sources, [self._name])
        return assembly.at_startup(sources, wording, past)

    def _card_is_due(self, sources: Sources) -> bool:
        """What the transcript shows outranks `source`, on which not every host can be relied."""
        if not self._transcript or not sources.archive.span()[1]:
            return self._compacted
        cursor = json.loads(Intake(self._access.archive).cursor(self._transcript))
        due = self._host.card_is_due(cursor, 2 if self._part is Part.SECOND else 1)
        if due is None or (not due and sources.gap):  # a later compaction may be in the unread part
            return self._compacted
        return due

    def _card_was_lost(self, sources: Sources, session: Session | None) -> bool:
        if self._host.keeps_injected_text or self._request.source != "resume" or not session:
            return False
        return bool(sources.archive.outline(session.id).compactions())

    def _compaction_is_archived(self, sources: Sources, session: Session | None) -> bool:
        if not self._summary_is_late:
            return True
        if self._part is not Part.SECOND or not session:
            return False
        if self._summary and not sources.gap:
            return True
        outline = sources.archive.outline(session.id)
        if not self._summary:  # the host may have logged the compaction and no summary
            return outline.ends_with("compaction")
        summaries = outline.of_kind("summary").ids()
        newest = sources.archive.events(summaries[-1:])
        return any(event.record == self._summary.record for event in newest)
