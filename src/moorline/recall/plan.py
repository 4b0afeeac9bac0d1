"""The open steps of a session's plan."""

import re

from moorline.records import Event
from moorline.text.budget import fitting, quoted

_STEP = r"\[(.)\] (?:(#\w+) ?)?(.*)"


def lines(events: list[Event], budget: int) -> list[str]:
    """A list of steps replaces the plan; a numbered task is added to it or updated."""
    steps: dict[str, tuple[str, str]] = {}
    for event in events:
        parsed = [match.groups() for line in event.text.splitlines() if (match := re.fullmatch(_STEP, line))]
        if not all(task for _, task, _ in parsed):
            steps = {}
        for mark, task, text in parsed:
            steps[task or text] = (mark, text or steps.get(task, ("", ""))[1])
    open_steps = [
        quoted(text, 120) + (" (in progress)" if mark == "~" else "")
        for mark, text in steps.values()
        if mark in " ~" and text
    ]
    if not (shown := fitting((step + ";" for step in open_steps), budget - 80)):
        return []
    done = sum(mark == "x" for mark, _ in steps.values())
    more = f"; {len(open_steps) - len(shown)} more" if len(open_steps) > len(shown) else ""
    about = f"{events[-1].pointer}, {done} done" if done else events[-1].pointer
    return [f"Open plan ({about}): {' '.join(shown)[:-1]}{more}"]
