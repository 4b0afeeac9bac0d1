"""The last few commands of the turn in progress, each with its literal result."""

from moorline.recall.ledger import outputs
from moorline.recall.ledger.work import Run, Work
from moorline.text import shell
from moorline.text.budget import fitting, quoted, size

_MOST = 2
_WITHIN_EVENTS = 30  # anything older is no longer what the agent was in the middle of
_COMMAND_BYTES, _RESULT_BYTES = 130, 110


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
    return fitting(newest.values(), budget)[::-1]


def _line(run: Run, work: Work) -> str:
    when = ", before later edits" if run.edits < work.edits else ""
    command = quoted(shell.from_folder(run.call.text, work.folder, trim=False), _COMMAND_BYTES)
    return f"ran ({run.result.pointer}{when}): {command}{_outcome(run)}"


def _outcome(run: Run) -> str:
    """A status of 0 is not given: a pipe, or a server's refusal, exits with 0 too."""
    status = f", exit {run.result.status}" if run.result.status else ""
    printed = outputs.printed(run.result)
    if run.result.status is None and not printed:
        return ""
    if not printed:
        return f"{status}, which printed nothing"
    whole = " ".join(printed)
    if size(whole) <= _RESULT_BYTES and len(run.result.text) < 4 * _RESULT_BYTES:
        return f"{status}, which printed {quoted(whole)}"
    is_check = bool(shell.check_of(run.command))
    if (status or is_check) and (error := outputs.error(run.result)):
        return f"{status}, whose output has {quoted(error, _RESULT_BYTES)}"
    # The last line of a failure is seldom its cause, and that of a listing says nothing.
    if is_check and not status and any(letter.isalpha() for letter in printed[-1]):
        return f", which ended {quoted(printed[-1], _RESULT_BYTES)}"
    return status
