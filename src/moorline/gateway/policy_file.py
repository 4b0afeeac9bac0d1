"""This module reads the policy file. Anything in it that is not understood closes the gateway.

The checks are written out, and not left to msgspec, because every hook reads this file and
importing msgspec would take the startup hook past twice its floor (docs/benchmarks.md).
"""

import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from moorline.errors import Invalid, Refused
from moorline.files import read_text
from moorline.limits import CARD_BYTES, SMALLEST_CARD_BYTES
from moorline.text.budget import size

_FILE_BYTES = 64 * 1024
_INSTRUCTION_BYTES = 1_000
_LARGEST_NUMBER = 10**9 - 1
_TABLES = ("retention", "model", "embedding", "wiki")
_TYPE_NAMES = {bool: "true or false", int: "a whole number", str: "a string"}


class _Entry(NamedTuple):
    table: str  # empty at the top level
    key: str
    value: Any

    @property
    def field(self) -> str:
        return f"{self.table}_{self.key}" if self.table else self.key

    @property
    def label(self) -> str:
        return f"{self.table}.{self.key}" if self.table else self.key


def read(path: Path, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the fields that the file sets. A field's default gives its type."""
    text, document = _parsed(path)
    fields = {}
    for entry in _entries(document):
        if problem := _problem(entry, defaults):
            cause = f"{path}, line {_line_of(entry, text)}: {entry.label} {problem}"
            raise Refused("policy", cause, "Correct or remove that line")
        fields[entry.field] = tuple(entry.value) if isinstance(entry.value, list) else entry.value
    return fields


def _parsed(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        text = read_text(path, _FILE_BYTES)
        return text, tomllib.loads(text)
    except Invalid as error:
        raise Refused("policy", error.cause, error.remedy) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        where = str(error).replace("end of document", f"line {len(text.splitlines())}")
        raise Refused("policy", f"{path} is not valid TOML: {where}", "Correct that line") from None


def _entries(document: dict[str, Any]) -> Iterator[_Entry]:
    for key, value in document.items():
        if key in _TABLES and isinstance(value, dict):
            for inner_key, inner_value in value.items():
                yield _Entry(key, inner_key, inner_value)
        else:
            yield _Entry("", key, value)


def _line_of(entry: _Entry, text: str) -> int:
    """Returns the first line that names the key, after one that names its table.

    tomllib keeps none.
    """
    lines = text.split("\n")
    index = 0
    for name in filter(None, (entry.table, entry.key)):
        as_a_key = re.compile(rf"[^#=]*(?<![\w-]){re.escape(name)}(?![\w-])")
        naming = (n for n in range(index, len(lines)) if as_a_key.match(lines[n]))
        index = next(naming, index)
    return index + 1


def _problem(entry: _Entry, defaults: Mapping[str, Any]) -> str:
    outside_its_table = not entry.table and entry.key.startswith(_TABLES)
    if entry.field not in defaults or outside_its_table:
        return "is not a key of the policy"
    if problem := _type_problem(entry.value, defaults[entry.field]):
        return problem
    if check := _CHECKS.get(entry.field):
        return check(entry.value)
    return ""


def _type_problem(value: Any, default: Any) -> str:
    if isinstance(default, tuple):
        if isinstance(value, list) and all(isinstance(item, str) and item for item in value):
            return ""
        return "must be a list of strings, none of them empty"
    if type(value) is not type(default):
        return f"must be {_TYPE_NAMES[type(default)]}"
    smallest = 1 if default else 0  # zero means "no limit", and only where it is the default
    if type(value) is int and not smallest <= value <= _LARGEST_NUMBER:
        return "is out of range"
    return ""


def _history_problem(history: str) -> str:
    if history not in ("archive", "transient"):
        return 'must be "archive" or "transient"'
    return ""


def _instructions_problem(instructions: str) -> str:
    if size(instructions) > _INSTRUCTION_BYTES:
        return f"is longer than {_INSTRUCTION_BYTES:,} bytes"
    return ""


def _card_bytes_problem(card_bytes: int) -> str:
    if SMALLEST_CARD_BYTES <= card_bytes <= CARD_BYTES:
        return ""
    return f"must be from {SMALLEST_CARD_BYTES:,}, the least that holds a card, to {CARD_BYTES:,}"


def _folders_problem(patterns: list[str]) -> str:
    if not all(os.path.isabs(pattern) or pattern.startswith(("~", "*")) for pattern in patterns):
        return "has a relative path; each must start with /, a drive, ~ or *"
    return ""


def _command_problem(command: list[str]) -> str:
    if command and not os.path.isabs(os.path.expanduser(command[0])):
        return "must start with the program's absolute path"
    return ""


def _embedding_model_problem(model: str) -> str:
    if model.startswith("."):
        return "is a relative path"
    return ""


def _secret_patterns_problem(patterns: list[str]) -> str:
    for pattern in patterns:
        try:
            if re.search(pattern, ""):
                return "has a pattern that matches the empty string"
        except re.error as error:
            return f"has a broken pattern: {error}"
    return ""


# What a field's value must meet, beyond its type.
_CHECKS: dict[str, Callable[[Any], str]] = {
    "history": _history_problem,
    "exclude": _folders_problem,
    "allow": _folders_problem,
    "secret_patterns": _secret_patterns_problem,
    "instructions": _instructions_problem,
    "card_bytes": _card_bytes_problem,
    "model_command": _command_problem,
    "embedding_model": _embedding_model_problem,
}
