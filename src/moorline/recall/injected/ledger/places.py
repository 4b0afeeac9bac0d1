"""This module lists where the session kept things that `git status` will not show."""

import re
from collections.abc import Iterator

from moorline.recall.injected.ledger.work import Run, Work, listed
from moorline.text import paths, shell
from moorline.text.budget import bare

_MOST = 3
_PLAN_FILE = r"/\.\w+/plans/[^/]+$"
_SAVED_OUTSIDE = r"(?:>|\btee| -o| --output[= ]) ?((?:/(?!dev/)|~/)[\w./-]+)(?![^\s;&|])"
_FIRST_LINE_CHARS = 400


def lines(work: Work, budget: int) -> list[str]:
    kept: dict[str, str] = {}
    for run in work.runs:
        if run.result.status:
            continue
        for removed in shell.removed_files(run.command):
            kept = {path: at for path, at in kept.items() if not paths.is_named(path, removed)}
        kept |= dict.fromkeys(_made(run, work), run.result.pointer)
    for call in work.events:
        if call.action == "create" and re.search(_PLAN_FILE, "".join(call.paths[:1])):
            kept[call.paths[0]] = f"a plan, {call.pointer}"
    entries = [f"{bare(path)} ({at})" for path, at in reversed(kept.items()) if not work.says(path)]
    return listed("made outside the repository", entries[:_MOST], budget)


def _made(run: Run, work: Work) -> Iterator[str]:
    """Yields the files that a command saved, and the folders that it made or cloned into."""
    named = re.findall(_SAVED_OUTSIDE, run.command[:_FIRST_LINE_CHARS].partition("\n")[0])
    for words in shell.steps(run.command):
        if words[0] == "mkdir" or words[:2] == ["git", "clone"]:
            named.append(words[-1])
    for path in named:
        if "$" not in path and paths.is_absolute(paths.shown(path, work.folder)):
            yield path
