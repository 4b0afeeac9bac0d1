"""This module finds the newest summary at the end of a transcript, without reading the rest."""

import json
import os

from moorline.hosts.base import field
from moorline.records import LoggedSummary

_TAIL_BYTES = 4 * 1024 * 1024  # far more than the host logs while a hook starts


def newest(path: str) -> LoggedSummary | None:
    with open(path, "rb") as file:
        start = file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        lines = file.readlines()
    end = start + sum(map(len, lines))
    work_follows = False
    for line in reversed(lines):
        if b'"isCompactSummary"' in line and (record := _record(line)).get("isCompactSummary"):
            return LoggedSummary(field(record, "uuid"), end, work_follows)
        if not work_follows and b'"assistant"' in line:
            work_follows = _record(line).get("type") == "assistant"
        end -= len(line)
    return None


def _record(line: bytes) -> dict[str, object]:
    """Returns an empty record for a line that is cut or half written."""
    try:
        return dict(**json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return {}
