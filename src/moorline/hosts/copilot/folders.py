"""This module finds the folders that a Copilot CLI session ran in."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from moorline.hosts import jsonl
from moorline.hosts.base import field, is_storable
from moorline.records import Origin
from moorline.text.dates import DAY

_WORKSPACE_CHARS = 16_384  # the folder is on the second line


def context_of(record: jsonl.Record) -> jsonl.Record:
    """Returns the folder, repository and branch that a record states, if it is of such a kind."""
    kind, data = record.get("type"), record.get("data")
    if not isinstance(data, dict):
        return {}
    if kind in ("session.start", "session.resume") and isinstance(data.get("context"), dict):
        return dict(data["context"])
    # A change is logged twice, the first time without its repository.
    if kind == "session.context_changed" and not data.get("pendingGitContext"):
        return data
    return {}


def top_folder(context: jsonl.Record) -> str:
    """A session has moved when this changes."""
    return field(context, "gitRoot") or field(context, "cwd")


def origin(events: str) -> Origin:
    """A session with no prompt has no events, and old versions logged no folder in them."""
    first: jsonl.Record = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        first = next(jsonl.head(events, 1), {})
    latest = _workspace_folder(Path(events).with_name("workspace.yaml"))
    launched = field(context_of(first), "cwd") or latest
    return Origin(launched, moved_to="" if latest == launched else latest)


def for_catalog(events: str) -> Origin:
    """An old session that names no folder is filed under its own, so that it is left alone."""
    found, own = origin(events), os.path.dirname(events)
    if not found.folder and time.time() - os.path.getmtime(own) > DAY:
        return Origin(own)
    return found


def has_moved(events: str) -> bool:
    records = (record for record in jsonl.records(events, {}) if isinstance(record, dict))
    return len({top_folder(context_of(record)) for record in records} - {""}) > 1


def _workspace_folder(path: Path) -> str:
    """Reads the `cwd` line, which YAML quotes only if the path has an unusual character."""
    try:
        with path.open(encoding="utf-8", errors="surrogateescape") as file:
            lines = file.read(_WORKSPACE_CHARS).splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    for line in lines:
        if line.startswith("cwd: "):
            folder = _unquoted(line.removeprefix("cwd: "))
            return folder if os.path.isabs(folder) and is_storable(folder) else ""
    return ""


def _unquoted(value: str) -> str:
    if value.startswith("'"):
        return value[1:-1].replace("''", "'")
    if value.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(value))
    return value
