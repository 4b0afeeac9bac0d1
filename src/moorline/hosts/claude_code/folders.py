"""Claude Code keeps a session's transcript in a folder that is named after where the session is.

`/cd` and EnterWorktree move the file, and log a `relocated` record. Neither restarts the MCP
server or changes CLAUDE_PROJECT_DIR.
"""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from moorline.hosts import jsonl
from moorline.hosts.base import field

_NAME_CHARS = 200  # a longer name is cut here and given a hash
_RELOCATED = b'"relocatedCwd":'  # inside a JSON string, its quotation marks would be escaped
_HEAD_RECORDS = 2_000


def folder_name(launched_in: str) -> str:
    """Each UTF-16 unit outside [A-Za-z0-9] becomes a hyphen, so two projects can share a folder."""
    return _hyphenated(launched_in)[:_NAME_CHARS]


def _hyphenated(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", lambda found: "-" * (1 + (ord(found[0]) > 0xFFFF)), path)


def whole_name(launched_in: str) -> str:
    """A name that was cut ends with the size of Java's hash of the path, in base 36."""
    name = _hyphenated(launched_in)
    if len(name) <= _NAME_CHARS:
        return name
    units, number = launched_in.encode("utf-16-be", "surrogatepass"), 0
    for start in range(0, len(units), 2):
        number = (number * 31 + int.from_bytes(units[start : start + 2])) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_NAME_CHARS]}-{digits or 0}"


def may_be_under(name: str, folders: Sequence[str]) -> bool:
    """Says whether the folder of this name may hold sessions from in or under `folders`."""
    return os.path.normcase(f"{name[:_NAME_CHARS]}-").startswith(_starts(tuple(folders)))


@lru_cache(maxsize=4)
def _starts(folders: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(os.path.normcase(f"{folder_name(one).rstrip('-')}-") for one in folders)


def chosen_name() -> str:
    """Returns the name that the user has set in place of the derived one."""
    name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    return name if name.replace("-", "_").isidentifier() or name.isalnum() else ""


def is_named_after(transcript: str, folder: str) -> bool:
    name = os.path.basename(os.path.dirname(transcript))
    return name[:_NAME_CHARS].lower() == folder_name(folder).lower()


def of_hook(launched: str, cwd: str, transcript: str, source: str) -> str:
    """Returns where a session is, by its hook alone. `cwd` follows the agent's `cd` too."""
    if not transcript or is_named_after(transcript, launched):
        return launched
    for folder in map(str, (Path(cwd), *Path(cwd).parents)):
        if is_named_after(transcript, folder):
            return folder
    return cwd if chosen_name() and source == "clear" else launched


def first_record(path: str) -> jsonl.Record:
    """Returns the first record that says where it was written, or an empty one."""
    return next((one for one in jsonl.head(path, _HEAD_RECORDS) if field(one, "cwd")), {})


def last_move(path: str) -> str:
    """Returns the folder that a transcript was last taken to, if it ever was."""
    import mmap

    with suppress(ValueError, TypeError, AttributeError), open(path, "rb") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            found = content.rfind(_RELOCATED)
            if found < 0:
                return ""
            content.seek(content.rfind(b"\n", 0, found) + 1)
            record = json.loads(content.readline())
        return field(record, "relocatedCwd") if record.get("type") == "relocated" else ""
    return ""
