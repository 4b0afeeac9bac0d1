"""This module recovers what the user typed, from a prompt that pi has expanded.

pi stores a skill, an attached file and a prompt template as if the user had typed them (1.11.0).
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from moorline.hosts.opencode import commands
from moorline.hosts.opencode.commands import Command

# For example: <skill name="review" location="/skills/review/SKILL.md">\n…\n</skill>
_SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>(?:\n\n|\Z)', re.DOTALL)
# For example: <file name="/shop/notes.md">\n…\n</file>\n, or one line about an image.
_FILE = re.compile(r'<file name="([^"]+)">(?:\n.*?\n|[^\n]*)</file>\n', re.DOTALL)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_OTHER_PLACEHOLDERS = re.compile(r"\$@|\$\{[@\d][^}]*\}")  # such as ${1:-default} and ${@:2}


def templates_in(folders: Sequence[Path]) -> list[Command]:
    templates = []
    for folder in folders:
        for path in filter(Path.is_file, sorted(folder.glob("prompts/*.md"))):
            with suppress(OSError, ValueError):  # its expansions then stay as they were stored
                body = _FRONT_MATTER.sub("", path.read_text(encoding="utf-8")).strip()
                templates.append(Command(path.stem, _OTHER_PLACEHOLDERS.sub("$ARGUMENTS", body)))
    return templates


def as_typed(text: str, templates: Sequence[Command]) -> str:
    if skill := _SKILL.match(text):
        return f"/skill:{skill[1]} {text[skill.end() :]}".strip()
    attached = []
    while file := _FILE.match(text):
        attached.append(f"@{file[1]}")
        text = text[file.end() :]
    return " ".join([*attached, commands.as_typed(text, templates)]).strip()
