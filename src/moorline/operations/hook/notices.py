"""This module words the one line by which the user sees what a session was given."""

from moorline.pointer import Pointer
from moorline.recall import links
from moorline.recall.injected.brief.line import Brief
from moorline.text.budget import counted


def at_startup(text: str, brief: Brief) -> str:
    """Returns the line, which is empty if the text holds nothing of this project's."""
    lines = [line for line in brief.lines if line.text in text]
    for line in lines:
        text = text.replace(line.text, "")
    pointers = links.given_in(text).split()
    notes = [pointer for pointer in pointers if not Pointer.parse(pointer).is_event]
    given = []
    if lines:
        given.append(f"{counted(len(lines), 'line')} from {counted(brief.sessions, 'session')}")
    if notes:
        given.append(counted(len(notes), "note"))
    if len(pointers) > len(notes):
        given.append("where the last session stopped")
    if not given:
        return ""
    command = "moorline brief" if lines else "moorline context"
    return f"gave the agent {_listed(given)}. To see: {command}"


def after_compaction(text: str) -> str:
    if not links.given_in(text):
        return ""
    return "gave the agent back what the compaction drops. To see: moorline context --card"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
