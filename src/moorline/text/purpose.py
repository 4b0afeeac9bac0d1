"""This module tells what a source file is for, as far as its own text says."""

import re

from moorline.text import names
from moorline.text.budget import one_line
from moorline.text.strength import DEFINED

_HEAD_LINES = 60
_INFORMATIVE_CHARS = 40
_MOST_NAMES = 12
_COMMENT = re.compile(
    r"(?ms)^(?:(?://|#(?![!\[]|include|import|pragma)|--)[^\n]*\n)+"
    r'|^/\*.*?\*/|^""".*?"""'
)
_NOT_ABOUT_IT = re.compile(r"(?i)copyright|license|spdx|eslint|go:build|@ts-|-\*- coding")


def of(code: str, *, from_its_start: bool) -> str:
    """Returns the file's opening comment and the names that it defines, if it has any."""
    head = "\n".join(code.split("\n")[:_HEAD_LINES]) + "\n" if from_its_start else ""
    comments = (one_line(found[0]) for found in _COMMENT.finditer(head))
    about = [text for text in comments if len(text) >= _INFORMATIVE_CHARS]
    about = [text for text in about if not _NOT_ABOUT_IT.search(text)][:1]
    declared = sorted(names.declarations(code), key=lambda one: one.position)
    defined = list(dict.fromkeys(one.name for one in declared if one.strength == DEFINED))
    if defined:
        about.append(f"… Defines {', '.join(defined[:_MOST_NAMES])}")
    return " ".join(about)
