"""This module holds the user's policy: its keys, their defaults, and the folders that it covers."""

import os
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from moorline.limits import CARD_BYTES


class Policy(NamedTuple):
    """A key in a table is a field with the table's name before it, as `model_url`."""

    enabled: bool = True
    history: str = "archive"
    exclude: tuple[str, ...] = ()
    allow_list_only: bool = False
    allow: tuple[str, ...] = ()
    allow_scripts: bool = False
    secret_patterns: tuple[str, ...] = ()
    instructions: str = ""
    brief: bool = True
    notices: bool = True
    compact_instructions: bool = True
    card_bytes: int = CARD_BYTES
    retention_history_days: int = 0
    retention_note_days: int = 0
    model_url: str = ""
    model_name: str = ""
    model_light_name: str = ""
    model_command: tuple[str, ...] = ()
    model_key_variable: str = ""
    model_allow_remote: bool = False
    model_timeout_seconds: int = 120
    model_max_tokens: int = 4_000
    model_context_bytes: int = 12_000
    model_index_questions: bool = False
    embedding_model: str = ""
    embedding_url: str = ""
    wiki_bytes: int = 100_000

    def excludes(self, folder: str) -> bool:
        if _matches(folder, self.exclude):
            return True
        return _matches(folder, self.exclude, str.casefold) and _ignores_case(folder)

    def admits(self, root: str) -> bool:
        return not self.allow_list_only or _matches(root, self.allow)


def _matches(
    folder: str, patterns: tuple[str, ...], spelled: Callable[[str], str] = os.path.normcase
) -> bool:
    """Returns whether a pattern fits the folder or one above it."""
    if not patterns:
        return False
    from unicodedata import normalize  # macOS stores "é" as two characters, and keyboards as one

    folder = normalize("NFC", folder)
    paths = [spelled(str(path)) for path in (Path(folder), *Path(folder).parents)]
    for written in patterns:
        pattern = spelled(normalize("NFC", _expanded(written)))
        # Equality too, since a folder's own name may hold "[".
        if any(path == pattern or fnmatchcase(path, pattern) for path in paths):
            return True
    return False


def _ignores_case(folder: str) -> bool:
    """Returns whether the folder, or one above it, also answers to its name in the other case."""
    for path in (Path(folder), *Path(folder).parents):
        with suppress(OSError):
            if path.name != path.name.swapcase() and path.samefile(
                path.with_name(path.name.swapcase())
            ):
                return True
    return False


def _expanded(pattern: str) -> str:
    pattern = os.path.expanduser(pattern)
    return os.path.realpath(pattern) if os.path.isabs(pattern) else pattern


def load(path: Path) -> Policy:
    if not os.path.lexists(path):
        return Policy()
    from moorline.gateway import policy_file  # a hook with no file to read is spared tomllib

    return Policy(**policy_file.read(path, Policy._field_defaults))
