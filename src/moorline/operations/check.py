"""This module explains the names that a summary or a plan leaves unexplained."""

from pathlib import Path

from moorline import limits
from moorline.errors import NotFound
from moorline.files import read_text
from moorline.gateway import pointers
from moorline.gateway.door import Access
from moorline.operations import catch_up
from moorline.operations.base import Operations, operation
from moorline.operations.inputs import bounded
from moorline.operations.results import Results
from moorline.recall.names import check
from moorline.recall.sources import Sources
from moorline.records import Resolution, Session

_UNASKED = 3  # findings added to a reply that did not ask for them
_FINDINGS = 20  # findings of one check


class Check(Operations):
    """This is the part of `memory.recall` that checks a text."""

    @operation
    def check(self, text: str | None = None, *, session: str = "") -> Results[Resolution]:
        """Returns the names that `text` leaves unexplained and history explains.

        By default, of the latest summary.
        """
        given = None if text is None else bounded(text, limits.CHECK_CHARS, "The text")

        def read(sources: Sources) -> Results[Resolution]:
            if given is not None:
                return self._checked(sources, given)
            subject = self._session_to_check(sources, session)
            summary = check.latest_summary(sources, subject) if subject else None
            if not summary:
                raise NotFound(
                    "The session has no summary that can be read", "Give the text to check"
                )
            self._access.archive.claim_check(summary.id)
            return self._checked(sources, summary.text)

        return catch_up.reading(self._access, read)

    def _checked(self, sources: Sources, text: str) -> Results[Resolution]:
        findings, gap = check.check(sources, text, _FINDINGS), sources.gap
        if not findings.complete and not gap:
            gap = "time ran out before every name was checked; give a shorter text"
        return Results(findings.results, gap)

    def _session_to_check(self, sources: Sources, name: str) -> Session | None:
        """Returns the session named, else the caller's own if it is known, else the newest."""
        if name:
            return pointers.session(sources.archive, name)
        live = catch_up.live_sessions(self._access, sources)
        if len(live) == 1:
            return live[0]
        return next(iter(sources.archive.sessions(1)), None)


def unasked_findings(access: Access) -> list[Resolution]:
    """Returns the best few findings on the caller's latest summary, once.

    A transient archive could not remember that.
    """
    if access.policy.history == "transient":
        return []
    sources = catch_up.after_request(access)
    live = catch_up.live_sessions(access, sources)
    if len(live) != 1 or sources.gap:
        return []
    summary = check.latest_summary(sources, live[0])
    if not summary or not access.archive.claim_check(summary.id):
        return []
    return check.check(sources, summary.text, _UNASKED).results


def text_to_check(path: str) -> str:
    return read_text(Path(path), limits.CHECK_BYTES)
