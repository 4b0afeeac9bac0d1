"""This module lists the commits and CI runs that the session looked into, but did not make."""

import re
from collections.abc import Iterator

from moorline.recall.injected.ledger import commits
from moorline.recall.injected.ledger.work import Run, Work, listed
from moorline.text import shell
from moorline.text.budget import quoted

_MOST = 2
_SHORT_HASH = 7
_SUBJECT_BYTES = 72
_HEAD_CHARS = 600  # of what `git show` printed


def lines(work: Work, budget: int) -> list[str]:
    made = {commit.hash[:_SHORT_HASH] for commit in commits.surviving(work)}
    newest: dict[str, str] = {}
    for run in reversed(work.runs):
        for handle, entry in _looked_into(run):
            if handle not in made and handle not in work.summary:
                newest.setdefault(handle, f"{entry} ({run.result.pointer})")
    return listed("looked into", list(newest.values())[:_MOST], budget)


def _looked_into(run: Run) -> Iterator[tuple[str, str]]:
    if run.result.status:
        return
    for words in shell.git_steps(run.command):
        for word in words if words[0] == "show" else ():
            if re.fullmatch(r"[0-9a-f]{7,40}", word) and (subject := _subject(word, run)):
                yield word[:_SHORT_HASH], f"commit {word[:12]} {quoted(subject, _SUBJECT_BYTES)}"
    for number in re.findall(r"\bgh run (?:view|watch|rerun) (\d+)", run.command):
        yield number, f"CI run {number}"


def _subject(hash: str, run: Run) -> str:
    """Returns the subject that git printed for a commit, in its long or its one-line form."""
    start = hash[:_SHORT_HASH]
    header = rf"(?m)^commit {start}.*\n(?:\w+:.*\n)+\n +(.+)|^{start}\w* (.+)"
    found = re.search(header, run.result.text[:_HEAD_CHARS])
    return "".join(found.groups("")) if found else ""
