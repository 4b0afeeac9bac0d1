"""This module lists tickets. SHOP-88 looks like SHA-256, so a key counts only by its use."""

import re

from moorline.recall.injected.ledger.work import Work, is_prompt, listed
from moorline.records import Event
from moorline.text import shell

_KEY = r"(?<![\w-])[A-Z][A-Z0-9]{1,9}-\d{1,6}(?!\w)"
_LINKED = r"https?://\S{1,200}?/(?:browse|issues?)/([A-Z][A-Z0-9]{1,9}-\d{1,6}|\d{1,7})\b"
_TRACKER_TOOL = r"(?i)jira|linear|issue|ticket"
_READ_CHARS = 2_000
_MOST = 4


def lines(work: Work, budget: int) -> list[str]:
    branches = " ".join(fact.value for fact in work.facts("branch")).upper()
    seen: dict[str, Event] = {}
    for event in work.events:
        for ticket in _tickets(event, work, branches):
            seen.setdefault(f"#{ticket}" if ticket.isdigit() else ticket, event)
    entries = [f"{name} ({event.pointer})" for name, event in seen.items() if not work.says(name)]
    return listed("tickets", entries[::-1][:_MOST], budget)


def _tickets(event: Event, work: Work, branches: str) -> list[str]:
    text = event.text[:_READ_CHARS]
    if is_prompt(event):
        in_branch = [key for key in re.findall(_KEY, text) if re.search(rf"\b{key}\b", branches)]
        return re.findall(_LINKED, text) + in_branch
    result = work.results.get(event.id)
    if event.kind != "call" or result is None or result.status:
        return []
    if event.action == "run" and " issue " in text:
        return _in_command(text, result)
    if not event.action and re.search(_TRACKER_TOOL, event.tool):
        if "create" in event.tool.lower():
            return re.findall(_LINKED, result.text[:_READ_CHARS])[:1]
        return re.findall(rf"(?m)^\w+: ({_KEY})$", text)
    return []


def _in_command(command: str, result: Event) -> list[str]:
    tickets = []
    for words in shell.steps(command):
        if words[1:3] == ["issue", "create"]:
            tickets += re.findall(_LINKED, result.text[:_READ_CHARS])
        elif words[1:2] == ["issue"]:
            tickets += [word for word in words[3:4] if re.fullmatch(rf"{_KEY}|\d{{1,7}}", word)]
    return tickets
