"""This module recognises a forgotten string without keeping it."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

MARK = "[forgotten]"
SHORTEST = 6  # the first two characters are kept, and must not give the string away


# A hash lets anyone try guesses, so it is kept only of a string that takes 2**50 tries of its
# characters. A digit counts for little, since a card, a phone number and a date follow a pattern.
_LASTING_BITS = 50
_DIGIT_BITS, _LETTER_BITS, _IDEOGRAPH_BITS = 2.0, 4.7, 9.0
_UNSEEN = "\u00ad\u200b\u200c\u200d\u2060\ufeff"  # soft hyphens, and characters of no width
# A line break with its comment or quote sign, after a backslash or a hyphen, or as JSON escapes it.
_WRAP = r"[\\-]?(?:\r?\n|(?:\\r)?\\n)[ \t]*(?:[>#*|]+|//+)?"


class Trace(NamedTuple):
    """A trace is enough to know a string again: where to look, how far, and its salted hash."""

    start: str
    length: int
    salt: str
    digest: str
    folded: bool = False  # it is of the string without its case, spaces and Unicode form
    guessable: bool = False  # so it serves one erasure, and is never stored


def _digest(salt: str, text: str) -> str:
    return hashlib.sha256((salt + text).encode(errors="replace")).hexdigest()


def _fold(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
        text = re.sub(f"[{_UNSEEN}]", "", text)
    return "".join(text.lower().split())


def _bits(character: str) -> float:
    if character.isdigit():
        return _DIGIT_BITS
    if not character.isalpha():
        return 0.0
    return _IDEOGRAPH_BITS if unicodedata.east_asian_width(character) == "W" else _LETTER_BITS


def is_guessable(literal: str) -> bool:
    return sum(map(_bits, unicodedata.normalize("NFKC", literal))) < _LASTING_BITS


def trace_of(literal: str, salt: str) -> Trace:
    folded = len(_fold(literal)) >= SHORTEST
    form = _fold(literal) if folded else literal
    return Trace(form[:2], len(form), salt, _digest(salt, form), folded, is_guessable(literal))


def traces_of(literal: str, salt: str) -> set[Trace]:
    """Returns a trace for each spelling. Escapes make a string longer, and no harder to guess."""
    guessable = is_guessable(literal)
    return {trace_of(form, salt)._replace(guessable=guessable) for form in spellings(literal)}


def dumps(trace: Trace) -> str:
    return json.dumps(trace)


def loads(stored: str) -> Trace:
    """Formats 1 and 2 kept a trace of any string. It is judged by its start and length."""
    fields = json.loads(stored)
    trace = Trace(*fields)
    if len(fields) == len(Trace._fields):
        return trace
    bits = _DIGIT_BITS
    if any(map(str.isalpha, trace.start)):
        bits = max(map(_bits, trace.start))
    return trace._replace(guessable=bits * trace.length < _LASTING_BITS)


def spellings(literal: str) -> list[str]:
    """Returns the forms in which a string may have been stored."""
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
    """Puts a mark in place of each string that has a trace. Those that overlap share one."""
    traces = list(traces)
    if not traces:
        return text
    spans = _spans(text, [trace for trace in traces if not trace.folded])
    if folded := [trace for trace in traces if trace.folded]:
        spans += _folded_spans(text, folded)
        unwrapped = re.sub(_WRAP, lambda wrap: " " * len(wrap[0]), text)
        if unwrapped != text.replace("\n", " "):
            spans += _folded_spans(unwrapped, folded)
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MARK]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _spans(text: str, traces: list[Trace]) -> list[tuple[int, int]]:
    spans = []
    for trace in traces:
        position = text.find(trace.start)
        while position >= 0:
            end = position + trace.length
            if _digest(trace.salt, text[position:end]) == trace.digest:
                spans.append((position, end))
            position = text.find(trace.start, position + 1)
    return spans


def _folded_spans(text: str, traces: list[Trace]) -> list[tuple[int, int]]:
    """Returns where in `text` the strings stand that are found in its folded form."""
    spans = _spans(_fold(text), traces)
    if not spans:
        return []
    origins = []
    for position, character in enumerate(text):
        origins += [position] * len(_fold(character))
    return [(origins[start], origins[end - 1] + 1) for start, end in spans]
