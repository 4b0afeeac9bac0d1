"""This module lists how the session started its servers, and the commands that it kept using."""

import re
from collections import defaultdict

from moorline.recall.injected.ledger.work import Run, Work, listed
from moorline.text import outputs, shell
from moorline.text.budget import quoted, size

_COMMAND_BYTES = 170  # a longer one is left out: cut short, it could not be run
_OFTEN = 3  # runs; twice may be one retry
_MOST = 3
_JOB_WORDS = 3
_IN_BACKGROUND = r"(?m)(?<![&>|])&[ \t]*$"
# Any agent knows how to use these, or the ledger has their results on other lines.
_EVERYDAY = frozenset("cp gh git gofmt mkdir mv touch".split())
# Reading data that is kept on a branch is a recipe, as in `git show gh-pages:report.json`.
_FILE_ON_A_BRANCH = r"git (?:show|ls-tree|cat-file -p) [\"']?(?!HEAD)([\w./-]*[/g-z][\w./-]*):"


def lines(work: Work, budget: int) -> list[str]:
    by_job: dict[str, list[Run]] = defaultdict(list)
    for run in work.runs:
        if job := _job(run.command):
            by_job[job].append(run)
    entries = []
    for runs in sorted(by_job.values(), key=lambda runs: (-len(runs), -runs[-1].position)):
        entries += _entry(runs, work)
    return listed("other commands used here", entries[:_MOST], budget)


def _job(command: str) -> str:
    """Returns what several runs of one recipe have in common, or nothing if it is no recipe."""
    if elsewhere := re.search(_FILE_ON_A_BRANCH, command):
        return elsewhere[1]
    if shell.check_of(command) or "--help" in command:
        return ""
    for words in shell.steps(command):
        if not shell.only_looks(words[0]) and shell.program(words[0]) not in _EVERYDAY:
            return " ".join([word for word in words if not word.startswith("-")][:_JOB_WORDS])
    return ""


def _entry(runs: list[Run], work: Work) -> list[str]:
    """Quotes the newest of one job's runs that printed no error and can be run again as it is."""
    from moorline.text import failures  # late, since a search would wait for its patterns

    for run in reversed(runs):
        command = shell.from_folder(run.call.text, work.folder)
        if background := re.search(_IN_BACKGROUND, command):
            command = command[: background.end()]  # the rest only waits for it
        # A server is started once. If its output went elsewhere, it may have failed unseen.
        is_watched_start = background and ">" not in command
        if len(runs) < _OFTEN and not is_watched_start:
            continue
        if shell.core(command) in work.summary:
            break
        is_whole = "\n" not in command and size(command) <= _COMMAND_BYTES
        if is_whole and _went_well(run) and not failures.is_unsafe(command):
            return [f"{quoted(command)} ({run.result.pointer})"]
    return []


def _went_well(run: Run) -> bool:
    """Where errors were thrown away, silence may be a failure."""
    is_silenced = "2>/dev/null" in run.command and not outputs.printed(run.result)
    return outputs.is_clean(run.result) and not is_silenced
