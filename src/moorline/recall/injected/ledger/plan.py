"""This module lists the approved plan, the current goal, and the steps that are still open."""

import re
from typing import NamedTuple

from moorline.recall.injected.ledger.work import Work, listed
from moorline.records import Event
from moorline.text.budget import cost, counted, one_line, quoted

_STEP = r"\[(.)\] (?:(#\w+) ?)?(.*)"
_OPEN, _IN_PROGRESS, _DONE, _UNCHANGED = " ", "~", "x", "?"
_TITLE_BYTES, _GOAL_BYTES, _STEP_BYTES = 100, 240, 110
_MANY_EDITS = 5  # enough to have finished a step that was never ticked off
_ABANDONED_AFTER = 8  # messages from the user, with no step touched


class _Step(NamedTuple):
    mark: str
    text: str


def lines(work: Work, budget: int) -> list[str]:
    plans = {at: event for at, event in enumerate(work.events) if event.kind == "plan"}
    section = _approved(work, plans)
    if work.at_end:
        section += _goal(work, plans)
        section += _open_steps(work, plans, budget - cost(section))
    return section


def _source(work: Work, position: int) -> str:
    pointer = work.events[position].pointer
    if age := work.age(position):
        return f"{pointer}, {counted(age, 'user message')} ago"
    return pointer


def _approved(work: Work, plans: dict[int, Event]) -> list[str]:
    for position, event in reversed(plans.items()):
        if event.action == "approve":
            title = event.text.strip().partition("\n")[0].lstrip("# ")
            return [f"plan approved ({_source(work, position)}): {quoted(title, _TITLE_BYTES)}"]
    return []


def _goal(work: Work, plans: dict[int, Event]) -> list[str]:
    goals = [event for event in plans.values() if event.action == "goal"]
    if not goals or goals[-1].status == 0 or one_line(goals[-1].text) in work.summary:
        return []
    return [f"goal ({goals[-1].pointer}): {quoted(goals[-1].text, _GOAL_BYTES)}"]


def _open_steps(work: Work, plans: dict[int, Event], budget: int) -> list[str]:
    updates = {position: event for position, event in plans.items() if not event.action}
    if not updates or work.age(max(updates)) > _ABANDONED_AFTER:
        return []
    steps = _steps(list(updates.values()))
    still_open = [step for step in steps if step.mark in (_OPEN, _IN_PROGRESS) and step.text]
    if all(step.text.partition(": ")[0] in work.summary for step in still_open):
        return []
    entries = []
    for step in still_open:
        progress = " (in progress)" if step.mark == _IN_PROGRESS else ""
        entries.append(quoted(step.text, _STEP_BYTES) + progress)
    source = _source(work, max(updates))
    later = work.events[max(updates) :]
    edits = sum(event.kind == "call" and event.action in ("edit", "create") for event in later)
    if edits >= _MANY_EDITS:
        source += f", before {edits} later edits"
    if done := sum(step.mark == _DONE for step in steps):
        source += f"; {done} done"
    return listed(f"steps not ticked off ({source})", entries, budget, "; ")


def unticked(updates: list[Event]) -> list[str]:
    """Returns the steps that are not done after these updates of a plan."""
    return [
        step.text for step in _steps(updates) if step.mark in (_OPEN, _IN_PROGRESS) and step.text
    ]


def _steps(updates: list[Event]) -> list[_Step]:
    """A list of steps replaces the plan; a numbered task is added to it or updated."""
    steps: dict[str, _Step] = {}
    for event in updates:
        parsed = re.findall(rf"(?m)^{_STEP}$", event.text)
        if not all(task for _, task, _ in parsed):
            steps = {}
        for mark, task, text in parsed:
            before = steps.get(task, _Step(_OPEN, ""))
            kept_mark = before.mark if mark == _UNCHANGED else mark
            steps[task or text] = _Step(kept_mark, _reworded(before.text, text))
    return list(steps.values())


def _reworded(old: str, new: str) -> str:
    """Updates a task's "subject: description", of which an update may give either half."""
    old_subject, _, old_description = old.partition(": ")
    subject, _, description = new.partition(": ")
    return ": ".join(filter(None, [subject or old_subject, description or old_description]))
