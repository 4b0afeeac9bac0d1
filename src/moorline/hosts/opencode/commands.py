"""This module recovers what the user typed to run one of OpenCode's custom commands.

It stores a command's expanded template as if the user had typed it, with no mark (1.19.5). Only the
command's definition tells the two apart.
"""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from moorline.hosts.jsonl import MALFORMED

_PLACEHOLDER = re.compile(r"(\$ARGUMENTS|\$\d+|!`[^`]*`)")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_LEAST_FIXED_CHARS = 20  # a shorter template, such as "Fix $1", would match typed prompts


class Command(NamedTuple):
    name: str
    template: str


def defined_in(folders: Sequence[Path]) -> list[Command]:
    commands: list[Command] = []
    for folder in folders:
        for path in [*folder.glob("opencode.json"), *folder.glob("command*/*.md")]:
            try:
                commands += _read(path)
            except (OSError, *MALFORMED):
                continue  # its expansions then stay as they were stored
    return commands


def _read(path: Path) -> Iterator[Command]:
    if not path.is_file():
        return
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        yield Command(path.stem, _FRONT_MATTER.sub("", text).strip())
    else:
        for name, command in json.loads(text).get("command", {}).items():
            yield Command(name, command["template"].strip())


def as_typed(text: str, commands: Sequence[Command]) -> str:
    """Returns the `/name arguments` that expanded to `text`, or else `text` itself."""
    for command in commands:
        arguments = _arguments(text.strip(), command.template)
        if arguments is not None:
            return " ".join([f"/{command.name}", *dict.fromkeys(filter(None, arguments))])
    return text


def _arguments(text: str, template: str) -> list[str] | None:
    opening, *rest = _PLACEHOLDER.split(template)
    placeholders, fixed = rest[::2], [piece.strip() for piece in rest[1::2]]
    opening = opening.strip()
    if len(opening + "".join(fixed)) < _LEAST_FIXED_CHARS or not text.startswith(opening):
        return None
    text, arguments = text.removeprefix(opening), []
    for placeholder, piece in zip(placeholders, fixed, strict=True):
        if piece:
            filled, found, text = text.partition(piece)
            if not found:
                return None
            if placeholder.startswith("$"):
                arguments.append(filled.strip())
    if not placeholders or placeholders[-1].startswith("$"):
        arguments.append(text.strip())
    return arguments
