"""This module finds the branch and worktrees in the host's records and git's own output."""

import re
from itertools import pairwise
from typing import NamedTuple

from moorline.recall.injected.ledger.work import Run, Work, listed
from moorline.text import paths, shell
from moorline.text.budget import bare

_NAMED_BY_GIT = (
    r"(?m)^(?:On branch (\S+)$"
    r"|(?:Switched to (?:a new |and reset )?branch|Already on) '(\S+)'"
    r"|\[(\S+) (?:\(root-commit\) )?[0-9a-f]{7,40}\] "
    r"|## (\S+?)\.\.\.\S+"
    r"|HEAD detached )"
)
_NAME_THE_BRANCH = frozenset({"checkout", "commit", "status", "switch"})
_OUTPUT_CHARS = 4_000
_OPTIONS_WITH_VALUE = ("-b", "-B", "--reason")


class _Sighting(NamedTuple):
    name: str  # empty where the branch is no longer known
    time: float
    source: str = ""


def lines(work: Work, budget: int) -> list[str]:
    found = []
    current = _current(work)
    if current.name and not work.says(current.name):
        found.append(f"branch {bare(current.name)}{current.source}")
    for fact in work.facts("folder")[-1:]:
        place = paths.shown(fact.value, work.folder)
        if place != "." and not work.says(place):
            found.append(f"working in {bare(place)}")
    section = []
    if found and work.at_end:
        section.append(", ".join(found))
    elif found:
        section.append(f"earlier: {', '.join(found)}")
    return section + listed("worktrees added", _worktrees(work), budget - len("".join(section)))


def visited(work: Work) -> list[str]:
    """Returns every branch that the session was on, the last one last."""
    sightings = [_Sighting(fact.value, fact.time) for fact in work.facts("branch")]
    runs = [run for run in work.runs_with("git ") if not work.elsewhere(run)]
    sightings += filter(None, map(_sighting, runs))
    names = [one.name for one in sorted(sightings, key=lambda one: one.time, reverse=True)]
    return [name for name in dict.fromkeys(names) if name not in ("", "HEAD")][::-1]


def _current(work: Work) -> _Sighting:
    current = _Sighting("", 0)
    for run in work.runs_with("git "):
        if not work.elsewhere(run):
            current = _sighting(run) or current
    for fact in work.facts("branch")[-1:]:
        if fact.value == current.name or fact.time >= current.time:
            current = _Sighting(fact.value, fact.time)
    if current.name == "HEAD":
        return _Sighting("", current.time)
    return current


def _sighting(run: Run) -> _Sighting | None:
    steps = shell.git_steps(run.command)
    output, source = run.result.text[:_OUTPUT_CHARS], f" ({run.result.pointer})"
    if steps == [["branch", "--show-current"]] and len(output.split()) == 1:
        return _Sighting(output.strip(), run.result.time, source)
    if not any(step[0] in _NAME_THE_BRANCH for step in steps):
        return None
    if named := re.findall(_NAMED_BY_GIT, output):
        return _Sighting("".join(named[-1]), run.result.time, source)
    # `git status -sb` on a branch with no upstream. Further down, this would be a Markdown heading.
    if steps[0][0] == "status" and (unpushed := re.match(r"## (\S+)(?:\n|$)", output)):
        return _Sighting(unpushed[1], run.result.time, source)
    return None


def _worktrees(work: Work) -> list[str]:
    """Returns those that the session added and did not remove, newest first."""
    added: dict[str, str] = {}
    for run in work.runs_with("worktree "):
        for step in shell.git_steps(run.command):
            operands = _operands(step[2:])
            if not operands or "$" in operands[0]:
                continue
            place = paths.shown(operands[0], work.folder)
            if step[:2] == ["worktree", "add"] and _took_effect(run):
                added[paths.name(place)] = f"{bare(place)}{_on(step)} ({run.result.pointer})"
            elif step[:2] in (["worktree", "remove"], ["worktree", "move"]):
                added.pop(paths.name(place), None)
    return [entry for name, entry in reversed(added.items()) if not work.says(name)]


def _took_effect(run: Run) -> bool:
    return not run.result.status and "fatal:" not in run.result.text[:_OUTPUT_CHARS]


def _operands(words: list[str]) -> list[str]:
    operands = []
    for before, word in pairwise(["", *words]):
        if not word.startswith("-") and before not in _OPTIONS_WITH_VALUE:
            operands.append(word)
    return operands


def _on(step: list[str]) -> str:
    for option, value in pairwise(step):
        if option in ("-b", "-B"):
            return f" on {bare(value)}"
    return ""
