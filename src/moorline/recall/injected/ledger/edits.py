"""This module lists the edited files that still exist, with the names defined in them."""

import re
from fnmatch import fnmatchcase

from moorline.recall.injected.ledger.work import Work, listed
from moorline.recall.sessions.edits import NOT_THE_WORK, FileEdit, of_call
from moorline.text import names, paths, shell
from moorline.text.budget import bare
from moorline.text.strength import DEFINED

_NAMED_FILES, _NAMES_PER_FILE = 3, 3
_READ_CHARS = 20_000  # of one change
_PROSE = (".md", ".mdx", ".rst", ".txt")


def lines(work: Work, budget: int) -> list[str]:
    entries: list[str] = []
    newest_first = reversed(_files(work).items())
    for path, changes in sorted(newest_first, key=lambda file: paths.is_outside(file[0])):
        if work.says(path) or work.says(paths.name(path)) or re.search(NOT_THE_WORK, path):
            continue
        entry = bare(path)
        if len(entries) < _NAMED_FILES and (defined := _new_names(path, changes)):
            entry += f" (new: {', '.join(defined[:_NAMES_PER_FILE])})"
        entries.append(entry)
    return listed("edited, newest first", entries, budget)


def _files(work: Work) -> dict[str, list[FileEdit]]:
    """Returns the changes to each file, the most recently changed last."""
    files: dict[str, list[FileEdit]] = {}
    for call in work.events:
        result = work.results.get(call.id)
        if result is None or (result.status or 0) < 0:
            continue
        if call.action == "run" and files:
            for pattern in shell.removed_files(call.text):
                _drop(files, paths.shown(pattern, work.folder))
        elif call.action in ("edit", "create") and not result.status:
            for change in of_call(call, result):
                path = paths.shown(change.path, work.folder)
                before = files.pop(path, [])
                if not change.gone:
                    files[path] = [*before, change]
    return files


def _drop(files: dict[str, list[FileEdit]], pattern: str) -> None:
    """The shell's own folder is not always known, so a relative path matches at any depth."""
    pattern = pattern.rstrip("/").replace("[", "[[]")
    for path in list(files):
        if fnmatchcase(f"/{path}/", f"*/{pattern}/*"):
            del files[path]


def _new_names(path: str, changes: list[FileEdit]) -> list[str]:
    """Returns functions and types that a change brought in, and that no later one took out."""
    if path.endswith(_PROSE) or not names.is_file(path) or re.search(r"test|spec\b", path):
        return []
    new: list[str] = []
    old: set[str] = set()
    for change in changes:
        before, after = _defined(change.removed), _defined(change.added)
        old.update(name for name in before if name not in new)
        new = [name for name in new if name in after or not (change.whole or name in before)]
        new += [name for name in after if name not in old and name not in new]
    return new


def _defined(code: str) -> list[str]:
    found = names.declarations(code[:_READ_CHARS])
    in_order = sorted(found, key=lambda definition: definition.position)
    defined = (item.name for item in in_order if item.strength == DEFINED)
    return [name for name in dict.fromkeys(defined) if name != "main" and name[:2] != "__"]
