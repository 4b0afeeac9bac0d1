"""This module tells whether the code that a hit shows or names has since been changed or removed.

The answer is a flag for the hit, such as "parse_row removed from a.py by h412 on 2026-02-03".
"""

import re
from collections.abc import Iterator

from moorline.recall.sessions import edits
from moorline.recall.sessions.edits import FileEdit
from moorline.recall.sources import Sources
from moorline.records import Event, Filters
from moorline.text import dates, names, paths, shell, terms
from moorline.text.budget import bare, one_line
from moorline.text.strength import ASSIGNED

_NEWEST_CALLS = 12  # of those that name the file, and again of those that name the definition
_DEFINITIONS_READ = 3
_RESULT_WITHIN = 8  # events after its call, since calls may run side by side
_LINE_CHARS = 8  # a shorter line, such as a closing brace, occurs everywhere
_PROSE_FILES = (".md", ".mdx", ".rst", ".txt")  # code in these is a sketch or an example
_LARGEST_FILE = 1024 * 1024


def of_code(sources: Sources, event: Event, excerpt: str, name: str = "") -> str:
    """Returns the flag for an event that read or wrote a file. `name` is what it defines."""
    if event.action not in ("read", "edit", "create") or len(event.paths) != 1:
        return ""
    path = event.paths[0]
    on_disk = _on_disk(sources, path)
    for call, edit in _later_edits(sources, event, path, [name, paths.name(path)]):
        if edit.gone and on_disk is None:
            return _flag(f"{_file(path)} removed", call)
        if name and _removes(edit, name):
            if on_disk is None or not _defined(name, on_disk):
                return _flag(f"{bare(name)} removed from {_file(path)}", call)
        elif call.id != event.id and _alters(edit, event, excerpt):
            return _flag("changed", call)
    if name and on_disk is not None and names.position_of(name, on_disk) < 0:
        return f"{bare(name)} is not in {_file(path)} now"
    return ""


def of_name(sources: Sources, message: Event, name: str) -> str:
    """Returns the flag for a message that speaks of a function, a type or a constant."""
    archive = sources.archive
    least = ASSIGNED if name.isupper() else ASSIGNED + 1  # a variable comes and goes unremarked
    rows = archive.lookup.explaining(name, _DEFINITIONS_READ)
    defining = archive.events(id for id, strength in rows if strength >= least)
    homes = [one.paths[0] for one in defining if len(one.paths) == 1 and one.action != "search"]
    for path in [home for home in homes if not home.endswith(_PROSE_FILES)][:1]:
        for call, edit in _later_edits(sources, message, path, [name]):
            if _removes(edit, name) or edit.gone:
                if _defined(name, _on_disk(sources, path) or ""):
                    return ""
                return _flag(f"{bare(name)} removed from {_file(path)}", call)
            if old := _defined(name, edit.removed):
                if old in edit.added:
                    continue  # the edit only used it to find its place
                # In the message's own session, the edit is what the message was about.
                is_news = call.session != message.session
                return _flag(f"{bare(name)} changed", call) if is_news else ""
            if _defined(name, edit.added):
                return ""
    return ""


def _flag(what: str, call: Event) -> str:
    return f"{what} by {call.pointer} on {dates.local(call.time)[:10]}".removesuffix(" on ")


def _file(path: str) -> str:
    return bare(paths.name(path), 60)


def _defined(name: str, code: str) -> str:
    """Returns the code from where it defines `name`, or nothing if it does not."""
    if name not in code:
        return ""
    return next((code[one.position :] for one in names.definitions(code) if one.name == name), "")


def _removes(edit: FileEdit, name: str) -> bool:
    if edit.whole:
        return name not in edit.added
    return bool(_defined(name, edit.removed)) and not _defined(name, edit.added)


def _alters(edit: FileEdit, event: Event, excerpt: str) -> bool:
    """Tells whether the edit takes away a line that the excerpt shows."""
    before = edit.removed
    if edit.whole:
        before = re.sub(r"(?m)^ *\d+[\t→]", "", event.text) if event.action != "edit" else ""
    shown, kept = one_line(excerpt), one_line(edit.added)
    lines = (" ".join(line.split()) for line in before.splitlines())
    return any(len(line) >= _LINE_CHARS and line in shown and line not in kept for line in lines)


def _later_edits(
    sources: Sources, event: Event, path: str, words: list[str]
) -> Iterator[tuple[Event, FileEdit]]:
    """Yields what was done to the file from `event` on, newest first.

    Of the edits, only the last few that hold each of `words` are looked at.
    """
    lookup, file = sources.archive.lookup, paths.name(path)
    if not terms.phrase(file):
        return
    calls = Filters(kind="call", since=event.time)
    to_file = calls._replace(path=file)
    ids = {id for id, _ in lookup.explaining(file, 1)}  # the last time that it was written whole
    ids.update(lookup.matching(f"{terms.phrase(file)} AND (rm OR mv)", _NEWEST_CALLS, calls))
    for wanted in filter(None, map(terms.phrase, words)):
        ids.update(lookup.matching(wanted, _NEWEST_CALLS, to_file))
    found = sources.archive.events(lookup.among(ids, calls))
    for call in sorted(found, key=lambda one: (one.time, one.id), reverse=True):
        if call.rewound or (call.time, call.id) < (event.time, event.id):
            continue
        for edit in _edits_by(sources, call):
            if _place(sources, edit.path) == _place(sources, path):
                yield call, edit


def _edits_by(sources: Sources, call: Event) -> list[FileEdit]:
    """Returns what a call did to files, if it succeeded."""
    removed = shell.removed_files(call.text) if call.action == "run" else []
    if not removed and call.action not in ("edit", "create"):
        return []
    result = sources.archive.event(sources.archive.lookup.result_of(call.id, _RESULT_WITHIN))
    if not result or result.status or edits.was_refused(result):
        return []
    if call.action != "run":
        return list(edits.of_call(call, result))
    if any(words[0] in ("checkout", "restore") for words in shell.git_steps(call.text)):
        return []  # the file is put back, and not deleted
    return [FileEdit(path, gone=True) for path in removed]


def _place(sources: Sources, path: str) -> str:
    """Returns a path that is the same in each of the project's worktrees."""
    return paths.in_repository(paths.shown(paths.shown(path, sources.folder), sources.root))


def _on_disk(sources: Sources, path: str) -> str | None:
    """Returns the file as the working tree has it, if it does. None of this text is shown."""
    try:
        file = (sources.folder / _place(sources, path)).resolve()
        if not file.is_relative_to(sources.folder) or sources.excludes(str(file.parent)):
            return None
        if not file.is_file() or file.stat().st_size > _LARGEST_FILE:
            return None
        return file.read_text(encoding="utf-8", errors="replace")
    except (OSError, ValueError, RuntimeError):  # a stored path may hold a NUL, or loop
        return None
