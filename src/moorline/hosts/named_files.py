"""This module names the session in a file that the user gave, which they may have renamed."""

import re
from pathlib import Path

from moorline.hosts import jsonl
from moorline.hosts.base import field

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_TAIL_BYTES = 256 * 1024


def session_of(path: str) -> str:
    """Returns the `sessionId` of the last record, unless the file still has an id for its name.

    The first records of a resumed session may have the id of the one before.
    """
    name = Path(path).stem
    if re.fullmatch(_UUID, name) or path.endswith(".zst"):  # its end cannot be sought
        return name
    for record in jsonl.records(path, jsonl.near_end(path, _TAIL_BYTES)):
        if isinstance(record, dict) and re.fullmatch(r"[\w.-]+", field(record, "sessionId")):
            name = record["sessionId"]
    return name
