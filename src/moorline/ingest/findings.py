"""This module studies each session for the brief: directions, failures and commands that ran."""

import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from moorline.records import OUTSIDE_SANDBOX, Event
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.findings import Finding, Findings
from moorline.store.views import ArchiveView
from moorline.text import directions, failures, outputs, rule_cues, shell
from moorline.text.budget import fingerprint, size

_MOST_EVENTS = 20_000  # of one session
_COMMAND_CHARS = 2_000
_COMMAND_BYTES = 140  # a longer one is not worth a line in every session
_REQUEST_HASH_CHARS = 4  # enough to tell one request from another
_RETRIED_WITHIN = 3  # commands
_COMPARED_CHARS = 200
_IS_NO_CHECK = re.compile(
    r"\b(?:help|version|install|clean|add)\b| -C |/tmp/(?!\S*cache|\S*build)"
    r"| (?:-k|-run|-t|--grep|--test\w+Pattern)[ =]|::"  # it selects the tests of one task
)
_REPOSITORY = re.compile(
    r"(?m)^(?:To |https://)\S*?(?:github\.com|gitlab\.com|bitbucket\.org)[:/]"
    r"([\w.-]+/[\w.-]+?)(?:\.git$|/pull/\d+$|/-/merge_requests/\d+$|$)"
)


class _Run(NamedTuple):
    command: str  # as it would be typed in the project's folder
    job: str  # empty if it only looks at something
    call: Event
    result: Event
    failure: failures.Failure | None

    @property
    def is_clean(self) -> bool:
        return not self.failure and outputs.is_clean(self.result)

    @property
    def left_the_sandbox(self) -> bool:
        return self.call.tool.endswith(OUTSIDE_SANDBOX)


def catch_up(
    archive: Archive, shown: ArchiveView, folder: Path, deadline: float, *, but: str = ""
) -> bool:
    """Studies the sessions that are new, as they may be `shown`. Returns whether all now are.

    `but` names one to pass over.
    """
    index = Findings(archive)
    for session, stamp in shown.findings.unstudied():
        if session.name == but:
            continue
        if time.monotonic() > deadline:
            return False
        erasures = archive.setting(settings.ERASURES)
        listed = index.events_to_study(session.id, _MOST_EVENTS)
        events = shown.events(id for id, is_needed in listed if is_needed)
        found = [*_directions(shown, events), *_of_commands(_runs(events, folder))]
        with archive.transaction():
            if erasures == archive.setting(settings.ERASURES):
                index.replace(session.id, stamp, found)
    return True


def _directions(shown: ArchiveView, events: list[Event]) -> Iterator[Finding]:
    messages = [event for event in events if event.speaker == "user" and event.kind == "message"]
    for message in messages:
        for place, sentence in directions.places(message.text).items():
            yield Finding("place", message.id, place, sentence)
        found = directions.of(message.text)
        if not found:
            continue
        occasion = "opening" if message is messages[0] else _occasion(shown, message)
        for one in found:
            if message.action == "ask" and one.sort in ("request", "statement", "habit"):
                continue  # it may be an option that the agent worded
            request = fingerprint(" ".join(sorted(one.rides_on)))[:_REQUEST_HASH_CHARS]
            is_the_task = one.sort == "request" and message.text.startswith(one.quote.rstrip("… "))
            if not one.rides_on or (is_the_task and occasion == "opening"):
                request = "-"
            detail = " ".join([occasion, request, str(int(one.is_typed))])
            yield Finding("direction", message.id, " ".join(one.terms), one.quote, one.sort, detail)


def _occasion(shown: ArchiveView, message: Event) -> str:
    """A message corrects the agent if it stops a call, or says that this was said before."""
    if message.action == "refuse" or rule_cues.SAID_BEFORE.search(message.text[:_COMMAND_CHARS]):
        return "correction"
    before = shown.neighbours(message.id, 1, 0)[0]
    if before.kind in ("call", "result") and message.action != "ask":
        return "correction"
    return (
        "correction"
        if re.match(r"(?i)(?:no|nope|stop|wait)\b[,.!]|違|不对", message.text)
        else "later"
    )


