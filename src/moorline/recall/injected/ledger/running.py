"""This module lists agents, workflows and processes that started and were not reported ended."""

import re
from typing import NamedTuple

from moorline.recall.injected.ledger.work import Run, Work, listed, quoted_command
from moorline.records import Event
from moorline.text import shell
from moorline.text.budget import bare, quoted

# How a result that hands back a live handle begins, and what the handle is of.
_STARTS = (
    ("process", r"Command (?:running in|was manually|did not)[^\n]{0,120}?\bID: (\w+)"),
    ("process", r"Process running with session ID (\d+)"),
    ("monitor", r"Monitor started \(task (\w+)"),
    ("agent", r"Async agent launched[^\n]*\nagentId: (\w+)"),
    ("teammate", r"Spawned successfully\.\s+agent_id: ([\w.-]+)"),
    ("agent", r'\{\s*"(?:agent_id|task_name)": ?"([\w/.-]+)"'),
    ("team", r'\{\s*"team_name": ?"([\w.-]+)"'),
)
# What a notification, or the reply to a wait, says of a handle that has ended.
_ENDS = (
    r"(?s)<task[-_]id>([\w-]+)</task[-_]id>(?:(?!<task[-_]id>).){0,600}?<status>(?!running|pending)",
    r"No (?:task|shell) found with ID: (\w+)",
    r"Task (\w+) is not running",
    r"Message Type: FINAL_ANSWER\n.*\nSender: (\S+)",
    r'"agent_(?:path|id|name)": ?"([\w/.-]+)",\s*"(?:agent_)?status": ?(?!"running|"pending)',
    r'"([\w/.-]+)": ?(?:\{"(?:completed|errored)"|"shutdown"|"not_found")',
    r'"type": ?"shutdown_approved"[^}]{0,200}?"from": ?"([\w.-]+)"',
    r"([\w.-]{1,80}) has shut down",
)
_WORKFLOW = r"[^\n]*?\bTask ID: ([\w-]+)(?:(?s:.*?)\nSummary: (.+))?"
_STOP_TOOL = r"(?i)stop|kill|close|interrupt"
_KILLS = frozenset({"kill", "killall", "pkill", "taskkill"})
_LABEL = r"(?m)^(?:description|task_name|message|prompt): (?!REDACTED)(.+)"
_HEAD_CHARS = 400
_LABEL_BYTES = 70
# After a silence this long the host was most likely closed, and took its children with it.
_CLOSED_SECONDS = 4 * 3600


class _Started(NamedTuple):
    kind: str
    handle: str
    label: str
    pointer: str


def lines(work: Work, budget: int) -> list[str]:
    if not work.at_end:
        return []
    entries = []
    for started in reversed(_live(work)):
        if not work.says(started.handle):
            words = [started.kind, bare(started.handle), started.label]
            entries.append(f"{' '.join(filter(None, words))} ({started.pointer})")
    return listed("started, with no end reported", entries, budget, "; ")


def is_start(run: Run) -> bool:
    return _started(run.call, run.result) is not None


def _live(work: Work) -> list[_Started]:
    live: list[_Started] = []
    calls = {event.id: event for event in work.events if event.kind == "call"}
    before = 0.0
    for event in work.events:
        if before and event.time - before > _CLOSED_SECONDS:
            live = []
        before = event.time or before
        call = calls.get(event.call or 0)
        if live:
            live = _survivors(live, event, call)
        if call and event is work.results.get(call.id) and (started := _started(call, event)):
            live = [other for other in live if not _is_restart(started, other)] + [started]
    return live


def _is_restart(new: _Started, old: _Started) -> bool:
    if new.handle == old.handle:
        return True
    return new.kind == old.kind == "process" and new.label == old.label


def _started(call: Event, result: Event) -> _Started | None:
    if result.status or call.action not in ("", "run", "delegate"):
        return None
    if call.tool.startswith("mcp"):
        return None
    if call.tool == "Workflow" and (match := re.match(_WORKFLOW, result.text[:_HEAD_CHARS])):
        label = quoted(match[2], _LABEL_BYTES) if match[2] else ""
        return _Started("workflow", match[1], label, result.pointer)
    for kind, pattern in _STARTS:
        fits_tool = (kind == "process") == (call.action == "run")
        if fits_tool and (match := re.match(pattern, result.text[:_HEAD_CHARS])):
            return _Started(kind, match[1], _label(call, match[1]), result.pointer)
    return None


def _label(call: Event, handle: str) -> str:
    if call.action == "run":
        return quoted_command(shell.core(call.text[:_HEAD_CHARS]), _LABEL_BYTES)
    match = re.search(_LABEL, call.text)
    if match and match[1] not in handle:
        return quoted(match[1], _LABEL_BYTES)
    return ""


def _saw_exit(result: Event) -> bool:
    return result.status is not None or "Unknown process" in result.text[:_HEAD_CHARS]


def _survivors(live: list[_Started], event: Event, call: Event | None) -> list[_Started]:
    if call is None:
        if event.speaker != "host" or event.kind != "message":
            return live
    elif (event.status or 0) < 0 or call.action not in ("", "run", "delegate"):
        return live
    elif call.action == "run":
        # Which process a `kill` reached cannot be told, so none is said to be running after it.
        if "kill" in call.text and _KILLS.intersection(re.findall(r"\w+", call.text)):
            return [started for started in live if started.kind != "process"]
        return live
    elif call.tool == "TeamDelete" and not re.search(r'"success": ?false', event.text):
        return [started for started in live if not started.kind.startswith("team")]
    elif re.search(_STOP_TOOL, call.tool) or (call.tool == "write_stdin" and _saw_exit(event)):
        named = {word.rpartition("/")[2] for word in call.text.split()}
        return [started for started in live if started.handle.rpartition("/")[2] not in named]
    if not any(started.handle in event.text for started in live):
        return live
    ended = {handle for pattern in _ENDS for handle in re.findall(pattern, event.text)}
    return [started for started in live if started.handle not in ended]
