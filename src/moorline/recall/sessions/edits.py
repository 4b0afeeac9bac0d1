"""This module tells which files a session edited, for the ledger, the handoff, lists and blame."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from moorline.records import REPLACED, WITH, Event
from moorline.text import paths

NOT_THE_WORK = r"/\.\w+/(?:plans|projects)/|^(?:/private)?/tmp/[^/]+$"  # a host's own; scratch


class FileEdit(NamedTuple):
    path: str
    removed: str = ""
    added: str = ""
    whole: bool = False  # the file was written from scratch
    gone: bool = False


def made(
    events: list[Event], folder: Path, *, pending: bool = False
) -> Iterator[tuple[Event, str]]:
    """Yields each call that changed a file, with that file's path as seen from `folder`.

    With `pending`, a call whose result the host has not recorded counts too.
    """
    results = {event.call: event for event in events if event.kind == "result"}
    for call in events:
        if call.kind != "call" or call.action not in ("edit", "create"):
            continue
        result = results.get(call.id)
        if result and not result.status and not was_refused(result):
            edited = [edit.path for edit in of_call(call, result)]
        elif pending and not result:
            edited = list(call.paths)
        else:
            continue
        for path in dict.fromkeys(edited):
            if not re.search(NOT_THE_WORK, path):
                yield call, paths.shown(path, folder)


def was_refused(result: Event) -> bool:
    """Tells whether the user or the host kept the call from running."""
    return (result.status or 0) < 0 or result.text.startswith("<tool_use_error>")


def of_call(call: Event, result: Event) -> Iterator[FileEdit]:
    if call.text.lstrip().startswith("*** "):
        yield from _patched(call)
    elif call.action == "create":
        # Where a file was written over, what it held before is not known, so no name is new.
        overwritten = "has been updated" in result.text[:400]
        for path in call.paths[:1]:
            yield FileEdit(path, call.text if overwritten else "", call.text, whole=True)
    else:
        removed, _, added = call.text.partition(REPLACED)[2].partition(WITH)
        for path in call.paths:
            yield FileEdit(path, removed, added)


def _patched(call: Event) -> Iterator[FileEdit]:
    pieces = re.split(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$", call.text)
    for verb, written, diff in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        path = _resolved(written.strip(), call)
        if moved := re.match(r"\n\*\*\* Move to: (.+)", diff):
            yield FileEdit(path, gone=True)
            path = _resolved(moved[1].strip(), call)
        removed = "\n".join(re.findall(r"(?m)^[- ](.*)", diff))
        added = "\n".join(re.findall(r"(?m)^[+ ](.*)", diff))
        yield FileEdit(path, removed, added, whole=verb == "Add", gone=verb == "Delete")


def _resolved(path: str, call: Event) -> str:
    """Returns a patch's path as the reader completed it from the call's working folder."""
    if path in call.paths:
        return path
    return next((whole for whole in call.paths if whole.endswith(f"/{path}")), path)
