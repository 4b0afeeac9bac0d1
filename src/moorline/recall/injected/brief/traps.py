"""This module writes the lines about failures of the place, each with what then worked."""

import json
import math
import re
from collections import Counter, defaultdict
from typing import NamedTuple

from moorline.pointer import event_pointer
from moorline.recall.injected.brief import history
from moorline.recall.injected.brief.history import History, sessions_in
from moorline.recall.injected.brief.line import Line
from moorline.store.findings import Finding
from moorline.text.budget import clip, counted, quoted, size, tail

# What a failure is worth by its cause, before its recurrence is counted.
WORTH_OF_CAUSE = {
    "missing": 3.0,
    "denied": 3.0,
    "network": 3.0,
    "hook": 3.0,
    "blocked": 3.0,
    "shell": 1.0,
    "setup": 0.5,
    "other": 0.0,
}
RECURS = 2.0  # for each doubling of its sessions
HAS_A_FIX = 2.5
SAYS_ITS_REMEDY = -2.0  # the host explains such a block itself, at the cost of one attempt
ENOUGH = 3.0

_MOST_OF_ONE_SESSION = 4
_RECENT_SESSIONS = 15  # a failure of one session that is older was never shown, and never will be
_MORE_HOOK_ERRORS = 2
_ERROR_BYTES = 130
_OF_ONE_HOST = ("denied", "network", "blocked")  # these come from a sandbox, or a host's settings
_OUTLASTS_A_CLEAN_RUN = ("hook", "shell", "blocked")  # the next attempt passes, and the trap stays


class _Attempt(NamedTuple):
    finding: Finding
    command: str
    job: str
    fix: str
    whole: str


def lines(past: History) -> list[Line]:
    groups: dict[tuple[str, str], list[_Attempt]] = defaultdict(list)
    for finding in past.findings.of_kind("failure"):
        host = finding.host if finding.sort in _OF_ONE_HOST else ""
        if not host or past.host in ("", host):
            groups[finding.key, host].append(_Attempt(finding, **json.loads(finding.detail)))
    found = []
    for (key, host), attempts in groups.items():
        line = _line(past, f"{key} {host}", host, attempts)
        is_recent = past.age(attempts[-1].finding) <= _RECENT_SESSIONS or past.was_shown(line.id)
        is_news = line.worth >= ENOUGH and (line.sessions > 1 or is_recent)
        if is_news and not _has_ended(past, host, attempts[-1]):
            found.append(line)
    found.sort(key=lambda line: (-line.worth, -line.last))
    once = [line for line in found if line.sessions == 1]
    return [line for line in found if line.sessions > 1] + once[:_MOST_OF_ONE_SESSION]


def _has_ended(past: History, host: str, last: _Attempt) -> bool:
    """Tells whether the failed command has since run clean, in the same sandbox if it had one."""
    if last.finding.sort in _OUTLASTS_A_CLEAN_RUN:
        return False
    program = last.job.partition(" ")[0]
    is_missing_program = last.finding.key == f"missing {last.command}"
    if is_missing_program:
        program = last.command
    for run in past.findings.commands_like(program, last.finding.time):
        if host and (run.host != host or run.detail == "outside"):
            continue
        # In the session that failed, the user may have allowed the rest of the job by hand.
        is_same_job = run.text == last.job and run.session != last.finding.session
        if is_missing_program or is_same_job or run.text == last.whole != last.job:
            return True
    return False


def _line(past: History, subject: str, host: str, attempts: list[_Attempt]) -> Line:
    findings = [attempt.finding for attempt in attempts]
    id, sessions = history.id_of(subject), sessions_in(findings)
    shown = _typical(attempts)
    fix = shown.fix if shown.finding.sort in ("missing", "setup", "other", "denied") else ""
    statement = f"{quoted(shown.command)}, with {quoted(_shortened(shown.finding.text))}"
    if shown.finding.sort == "shell":  # the error does not say what is wrong, whatever the program
        error = quoted(_shortened(shown.finding.text))
        statement = f"an unquoted * that matches no file stops the command in zsh, as in {error}"
    if shown.finding.sort == "hook":  # a hook has many rules, and each is worth knowing
        others = {one.text: None for one in findings if one.text != shown.finding.text}
        for error in list(others)[-_MORE_HOOK_ERRORS:]:
            statement += f", and with {quoted(_shortened(error))}"
    if fix:
        statement += f". {quoted(fix)} then ran"
    worth = WORTH_OF_CAUSE[shown.finding.sort] + RECURS * math.log2(sessions)
    if fix:
        worth += HAS_A_FIX
    if shown.finding.text.startswith("Blocked: "):
        worth += SAYS_ITS_REMEDY
    count = counted(sessions, f"{host} session" if host else "session")
    if host and _passes_outside_sandbox(past, shown):
        count = f"the sandbox, in {count}"
    pointer = event_pointer(shown.finding.event)
    return Line(
        id=id,
        kind="failure",
        text=f"Failed in {count}{history.latest(findings)} ({pointer}): {statement}",
        reason=f"This failed in {count}, and has not been seen to work since.",
        statement=f"This fails here: {statement}",
        quotes=history.quotes(shown.finding, findings),
        sessions=sessions,
        last=findings[-1].time,
        worth=worth,
        terms=[fix or shown.finding.text],
        repeated=past.repeats(id, findings),
    )


def _passes_outside_sandbox(past: History, attempt: _Attempt) -> bool:
    program = attempt.job.partition(" ")[0]
    later = past.findings.commands_like(program, attempt.finding.time)
    return attempt.finding.sort != "blocked" and any(run.detail == "outside" for run in later)


def _typical(attempts: list[_Attempt]) -> _Attempt:
    """Returns the newest attempt of the commonest job and error, by preference one with a fix."""
    jobs = Counter(attempt.job for attempt in attempts)
    errors = Counter(attempt.finding.text for attempt in attempts)
    return max(
        reversed(attempts), key=lambda one: (bool(one.fix), jobs[one.job], errors[one.finding.text])
    )


def _shortened(error: str) -> str:
    """An error opens with its subject and ends with its reason, so a cut goes in the middle."""
    error = re.sub(r"[0-9a-f]{20,}[\w-]*", "…", error)
    if size(error) <= _ERROR_BYTES:
        return error
    ending = tail(error, _ERROR_BYTES // 2).partition(" ")[2]
    return f"{clip(error, _ERROR_BYTES // 2)} {ending}"
