"""This module lists what the user refused, and what failed for a reason outside the code."""

from collections.abc import Iterator

from moorline.recall.injected.ledger.work import Work, quoted_command
from moorline.records import REFUSED, Event
from moorline.text import outputs, shell
from moorline.text.budget import fitting, quoted

_MOST = 2
_CALL_BYTES, _ERROR_BYTES = 70, 170
# A wrong option or pattern is a slip. These causes are still there at the next attempt.
_LASTING = ("missing", "denied", "network", "blocked")


def lines(work: Work, budget: int) -> list[str]:
    newest: dict[str, str] = {}
    for call in work.events:
        if result := work.results.get(call.id):
            newest.update(_dead_end(call, result, work))
    return fitting(list(newest.values())[::-1][:_MOST], budget)


def _dead_end(call: Event, result: Event, work: Work) -> Iterator[tuple[str, str]]:
    """Yields what tells it from other dead ends, and its line."""
    from moorline.text import failures  # late, since a search would wait for its patterns

    if call.action == "run":
        command = shell.core(call.text)
        tried = quoted_command(command, _CALL_BYTES)
        if result.text == REFUSED:
            if not shell.only_looks(command) and not _worked_later(command, result, work):
                yield failures.job(command), f"refused by the user ({result.pointer}): {tried}"
            return
        failure = failures.of(command, result.text, result.status) if result.status else None
        if failure and failure.cause in _LASTING and not _worked_later(command, result, work):
            yield failure.signature, _failed(tried, failure.error, result)
    elif not call.action and result.status and (error := failures.denial(result.text)):
        yield call.tool, _failed(quoted(call.tool, _CALL_BYTES), error, result)


def _failed(tried: str, error: str, result: Event) -> str:
    return f"failed ({result.pointer}): {tried} gave {quoted(error, _ERROR_BYTES)}"


def _worked_later(command: str, result: Event, work: Work) -> bool:
    from moorline.text import failures

    job = failures.job(command)
    later = (run for run in work.runs_with(job) if run.result.id > result.id)
    return any(outputs.is_clean(run.result) for run in later)
