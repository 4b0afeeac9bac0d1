"""Recognising a forgotten string without keeping it."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import NamedTuple

MARK = "[forgotten]"
SHORTEST = 6  # the first two characters are kept, and must not give the string away


class Trace(NamedTuple):
    """Enough of a string to know it again: where to look, how far, and its salted hash."""

    start: str
    length: int
    salt: str
    digest: str


def _digest(salt: str, text: str) -> str:
    return hashlib.sha256((salt + text).encode(errors="replace")).hexdigest()


def trace_of(literal: str, salt: str) -> Trace:
    return Trace(literal[:2], len(literal), salt, _digest(salt, literal))


def dumps(trace: Trace) -> str:
    return json.dumps(trace)


def spellings(literal: str) -> list[str]:
    """The forms in which a string may have been stored."""
    forms = [
        literal,
        " ".join(literal.split()),  # in a title, or any other field of one line
        literal.lower(),  # in the name of a wiki page
        re.sub(r"\s+", "-", literal.lower()),  # in a topic key
        repr(literal)[1:-1],  # in a Python program or its output
        re.sub(r'(["\\$`])', r"\\\1", literal),  # between a shell's double quotes
    ]
    for only_ascii in (False, True):  # in a tool's arguments, which may themselves hold JSON
        escaped = json.dumps(literal, ensure_ascii=only_ascii)[1:-1]
        forms += [escaped, json.dumps(escaped, ensure_ascii=only_ascii)[1:-1]]
    return [form for form in dict.fromkeys(forms) if len(form) >= SHORTEST]


def erase(text: str, traces: Iterable[Trace]) -> str:
    """The longest go first, since erasing a part of one would leave its rest unrecognised."""
    for start, length, salt, digest in sorted(traces, key=lambda trace: -trace.length):
        pieces, done = [], 0
        position = text.find(start)
        while position >= 0:
            if _digest(salt, text[position : position + length]) == digest:
                pieces += [text[done:position], MARK]
                done = position + length
            position = text.find(start, max(position + 1, done))
        text = "".join(pieces) + text[done:]
    return text
