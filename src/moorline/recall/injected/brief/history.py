"""This module holds what every kind of line needs to know of the past, and cites it."""

from bisect import bisect_right
from collections.abc import Sequence

from moorline.pointer import event_pointer
from moorline.recall.injected.brief.line import Quote
from moorline.store.findings import Finding, Findings
from moorline.text import dates
from moorline.text.budget import fingerprint

_ID_CHARS = 6
_ALIAS_CHARS = 10
_MOST_QUOTES = 12


class History:
    """Age is counted in the project's sessions, since a project may rest for months."""

    def __init__(self, findings: Findings, host: str) -> None:
        self.findings = findings
        self.host = host  # whose agent is to be told; empty for the user, who sees every line
        self._times = findings.session_times()
        self._first_shown = findings.first_shown()
        self.sessions = len(self._times)

    def age(self, finding: Finding) -> int:
        return max(self.sessions - bisect_right(self._times, finding.time) - 1, 0)

    def start_of_newest(self, sessions: int) -> float:
        return self._times[-sessions] if self.sessions > sessions else 0.0

    def was_shown(self, id: str) -> bool:
        return id in self._first_shown

    def repeats(self, id: str, findings: Sequence[Finding]) -> int:
        """Returns in how many sessions the findings occurred after the line was first shown."""
        since = self._first_shown.get(id, float("inf"))
        return sessions_in([finding for finding in findings if finding.time > since])


def sessions_in(findings: Sequence[Finding]) -> int:
    return len({finding.session for finding in findings})


def id_of(subject: str) -> str:
    return fingerprint(subject)[:_ID_CHARS]


def alias_of(subject: str) -> str:
    return fingerprint(subject)[:_ALIAS_CHARS]


def day(finding: Finding) -> str:
    """Returns the month and the day, as in " on 05-09"; or nothing, if the host gave no time."""
    return f" on {dates.local(finding.time)[5:10]}" if finding.time else ""


def latest(findings: Sequence[Finding]) -> str:
    """Returns what follows a count of sessions, as in ", last on 05-09"."""
    date = day(findings[-1])
    return f", last{date}" if date and sessions_in(findings) > 1 else date


def quotes(shown: Finding, findings: Sequence[Finding]) -> list[Quote]:
    by_session = {finding.session: finding for finding in findings}
    by_session.pop(shown.session, None)
    chosen = [shown, *reversed(by_session.values())][:_MOST_QUOTES]
    return [Quote(event_pointer(finding.event), finding.text.strip("… ")) for finding in chosen]
