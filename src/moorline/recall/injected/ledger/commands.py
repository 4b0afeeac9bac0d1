"""This module finds the checks in use, and commands that worked after one that did not."""

import re
from collections.abc import Iterator

from moorline.recall.injected.ledger.work import Run, Work, listed, quoted_command
from moorline.records import Event
from moorline.text import names, outputs, shell
from moorline.text.budget import cost, fitting, one_line, quoted, size

_COMMAND_BYTES = 170  # a longer one is left out: cut short, it could not be run
_FAILED_BYTES, _ERROR_BYTES = 70, 90
_CORRECTED_WITHIN = 3  # commands
_ALIKE = 0.4  # the share of their words that two attempts at one job have in common
_RESPELLED = 0.6  # the same, for the letter pairs of two words
_MOST_WORDS = 60
_MOST_CORRECTIONS, _MOST_CHECKS = 2, 3
_NARROWS = frozenset({"-k", "-run", "-t", "--filter", "--grep", "--ignore", "--deselect"})


def lines(work: Work, budget: int) -> list[str]:
    corrections: dict[str, str] = {}
    for failure, fix in _corrections(work):
        command, error = _literal(fix, work), outputs.error(failure.result)
        if command and error and _is_worth_keeping(failure, fix):
            tried = quoted_command(failure.command, _FAILED_BYTES)
            corrections[command] = (
                f"exit 0: {quoted(command)} ({fix.result.pointer}), after "
                f"{tried} gave {quoted(error, _ERROR_BYTES)}"
            )
    newest = list(corrections.values())[::-1]
    section = fitting(newest[:_MOST_CORRECTIONS], budget)
    checks = [check for check in _checks(work) if not any(check in line for line in section)]
    return section + listed("checks used here", checks[:_MOST_CHECKS], budget - cost(section))


def corrected(events: list[Event]) -> list[tuple[Run, Run]]:
    """Returns each failure that a changed command put right, with that command."""
    return list(_corrections(Work(events)))


def _is_worth_keeping(failure: Run, fix: Run) -> bool:
    """A slip in one command's operands is not worth keeping, nor is a fallback that cannot fail."""
    if "||" in fix.command or shell.program(fix.command) in ("git", "gh"):
        return False
    changed = set(failure.command.split()) ^ set(fix.command.split())
    return not all(names.is_file(word) for word in changed)


def _literal(run: Run, work: Work) -> str:
    """Returns the command as it could be run again, unless it is too long or the summary has it."""
    command = shell.from_folder(run.call.text, work.folder)
    if shell.check_of(run.command):
        command = re.sub(r" 2>&1(?: \| grep .*)?", "", command)
    if "\n" in command or size(command) > _COMMAND_BYTES or one_line(run.command) in work.summary:
        return ""
    return command


def _checks(work: Work) -> list[str]:
    """Returns the latest form of each test, build or lint that ran clean, most used first.

    This says how to run them. It gives no verdict, which any later edit would outdate.
    """
    by_job: dict[tuple[str, ...], list[Run]] = {}
    for run in work.runs:
        job = shell.check_of(run.command)
        if job:
            by_job.setdefault(job, []).append(run)
    checks = []
    for runs in sorted(by_job.values(), key=lambda runs: (-len(runs), -runs[-1].position)):
        for run in reversed(runs):
            if one_line(run.command) in work.summary:
                break
            if (command := _literal(run, work)) and outputs.is_clean(run.result):
                checks.append(command)
                break
    steps = [step for check in checks if " && " in check for step in check.split(" && ")]
    return [quoted(check) for check in dict.fromkeys(checks) if check not in steps]


def _corrections(work: Work) -> Iterator[tuple[Run, Run]]:
    runs = [run for run in work.runs if not shell.only_looks(run.command)]
    for position, run in enumerate(runs):
        # Where tests failed, the command worked; it is the code that did not.
        if not _failed(run) or outputs.tests_failed(run.result):
            continue
        for later in runs[position + 1 : position + 1 + _CORRECTED_WITHIN]:
            if later.edits == run.edits and _rewords(later, run) and outputs.is_clean(later.result):
                yield run, later
                break


def _failed(run: Run) -> bool:
    if run.result.status:
        return True
    is_piped_check = "|" in run.call.text and bool(shell.check_of(run.command))
    return is_piped_check and bool(outputs.error(run.result))


def _rewords(later: Run, failure: Run) -> bool:
    """Tells whether `later` does the same job another way. A lint or fewer tests do not."""
    words, others = set(failure.command.split()), set(later.command.split())
    added, every = others - words, words | others
    if words == others or len(every) > _MOST_WORDS or added & _NARROWS:
        return False
    if shell.check_words(failure.command) != shell.check_words(later.command):
        return False
    if not words <= others and len(words & others) < _ALIKE * len(every):
        return False
    # What was taken out must be what the error complained of, or have been merely respelled.
    unblamed = [word for word in words - others if word not in failure.result.text]
    return all(any(_respells(word, other) for other in added) for word in unblamed)


def _respells(word: str, other: str) -> bool:
    pairs, others = set(re.findall("(?=(..))", word)), set(re.findall("(?=(..))", other))
    return 2 * len(pairs & others) >= _RESPELLED * (len(pairs) + len(others))
