"""This module finds files, symbols, error codes and labels in text, and their definitions."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from moorline.text.strength import ASSIGNED, DEFINED, SHAPED

_EXTENSIONS = frozenset(
    """bash bat bazel c cc cfg cjs clj cmake conf cpp cs css csv cts cu cxx dart env erl
    ex exs go gradle graphql h hpp hs html ini ipynb java jl js json jsonc jsonl jsx kt
    kts less lock lua md mdx mjs mk ml mod mts nix php pl proto ps1 py pyi rb rs rst
    sass scala scss sh sql svelte svg swift tf toml ts tsv tsx txt vue xml yaml yml zig
    zsh""".split()
)
_TOKEN_BYTES = (
    bytes(b if chr(b).isalnum() or chr(b) in "_./-" else 32 for b in range(128)) + b" " * 128
)
_EVERYDAY = frozenset(
    "GitHub GitLab JavaScript TypeScript PostgreSQL MySQL SQLite OpenAI OAuth macOS iPhone".split()
)
_LONGEST = 70

_LABEL = r"[a-z]{1,4}\d{1,3}[a-z]{1,2}\d{1,3}[a-z]?|[A-Z]{1,2}\d{1,2}[A-Z]\d{1,2}"
_ERROR_CODE = r"E[A-Z]{4,12}|[A-Z]{1,5}-?\d{3,5}|(?:E|ERR)_[A-Z_]{3,60}"

# Each pattern starts at a literal, which makes it several times faster than one that starts with
# \b.
_AFTER_KEYWORD = {
    "func": r"(?: \([^)\n]{1,120}\))? (\w+)[(\[<]",
    "def": r" (?:self\.)?(\w+[?!]?) ?[(\[\n]",
    "class": r" (\w+)(?: ?[(:{<\[]| extends | implements )",
    "function": r"\*? (\w+) ?[(<]",
    "type": r" (\w+)(?: ?[=<\[]| (?:struct|interface|func|map|\[\]|u?int\d*"
    r"|string|float\d+|bool|[a-z]+\.[A-Z])\b)",
    "interface": r" (\w+)(?: ?[{<]| extends )",
    "fn": r" (\w+)[(<]",
    "struct": r" (\w+)(?: ?[{<(;]|\n\W*\{)",
    "enum": r" (?:class )?(\w+) ?[{<:]",
    "trait": r" (\w+) ?[{<:]",
    "record": r" ([A-Z]\w+)[(<]",
    "fun": r" (\w+)\(",
    "const": r" (\w+)(?: [\w.]+)? ?[=:]",
    "let": r" (?:mut )?(\w+) ?[=:]",
    "var": r" (\w+) [=\w*\[]",
    "static": r" (?:final )?(?:[\w<>\[\]]+ )?([A-Z][A-Z0-9_]+) ?[=:]",
    "define": r"(?<=#define) (\w+)",
}
_VARIABLES = frozenset({"const", "let", "var", "static"})
# Definitions with no keyword, one to a line: Java, C and TypeScript functions, then constants. The
# line may follow a line number, a grep prefix or a diff's plus sign.
_LINE_START = r"\n(?:[ ]*+\d++[\t→:|]|[\w./-]++:\d++:|\+)?+[ \t]*+"
_BY_SHAPE = (
    _LINE_START
    + r"(?:(?!(?:if|for|while|switch|return|else|catch|new|await|throw|func|go|defer|match|case)\b)"
    r"(?:[\w<>\[\],.:?]++[ *&]++){0,6}(\w++)\([^;\n{]{0,200}\)(?: ?: [^;=\n{]{1,80}"
    r"| throws [\w, ]{1,80}| const)?"
    r"(?: ?|\n[^\n{]{0,9})\{[ \t\r]*(?=\n|$)|([A-Z]\w++)(?:: [^=\n]{1,60})? += )"
)


class Definition(NamedTuple):
    name: str
    position: int
    strength: int


def is_file(name: str) -> bool:
    stem, _, extension = name.rpartition("/")[2].rpartition(".")
    if not stem or extension not in _EXTENSIONS:
        return False
    # "a.c" alone is more often an attribute or an abbreviation.
    return len(extension) > 1 or len(stem) > 1 or "/" in name


def is_label(name: str) -> bool:
    """A label is a coined name such as p3c2, which says nothing by itself. A short hash is none."""
    return re.fullmatch(_LABEL, name) is not None and not re.fullmatch(r"[a-f0-9]{6,}", name)


def is_symbol(word: str) -> bool:
    """A symbol is spelled as only code is: with an inner underscore or a hump."""
    core = word.strip("_")
    if not 4 <= len(word) <= _LONGEST or not core[:1].isalpha():
        return False
    if _looks_generated(core):
        return False
    has_hump = re.search(r"[a-z\d][A-Z][a-zA-Z]|[A-Z]{2}[a-z]{2}", core) is not None
    return "_" in core or has_hump


def _looks_generated(word: str) -> bool:
    """An id or a hash switches between digits and cases far more often than a name does."""
    allowed_digit_runs = 0
    if len(word) > 7:
        allowed_digit_runs += 1
    if "_" in word:
        allowed_digit_runs += 1
    digit_runs = len(re.findall(r"\d[A-Za-z]", word))
    humps = len(re.findall(r"[a-z][A-Z]", word))
    return digit_runs > allowed_digit_runs or humps * 4 > len(word) + 3


@lru_cache(maxsize=50_000)
def _names_in(token: bytes) -> tuple[str, ...]:
    text = token.decode().rstrip(".-/").removeprefix("./")
    if len(text) > 4 * _LONGEST or (
        "..." in text[:-3] and is_file(text)
    ):  # a path that some tool has shortened
        return ()
    if is_file(text):
        return () if text.startswith("//") else (text.lstrip("-"),)
    return tuple(
        word
        for word in re.split(r"[./-]", text)
        if (is_symbol(word) or is_label(word)) and word not in _EVERYDAY
    )


def mentions(text: str) -> Counter[str]:
    """Returns each file path, symbol and label in `text`, with how often it occurs."""
    found: Counter[str] = Counter()
    # The letter of an escape starts no name.
    raw = text.encode(errors="replace").replace(rb"\n", b" ").replace(rb"\t", b" ")
    for token, times in Counter(raw.translate(_TOKEN_BYTES).split()).items():
        if not (token.isalpha() and token[1:].islower()) and not token.isdigit():
            for name in _names_in(token):
                found[name] += times
    return found


def error_codes(text: str) -> list[str]:
    return [
        code for code in re.findall(rf"\b(?:{_ERROR_CODE})\b", text, re.ASCII) if code != "ERROR"
    ]


def declarations(text: str) -> Iterator[Definition]:
    """Returns the definitions that a keyword marks, which are the surest and quickest to find."""
    for keyword, rest in _AFTER_KEYWORD.items():
        if keyword in text:
            for match in re.finditer(rf"{keyword}(?<!\w{keyword}){rest}", text):
                if 2 < len(match[1]) <= _LONGEST:
                    yield Definition(
                        match[1], match.start(), ASSIGNED if keyword in _VARIABLES else DEFINED
                    )


def definitions(text: str) -> Iterator[Definition]:
    """Yields where `text` defines a function, type or constant, in any of the common languages."""
    yield from declarations(text)
    if "{" in text or " = " in text:
        for match in re.finditer(_BY_SHAPE, "\n" + text):
            if 2 < len(name := match[1] or match[2]) <= _LONGEST:
                yield Definition(name, match.start(), SHAPED if match[1] else ASSIGNED)


def position_of(name: str, text: str) -> int:
    """Returns where `name` first stands as a whole word, or -1. CJK beside it does not join it."""
    match = (
        re.search(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)", text, re.ASCII)
        if name in text
        else None
    )
    return match.start() if match else -1


def explains(name: str, text: str) -> int:
    """Returns where prose says what `name` is ("p3c2: …", "we call it p3c2"), or -1."""
    literal = re.escape(name)
    after = (
        r"[`*\"']{0,3}(?:\(\))?[`*]{0,3}(?: ?[:=：]| [-–—]+ | \(| (?:is"
        r"|are|means|stands for|will be) | ?[是指])"
    )
    before = (
        r"\b(?:call(?:ed|ing)?|name[d]?|label(?:led|ed)?|dub(?:bed)?) (?:(?:it"
        r"|this|that|the)(?: \w+){0,3} )?|叫做?|称为"
    )
    pattern = (
        rf"(?<!\w){literal}{after}|(?:{before}) ?[`*\"']{{0,3}}{literal}(?!\w)|\(`?{literal}`?\)"
    )
    match = re.search(pattern, text, re.ASCII)
    return match.start() if match else -1
