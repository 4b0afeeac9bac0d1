"""This module lists the commits that the session made, as git reported them."""

import re
from typing import NamedTuple

from moorline.recall.injected.ledger.work import Run, Work, listed
from moorline.text import shell
from moorline.text.budget import bare, quoted

_REPORTED = r"(?m)^\[(?:detached HEAD|\S+) (?:\(root-commit\) )?([0-9a-f]{7,40})\] (.+)$"
_LOGGED = r"(?m)^([0-9a-f]{7,40}) (?:\(HEAD[^)\n]*\) )?(.{8,})$"
_MAKES = frozenset({"cherry-pick", "commit", "revert"})
_SCRATCH = r"\$|/(?:private/)?(?:tmp|var/folders)/.*(?:test|tmp)"  # a repository made to try things
_SUBJECT_BYTES = 72
_SHORT_HASH = 7


class Commit(NamedTuple):
    hash: str
    subject: str
    pointer: str
    place: str


def lines(work: Work, budget: int) -> list[str]:
    entries = []
    for commit in reversed(surviving(work)):
        if commit.hash[:_SHORT_HASH] not in work.summary:
            where = f" in {bare(commit.place)}" if commit.place else ""
            subject = quoted(commit.subject, _SUBJECT_BYTES)
            entries.append(f"{commit.hash[:12]} {subject}{where} ({commit.pointer})")
    return listed("commits made, newest first", entries, budget)


def is_reported(run: Run) -> bool:
    """Tells whether a command went well and made a commit, which has a line here."""
    return not run.result.status and re.search(_REPORTED, run.result.text) is not None


def surviving(work: Work) -> list[Commit]:
    """Returns the commits, without those that an amend, a reset or a rebase may have replaced."""
    commits: list[Commit] = []
    for run in work.runs_with("git "):
        steps, place = shell.git_steps(run.command), work.elsewhere(run)
        if re.match(_SCRATCH, place) or any(step[0] == "init" for step in steps if place):
            continue
        made = _made(run, place) if any(step[0] in _MAKES for step in steps) else []
        here = [commit for commit in commits if commit.place == place]
        replaced = []
        if any(_rewrites(step, run) for step in steps):
            replaced = here
        elif any("--amend" in step for step in steps) and (made or not run.result.status):
            replaced = here[-1:]
        commits = [commit for commit in commits if commit not in replaced] + made
    return commits


def _made(run: Run, place: str) -> list[Commit]:
    found = re.findall(_REPORTED, run.result.text)
    if not found and not run.result.status:  # a quiet commit, followed by `git log --oneline`
        logged = re.findall(_LOGGED, run.result.text)
        found = [(hash, subject) for hash, subject in logged if subject in run.command][:1]
    return [Commit(hash, subject, run.result.pointer, place) for hash, subject in found]


def _rewrites(step: list[str], run: Run) -> bool:
    if step[0] == "reset":
        return any(re.fullmatch(r"HEAD[~^]\S*|origin/\S+|[0-9a-f]{7,40}", word) for word in step)
    rebases = step[0] == "rebase" or (step[0] == "pull" and "--rebase" in step)
    return rebases and "Successfully rebased" in run.result.text
