"""This module writes the brief's lines about the project's checks and its repository."""

import re
from collections import defaultdict

from moorline.pointer import event_pointer
from moorline.recall.injected.brief import history
from moorline.recall.injected.brief.history import History, sessions_in
from moorline.recall.injected.brief.line import Line, Quote
from moorline.recall.injected.brief.told import Told
from moorline.store.findings import Finding
from moorline.text import rule_cues, shell
from moorline.text.budget import bare, counted, quoted

WORTH_OF_CHECKS = 5.0
WORTH_OF_REPOSITORY = 4.5
WORTH_OF_PLACE = 2.5
OWN_TASK = 3  # a task that the project defines counts as if run in so many more sessions

_RECENT_SESSIONS = 40
_DOCUMENT_SESSIONS = 6
_FEWEST_SESSIONS = 2
_MOST_CHECKS, _MOST_PLACES = 4, 3
_UNKNOWN_REPOSITORY = re.compile(r"(?i)resolve to a repository|repository not found|HTTP 404")
_TASK_RUNNERS = "make just mise task npm pnpm yarn bun tox nox uv poetry rake gradlew mvnw".split()


def lines(past: History, told: Told) -> list[Line]:
    return [*_checks(past, told), *_repository(past), *_places(past)]


def _checks(past: History, told: Told) -> list[Line]:
    """Each job is named once, in the form in which most sessions ran it."""
    recent = past.findings.of_kind("command", past.start_of_newest(_RECENT_SESSIONS))
    checks = [run for run in recent if run.sort]
    own = [run for run in checks if run.host == past.host]  # a sandbox may need another form
    jobs: dict[tuple[str, ...], list[Finding]] = defaultdict(list)
    for run in own if sessions_in(own) >= _FEWEST_SESSIONS else checks:
        jobs[shell.check_of(run.text)].append(run)
    used = [runs for runs in jobs.values() if _use(runs) >= _FEWEST_SESSIONS]
    used.sort(key=lambda runs: (-_use(runs), -runs[-1].time))
    usual = list(map(_in_the_usual_form, used))
    chosen = [runs for runs in usual if not told.holds(runs[0].text)][:_MOST_CHECKS]
    return [_checks_line(chosen)] if chosen else []


def _in_the_usual_form(runs: list[Finding]) -> list[Finding]:
    """Of forms that are run equally often, the shortest is the least tied to one piece of work."""
    forms: dict[str, list[Finding]] = defaultdict(list)
    for run in runs:
        forms[run.text].append(run)
    return max(forms.values(), key=lambda same: (sessions_in(same), -len(same[0].text)))


def _use(runs: list[Finding]) -> int:
    return sessions_in(runs) + OWN_TASK * (runs[0].key in _TASK_RUNNERS)


def _checks_line(chosen: list[list[Finding]]) -> Line:
    every = sorted((run for same in chosen for run in same), key=lambda run: run.time)
    latest, sessions = [same[-1] for same in chosen], sessions_in(every)
    count = counted(sessions, "session")
    listed = ", ".join(f"{quoted(run.text)} ({event_pointer(run.event)})" for run in latest)
    return Line(
        id=history.id_of("checks"),
        kind="commands",
        text=f"Checks run in {count}{history.latest(every)}: {listed}",
        reason="Each of these checks ran clean in several sessions, or is a task of the project.",
        statement=f"The checks here are {', '.join(quoted(run.text) for run in latest)}",
        quotes=[Quote(event_pointer(run.event), run.text) for run in latest],
        sessions=sessions,
        last=every[-1].time,
        worth=WORTH_OF_CHECKS,
        terms=[run.text for run in latest],
    )


def _places(past: History) -> list[Line]:
    """A folder beside the project lasts, while a document is often that of one piece of work."""
    named: dict[str, list[Finding]] = defaultdict(list)
    for finding in past.findings.of_kind("place"):
        named[finding.key].append(finding)
    lasting = []
    for place, same in named.items():
        is_recent = past.age(same[-1]) < _DOCUMENT_SESSIONS
        is_a_neighbour = place.startswith("../") and "." not in place.rpartition("/")[2]
        if place.endswith(".md") and not any(map(_lasts, same)):
            continue
        if (is_a_neighbour or is_recent) and sessions_in(same) >= _FEWEST_SESSIONS:
            lasting.append(same)
    lasting.sort(key=lambda same: (-sessions_in(same), -same[-1].time))
    return [_place(same) for same in lasting[:_MOST_PLACES]]


def _lasts(finding: Finding) -> bool:
    signs = (rule_cues.LASTING, rule_cues.ABSOLUTE, rule_cues.HABITUAL, rule_cues.SURROUNDINGS)
    return any(sign.search(finding.text) for sign in signs)


def _place(findings: list[Finding]) -> Line:
    """A name says little by itself, so it comes with the sentence that best tells what it is."""
    worded = [one for one in findings if one.text != one.key] or findings
    shown = min(worded, key=lambda one: (not _lasts(one), len(one.text)))
    label = f"The user pointed to {bare(shown.key)}"
    reason = f"You pointed to this in {sessions_in(findings)} sessions."
    return _name(findings, shown, label, quoted(shown.text), reason, WORTH_OF_PLACE)


def _repository(past: History) -> list[Line]:
    """Git tells its name, so the line is for a project in which agents have guessed it wrongly.

    The newest name counts, since a repository may be renamed.
    """
    since = past.start_of_newest(_RECENT_SESSIONS)
    named = past.findings.of_kind("repository", since)
    same = [finding for finding in named if finding.key == named[-1].key]
    failures = past.findings.of_kind("failure", since)
    if not same or not any(_UNKNOWN_REPOSITORY.search(failure.text) for failure in failures):
        return []
    label, newest = "The repository, pushed to", same[-1]
    reason = "Work was pushed here, and an agent has asked for a repository that does not exist."
    return [_name(same, newest, label, bare(newest.text), reason, WORTH_OF_REPOSITORY)]


def _name(
    findings: list[Finding], shown: Finding, label: str, words: str, reason: str, worth: float
) -> Line:
    last, sessions = findings[-1], sessions_in(findings)
    count = counted(sessions, "session")
    pointer = event_pointer(shown.event)
    return Line(
        id=history.id_of(f"{last.kind} {last.key}"),
        kind="name",
        text=f"{label} in {count}{history.latest(findings)} ({pointer}): {words}",
        reason=reason,
        statement=f"{label}: {words}",
        quotes=history.quotes(shown, findings),
        sessions=sessions,
        last=last.time,
        worth=worth,
        terms=[last.key],
    )
