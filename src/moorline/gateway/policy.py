"""The user's policy file. Anything in it that is not understood closes the gateway."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from moorline.errors import Invalid, Refused
from moorline.files import read_text
from moorline.limits import CARD_BYTES, SMALLEST_CARD_BYTES
from moorline.text.budget import size

_FILE_BYTES = 64 * 1024
_INSTRUCTION_BYTES = 1_000
_TABLES = ("retention", "model", "embedding", "wiki")
_TYPE_NAMES = {bool: "true or false", int: "a whole number", str: "a string"}


class Policy(NamedTuple):
    """A key in a table is a field with the table's name before it. A field's default gives its type."""

    enabled: bool = True
    history: str = "archive"
    exclude: tuple[str, ...] = ()
    allow_list_only: bool = False
    allow: tuple[str, ...] = ()
    allow_scripts: bool = False
    secret_patterns: tuple[str, ...] = ()
    instructions: str = ""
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
    model_context_bytes: int = 12_000
    model_index_questions: bool = False
    embedding_model: str = ""
    embedding_url: str = ""
    wiki_bytes: int = 100_000

    def excludes(self, folder: str) -> bool:
        return _matches(folder, self.exclude)

    def admits(self, root: str) -> bool:
        return not self.allow_list_only or _matches(root, self.allow)


def _matches(folder: str, patterns: tuple[str, ...]) -> bool:
    """Whether a pattern fits the folder or one above it."""
    if not patterns:
        return False
    paths = [str(path) for path in (Path(folder), *Path(folder).parents)]
    wanted = [
        os.path.realpath(p) if os.path.isabs(p) else p for p in map(os.path.expanduser, patterns)
    ]
    return any(
        path == pattern or fnmatchcase(path, pattern) for pattern in wanted for path in paths
    )


def load(path: Path) -> Policy:
    if not os.path.lexists(path):
        return Policy()
    import tomllib

    try:
        text = read_text(path, _FILE_BYTES)
        document = tomllib.loads(text)
    except Invalid as error:
        raise Refused("policy", error.cause, error.remedy) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        where = str(error).replace("end of document", f"line {len(text.splitlines())}")
        raise Refused("policy", f"{path} is not valid TOML: {where}", "Correct that line") from None
    values = {}
    for table, key, value in _flattened(document):
        name = f"{table}_{key}" if table else key
        known = name in Policy._fields and (table or not name.startswith(_TABLES))
        if problem := (_problem(name, value) if known else "is not a key of the policy"):
            lines = enumerate(text.splitlines(), 1)
            line = next(
                (
                    n
                    for n, line in lines
                    if re.match(rf"[^#=]*(?<![\w-]){re.escape(key)}(?![\w-])", line)
                ),
                1,
            )
            cause = f"{path}, line {line}: {f'{table}.{key}' if table else key} {problem}"
            raise Refused("policy", cause, "Correct or remove that line")
        values[name] = tuple(value) if isinstance(value, list) else value
    return Policy()._replace(**values)  # type: ignore[arg-type]


def _flattened(document: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    for key, value in document.items():
        if key in _TABLES and isinstance(value, dict):
            yield from ((key, inner, item) for inner, item in value.items())
        else:
            yield "", key, value


def _problem(name: str, value: Any) -> str:
    if problem := _type_problem(Policy._field_defaults[name], value):
        return problem
    if name == "secret_patterns":
        return _pattern_problem(value)
    return _value_problem(name, value)


def _type_problem(default: Any, value: Any) -> str:
    if isinstance(default, tuple):
        if not isinstance(value, list) or not all(isinstance(item, str) and item for item in value):
            return "must be a list of strings, none of them empty"
    elif type(value) is not type(default):
        return f"must be {_TYPE_NAMES[type(default)]}"
    if type(value) is int and not (1 if default else 0) <= value < 10**9:
        return "is out of range"
    return ""


def _value_problem(name: str, value: Any) -> str:
    if name == "history" and value not in ("archive", "transient"):
        return 'must be "archive" or "transient"'
    if name == "instructions" and size(value) > _INSTRUCTION_BYTES:
        return f"is longer than {_INSTRUCTION_BYTES:,} bytes"
    if name == "card_bytes" and not SMALLEST_CARD_BYTES <= value <= CARD_BYTES:
        return (
            f"must be from {SMALLEST_CARD_BYTES:,}, the least that holds a card, to {CARD_BYTES:,}"
        )
    if name in ("exclude", "allow") and not all(item.startswith(("/", "~", "*")) for item in value):
        return "has a relative path; each must start with /, ~ or *"
    if name == "model_command" and value and not os.path.isabs(os.path.expanduser(value[0])):
        return "must start with the program's absolute path"
    if name == "embedding_model" and value.startswith("."):
        return "is a relative path"
    return ""


def _pattern_problem(patterns: list[str]) -> str:
    for pattern in patterns:
        try:
            if re.search(pattern, ""):
                return "has a pattern that matches the empty string"
        except re.error as error:
            return f"has a broken pattern: {error}"
    return ""
