"""Commands that failed, each with what made it pass, and the checks that were last run."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from moorline.records import Event
from moorline.text import shell
from moorline.text.budget import counted, error_lines, fitting, quoted

_COMMAND_BYTES, _ERROR_BYTES = 150, 110
_CORRECTED_WITHIN = 3  # commands
_OPEN_WITHIN = 6
_ALIKE = 0.4
_CHECKS = r"(?<![\w/.])(?:test|pytest|vitest|jest|lint|check|build|tsc|mypy|ruff|vet|clippy|make|mvn)(?![\w/.])"
_NARROWS = frozenset({"-k", "-run", "-t", "--filter", "--grep", "--ignore", "--deselect"})
_TELLING = r"^\s*(?:--- FAIL|FAILED |\S+:\d+(?::\d+)?: |error\b|E {3}|\w*(?:Error|Exception)\b|fatal:|panic:)"
# A pipe or `|| true` hides the exit status, so the output is believed over it.
_TESTS_FAILED = r"(?m)^(?:--- FAIL|FAIL\b|FAILED\b)|\b[1-9]\d* failed\b"
_FAILED = rf"{_TESTS_FAILED}|^(?:error(?:\[E\d+\])?:|panic:|Traceback )"


class Run(NamedTuple):
    command: str
    result: Event
    failed: bool
    edits: int  # how many edits the session had made by then


def lines(events: list[Event], budget: int, *, complete: bool) -> tuple[list[str], str]:
    runs, edits = _runs(events)
    failures: dict[str, str] = {}
    for position, run in reversed(list(enumerate(runs))):
        if run.failed and run.command not in failures:
            failures[run.command] = _failure(runs, position, complete=complete)
    entries = list(filter(None, failures.values()))
    latest = {run.command: run for run in runs[-30:]}
    passed = [run for run in latest.values() if not run.failed and _is_check(run.command)]
    checks = [
        f"  {run.result.pointer} passed{', before later edits' if run.edits < edits else ''}: {_shown(run)}"
        for run in sorted(passed, key=lambda run: -run.result.id)
        if not any(_shown(run) in entry for entry in entries)
    ]
    section = fitting(["Commands, newest failure first" if entries else "Commands", *entries, *checks[:2]], budget)
    left = len(failures) - min(len(section[1:]), len(entries))
    return section if section[1:] else [], counted(left, "failed command") if left else ""


def corrected(events: list[Event]) -> list[tuple[Run, Run]]:
    """Each failure that a changed command put right."""
    runs, _ = _runs(events)
    pairs = ((run, _reworded(runs, position)) for position, run in enumerate(runs) if run.failed)
    return [(run, fix) for run, fix in pairs if fix]


def _shown(run: Run) -> str:
    return quoted(run.command, _COMMAND_BYTES)


def _is_check(command: str) -> bool:
    plain = "\n" not in command and shell.program(command) not in ("git", "gh")
    return plain and re.search(_CHECKS, command[:80]) is not None


def _runs(events: list[Event]) -> tuple[list[Run], int]:
    """The commands that did something, and the number of edits."""
    calls = {event.id: shell.core(event.text) for event in events if event.kind == "call" and event.action == "run"}
    runs, edits = [], 0
    for event in events:
        edits += event.kind == "call" and event.action in ("edit", "create")
        command = calls.get(event.call or 0)
        if command and event.status is not None and event.status >= 0 and not shell.only_looks(command):
            hidden = _is_check(command) and re.search(_FAILED, event.text) is not None
            runs.append(Run(command, event, event.status > 0 or hidden, edits))
    return runs, edits


def _reworded(runs: list[Run], position: int) -> Run | None:
    """A command that passed soon after, with nothing edited between, and that does the same job another way."""
    run = runs[position]
    words = set(run.command.split())
    for other in runs[position + 1 : position + 1 + _CORRECTED_WITHIN]:
        others = set(other.command.split())
        # Running lint, or only some of the tests, does not correct a failed test.
        same_job = set(re.findall(_CHECKS, run.command)) == set(re.findall(_CHECKS, other.command))
        if other.failed or other.edits != run.edits or not same_job or (others - words) & _NARROWS:
            continue
        if re.search(_TESTS_FAILED, run.result.text):  # the command worked; it is the code that did not
            continue
        # What was taken out must be what the error complained of, or have been merely respelled.
        alike = words != others and len(words | others) < 60 and len(words & others) >= _ALIKE * len(words | others)
        added = [word[:100] for word in others - words]
        if alike and all(word in run.result.text or get_close_matches(word[:100], added, 1) for word in words - others):
            return other
    return None


def _failure(runs: list[Run], position: int, *, complete: bool) -> str:
    run = runs[position]
    pointer, steps = run.result.pointer, set(run.command.split(" && "))
    # This is its last failure, so a later run of it, alone or in a chain, is a pass unless the chain failed.
    if again := [later for later in runs[position + 1 :] if steps <= set(later.command.split(" && "))]:
        return "" if again[-1].failed else f"  {pointer} failed, {again[-1].result.pointer} passed: {_shown(run)}"
    output = re.sub(r"^Exit code \d+\s*", "", run.result.text[-20_000:])
    telling = [line for line in output.splitlines() if re.match(_TELLING, line[:300])]
    error = next(iter(telling or error_lines(output) or output.strip().splitlines()[-1:]), "")
    why = f" with {quoted(error, _ERROR_BYTES)}" if error else ""
    if (fix := _reworded(runs, position)) and _shown(fix) != _shown(run):
        return f"  {pointer} failed{why}: {_shown(run)}; then {fix.result.pointer} passed: {_shown(fix)}"
    # An old failure that was never run again was most likely got round, and would read as open work.
    if not fix and len(runs) - position <= _OPEN_WITHIN:
        return f"  {pointer} failed{why}{', not run again as such' if complete else ''}: {_shown(run)}"
    return ""
