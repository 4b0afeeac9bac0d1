"""Recognising a forgotten string without keeping it."""

import hashlib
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


def erase(text: str, traces: Iterable[Trace]) -> str:
    for start, length, salt, digest in traces:
        pieces, done = [], 0
        position = text.find(start)
        while position >= 0:
            if _digest(salt, text[position : position + length]) == digest:
                pieces += [text[done:position], MARK]
                done = position + length
            position = text.find(start, max(position + 1, done))
        text = "".join(pieces) + text[done:]
    return text
