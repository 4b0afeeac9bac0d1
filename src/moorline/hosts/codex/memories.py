"""Codex keeps one memory for all projects. This module says which folders each part is about.

A part that names no folder is left out, unless Codex filed it as being about the user.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from moorline.hosts import memory_files
from moorline.hosts.memory_files import HostMemory
from moorline.text import paths

_GENERAL_HEADINGS = ("## user profile", "## user preferences", "## general tips")
# As in "applies_to: cwd=/src/shop; reuse_rule=…", "(cwd=/src/shop, rollout_path=…" or "cwd: /src".
_FOLDERS = re.compile(r"(?:\bcwd=|^cwd: )(.+?)(?=;|, \w+=|\)?$)", re.MULTILINE)
_BETWEEN_FOLDERS = re.compile(r"(?:,? and |, | (?=`?(?:cwd=|[/~]|[A-Za-z]:\\)))(?:cwd=)?")
_THREAD = re.compile(r"\bthread_id[=:] ?([\w-]+)")
# These lines only say where Codex found something, and would match every search for the project.
_BOOKKEEPING = re.compile(
    r"^(?:(?:thread_id|updated_at|rollout_path|cwd|applies_to):|- rollout_summaries/).*\n?",
    re.MULTILINE,
)


def read(top: Path, is_ours: Callable[[str], bool]) -> Iterator[HostMemory]:
    """`top` is the `memories` folder. Its raw_memories.md is only the draft of the others."""
    parts = list(memory_files.under(top / "rollout_summaries"))
    if handbook := memory_files.read(top / "MEMORY.md"):
        for group in re.split(r"(?m)^(?=# )", handbook.text):
            heading = group.partition("\n")[0].removeprefix("# ").removeprefix("Task Group: ")
            parts.append(handbook._replace(title=heading, text=group))
    scoped = [part for part in map(_scoped, parts) if part.folders]
    yield from scoped
    if summary := memory_files.read(top / "memory_summary.md"):
        named = {folder for part in scoped for folder in part.folders if os.path.isabs(folder)}
        others = {paths.name(folder) for folder in named if not is_ours(folder)}
        yield summary._replace(text=_general(summary.text, others - {""}))


def _scoped(part: HostMemory) -> HostMemory:
    folders = []
    bookkeeping = "".join(_BOOKKEEPING.findall(part.text))  # elsewhere, `cwd=` may be code
    for listed in _FOLDERS.findall(bookkeeping):
        for folder in _BETWEEN_FOLDERS.split(listed):
            folders.append(os.path.expanduser(paths.from_host(folder.strip("` "))))
    return part._replace(
        text=_BOOKKEEPING.sub("", part.text),
        folders=tuple(dict.fromkeys(folders)),
        sessions=tuple(_THREAD.findall(bookkeeping)),
    )


def _general(summary: str, other_projects: set[str]) -> str:
    """Returns what is said of the user, less each paragraph or item that names another project."""
    names = [re.compile(rf"(?i)(?<!\w){re.escape(name)}(?!\w)") for name in other_projects]
    kept = []
    for section in re.split(r"(?m)^(?=#{1,6} )", summary):
        if section.lower().startswith(_GENERAL_HEADINGS):
            for item in re.split(r"(?m)^(?=- )|(?<=\n\n)(?=\S)", section):
                if not any(name.search(item) for name in names):
                    kept.append(item)
    return "".join(kept)
