"""This module tells which of the project's files a session changed with shell commands."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from moorline.recall.injected.ledger.work import Work
from moorline.recall.sessions.edits import was_refused
from moorline.records import Event
from moorline.text import paths, shell_edits
from moorline.text.shell_edits import ShellEdit


def changes(work: Work) -> Iterator[tuple[Event, str]]:
    """Yields each command that changed a file, with that file's path or pattern."""
    for call in work.events:
        result = work.results.get(call.id)
        if call.kind != "call" or not _is_command(call) or not result or was_refused(result):
            continue
        for edit in shell_edits.of(call.text):
            path = paths.shown(edit.path, work.folder)
            is_the_work = not paths.is_outside(path) and not path.startswith(".git/")
            if is_the_work and _took_effect(edit, result):
                yield call, path


def _is_command(call: Event) -> bool:
    """A command that begins with a here-document is archived as creating that file."""
    is_here_document = "<<" in call.text.partition("\n")[0]
    return call.action == "run" or (call.action == "create" and is_here_document)


def _took_effect(edit: ShellEdit, result: Event) -> bool:
    """In `sed -i … && pytest`, the file is changed although the tests fail."""
    if not result.status:
        return True
    return not edit.is_last_step and f"{edit.program}: " not in result.text


def is_named(changed: str, given: str) -> bool:
    """Tells whether a changed path, or a pattern such as src/*.py, is the file that was given."""
    if paths.is_named(changed, given):
        return True
    return changed.count("/") == given.count("/") and fnmatchcase(given, changed)
