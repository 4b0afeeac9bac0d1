"""The files that the session edited and did not remove, with names that it defined in them."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from moorline.recall.injected.ledger.work import Work, listed, was_refused
from moorline.records import REPLACED, WITH, Event
from moorline.text import names, paths, shell
from moorline.text.budget import bare
from moorline.text.strength import DEFINED

_NAMED_FILES, _NAMES_PER_FILE = 3, 3
_READ_CHARS = 20_000  # of one change
_PROSE = (".md", ".mdx", ".rst", ".txt")
_NOT_THE_WORK = r"/\.\w+/(?:plans|projects)/|^(?:/private)?/tmp/[^/]+$"  # a host's own; scratch


class _Change(NamedTuple):
    path: str
    removed: str = ""
    added: str = ""
    whole: bool = False  # the file was written from scratch
    gone: bool = False


def lines(work: Work, budget: int) -> list[str]:
    entries: list[str] = []
    for path, changes in reversed(_files(work).items()):
        if work.says(path) or work.says(paths.name(path)) or re.search(_NOT_THE_WORK, path):
            continue
        entry = bare(path)
        if len(entries) < _NAMED_FILES and (defined := _new_names(path, changes)):
            entry += f" (new: {', '.join(defined[:_NAMES_PER_FILE])})"
        entries.append(entry)
    return listed("edited, newest first", entries, budget)


def made(work: Work) -> Iterator[tuple[Event, str]]:
    """Each call that changed a file, with that file's path."""
    for call in work.events:
        result = work.results.get(call.id)
        if call.action in ("edit", "create") and result and not result.status:
            for path in dict.fromkeys(change.path for change in _changes(call, result)):
                if not was_refused(result) and not re.search(_NOT_THE_WORK, path):
                    yield call, paths.shown(path, work.folder)


def _files(work: Work) -> dict[str, list[_Change]]:
    """The changes to each file, the most recently changed last."""
    files: dict[str, list[_Change]] = {}
    for call in work.events:
        result = work.results.get(call.id)
        if result is None or (result.status or 0) < 0:
            continue
        if call.action == "run" and files:
            for pattern in shell.removed_files(call.text):
                _drop(files, paths.shown(pattern, work.folder))
        elif call.action in ("edit", "create") and not result.status:
            for change in _changes(call, result):
                path = paths.shown(change.path, work.folder)
                before = files.pop(path, [])
                if not change.gone:
                    files[path] = [*before, change]
    return files


def _drop(files: dict[str, list[_Change]], pattern: str) -> None:
    """The shell's own folder is not always known, so a relative path matches at any depth."""
    pattern = pattern.rstrip("/").replace("[", "[[]")
    for path in list(files):
        if fnmatchcase(f"/{path}/", f"*/{pattern}/*"):
            del files[path]


def _changes(call: Event, result: Event) -> Iterator[_Change]:
    if call.text.lstrip().startswith("*** "):
        yield from _patched(call)
    elif call.action == "create":
        # Where a file was written over, what it held before is not known, so no name is new.
        overwritten = "has been updated" in result.text[:400]
        for path in call.paths[:1]:
            yield _Change(path, call.text if overwritten else "", call.text, whole=True)
    else:
        removed, _, added = call.text.partition(REPLACED)[2].partition(WITH)
        for path in call.paths:
            yield _Change(path, removed, added)


def _patched(call: Event) -> Iterator[_Change]:
    pieces = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$", call.text)
    for verb, written, diff in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        path = _resolved(written.strip(), call)
        if moved := re.match(r"\n\*\*\* Move to: (.+)", diff):
            yield _Change(path, gone=True)
            path = _resolved(moved[1].strip(), call)
        removed = "\n".join(re.findall(r"(?m)^[- ](.*)", diff))
        added = "\n".join(re.findall(r"(?m)^[+ ](.*)", diff))
        yield _Change(path, removed, added, whole=verb == "Add", gone=verb == "Delete")


def _resolved(path: str, call: Event) -> str:
    """A patch's path as the reader completed it from the call's working folder."""
    if path in call.paths:
        return path
    return next((whole for whole in call.paths if whole.endswith(f"/{path}")), path)


def _new_names(path: str, changes: list[_Change]) -> list[str]:
    """Functions and types that a change brought in, and that no later one took out."""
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
    telling = (item.name for item in in_order if item.strength == DEFINED)
    return [name for name in dict.fromkeys(telling) if name != "main" and name[:2] != "__"]