def _runs(events: list[Event], folder: Path) -> list[_Run]:
    results = {event.call: event for event in events if event.kind == "result"}
    runs = []
    for call in events:
        if call.kind == "call" and (result := results.get(call.id)):
            runs.append(_run(call, result, folder))
    return runs


def _run(call: Event, result: Event, folder: Path) -> _Run:
    typed, prefix = call.text[:_COMMAND_CHARS], f"{folder}/"
    command = shell.from_folder(typed, folder).replace(prefix, "")
    failure = failures.of(typed.replace(prefix, ""), result.text.replace(prefix, ""), result.status)
    job = "" if shell.only_looks(command) else failures.job(command)
    return _Run(command, job, call, result, failure)


def _of_commands(runs: list[_Run]) -> Iterator[Finding]:
    latest: dict[tuple[str, str, str], Finding] = {}
    for place, run in enumerate(runs):
        if run.failure:
            yield _failure(run, run.failure, runs[place + 1 : place + 1 + _RETRIED_WITHIN])
        elif run.job and run.is_clean:
            for finding in _clean(run):
                latest[finding.key, finding.text, finding.detail] = finding
    yield from latest.values()


def _failure(run: _Run, failure: failures.Failure, following: list[_Run]) -> Finding:
    command, fix = _short(run.command, failure), ""
    for later in following:
        if later.command == run.command or later.left_the_sandbox:
            break
        if later.is_clean and failures.retries(run.command, later.command):
            fix = later.command if _is_quotable(later.command) else ""
            break
    detail = {
        "command": command,
        "job": failures.job(run.command),
        "fix": fix,
        "whole": run.command[:_COMPARED_CHARS],
    }
    key = f"{failure.cause} {failure.signature}"
    return Finding("failure", run.result.id, key, failure.error, failure.cause, json.dumps(detail))


def _short(command: str, failure: failures.Failure) -> str:
    """The operands of one attempt tell a later session nothing, and may hold a whole script."""
    if failure.cause == "blocked":
        return failure.signature
    if failure.cause == "missing" and " " not in failure.signature:
        return failure.signature
    is_plain = (
        len(command) <= 40 and len(shell.steps(command)) == 1 and not shell.git_steps(command)
    )
    return command if is_plain and _is_quotable(command) else failures.job(command)


def _is_quotable(command: str) -> bool:
    fits = "\n" not in command and size(command) <= _COMMAND_BYTES
    return fits and "[redacted" not in command and not failures.is_unsafe(command)


def _clean(run: _Run) -> Iterator[Finding]:
    """Every clean run may show that a failure has ended. Only the checks are worth naming."""
    if name := _repository(run):
        yield Finding("repository", run.result.id, name, name)
    where = "outside" if run.left_the_sandbox else ""
    program = run.job.partition(" ")[0]
    if shell.directory(run.command) or not shell.check_of(run.command):
        text = run.job if program in ("git", "gh") else run.command[:_COMPARED_CHARS]
        yield Finding("command", run.call.id, program, text, "", where)
        return
    for step in re.split(r" *(?:&&|;) *", run.command):
        step = re.sub(r"(?: +2>&1)?(?: *\|.*)?$", "", step)
        if shell.check_of(step) and _is_quotable(step) and not _IS_NO_CHECK.search(step):
            yield Finding("command", run.call.id, shell.program(step), step, "check", where)


def _repository(run: _Run) -> str:
    """Returns the name of the repository to which a command pushed, if it is this project's."""
    is_elsewhere = shell.directory(run.command) or "--repo" in run.command
    if run.job not in ("git push", "gh pr") or is_elsewhere:
        return ""
    named = _REPOSITORY.search(run.result.text)
    return named[1] if named else ""
