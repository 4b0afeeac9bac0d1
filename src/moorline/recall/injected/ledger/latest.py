"""This module lists the last few commands of the turn in progress, each with its literal result."""

from moorline.recall.injected.ledger import commits, running
from moorline.recall.injected.ledger.work import LINE_BREAK, Run, Work, quoted_command
from moorline.text import outputs, shell
from moorline.text.budget import fitting, quoted, size

_MOST = 2
_WITHIN_EVENTS = 30  # anything older is no longer what the agent was in the middle of
_COMMAND_BYTES, _RESULT_BYTES = 130, 120


def lines(work: Work, budget: int) -> list[str]:
    if not work.at_end:
        return []
    newest: dict[str, str] = {}
    for run in reversed(work.runs):
        is_old = run.position < len(work.events) - _WITHIN_EVENTS or work.age(run.position) > 1
        if is_old or len(newest) == _MOST:
            break
        if run.command not in newest and not shell.only_looks(run.command):
            newest[run.command] = _line(run, work)
    return fitting(filter(None, newest.values()), budget)[::-1]


def _line(run: Run, work: Work) -> str:
    has_own_line = running.is_start(run) or commits.is_reported(run)
    if has_own_line or not (outcome := _outcome(run)):
        return ""
    when = ", before later edits" if run.edits < work.edits else ""
    command = shell.from_folder(run.call.text, work.folder, trim=False)
    return f"ran ({run.result.pointer}{when}): {quoted_command(command, _COMMAND_BYTES)}{outcome}"


def _outcome(run: Run) -> str:
    """A status of 0 is not given: a pipe, or a server's refusal, exits with 0 too."""
    status = f", exit {run.result.status}" if run.result.status else ""
    printed = outputs.printed(run.result)
    if not printed:
        return "" if run.result.status is None else f"{status}, which printed nothing"
    ending = fitting(reversed(printed), _RESULT_BYTES)[::-1]
    if ending == printed and size(run.result.text) < 4 * _RESULT_BYTES:
        return f"{status}, which printed {quoted(LINE_BREAK.join(printed))}"
    is_check = bool(shell.check_words(run.command))
    error = outputs.failed_test(run.result) or outputs.error(run.result)
    # A check that exits with 0 by itself may still log errors on its way, which are then no result.
    status_is_hidden = run.result.status is None or any(mark in run.call.text for mark in "|;\n")
    if error and (status or (is_check and status_is_hidden)):
        return f"{status}, whose output has {quoted(error, _RESULT_BYTES)}"
    # The last line of a failure is seldom its cause, and that of a listing says nothing.
    if is_check and ending and run.result.status == 0:
        return f", which ended {quoted(LINE_BREAK.join(ending))}"
    return status
