"""Byte budgets, and quoting that keeps stored text on one line and inside its quotes."""

import hashlib
import json
import re
from collections.abc import Iterable

# Control characters, and the marks that reorder or hide text on screen.
_INVISIBLE = r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]"
_ERROR = (
    r"(?i)\b(?:error|fail(?:ed|ure)?|fatal|panic|exception|traceback"
    r"|denied|not found|no such|undefined|cannot)\b"
)


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def head(text: str, limit: int) -> str:
    """The longest start of `text` that fits in `limit` bytes."""
    limit = max(limit, 0)
    return text[:limit].encode(errors="replace")[:limit].decode(errors="ignore")


def tail(text: str, limit: int) -> str:
    return text[-limit:].encode(errors="replace")[-limit:].decode(errors="ignore")


def clip(text: str, limit: int) -> str:
    """`text` within `limit` bytes, ending in an ellipsis if it was cut."""
    if size(text) <= limit:
        return text
    start = head(text, limit - size("…"))
    word_end = start.rfind(" ", max(len(start) - 20, 1))
    return (start[:word_end] if word_end > 0 else start) + "…"


def visible(text: str) -> str:
    return text if text.isprintable() else re.sub(_INVISIBLE, "", text)


def uncoloured(text: str) -> str:
    """Without a terminal's colour codes or NULs, either of which could split a token in two."""
    return (
        re.sub(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|\x00", "", text)
        if "\x1b" in text or "\0" in text
        else text
    )


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def quoted(text: str, limit: int | None = None) -> str:
    line = one_line(text) if limit is None else clip(one_line(text[: limit * 8]), limit)
    return json.dumps(line, ensure_ascii=False)


def bare(name: str, limit: int = 200) -> str:
    """A path or name as it is when it can be mistaken for nothing else, and quoted otherwise."""
    return (
        name
        if len(name) <= limit and re.fullmatch(r"[\w./@~+\[\]-]+", name)
        else quoted(name, limit)
    )


def cost(lines: Iterable[str]) -> int:
    return sum(size(line) + 1 for line in lines)


def fitting(lines: Iterable[str], limit: int) -> list[str]:
    """The leading lines that fit in `limit` bytes."""
    kept = []
    for line in lines:
        limit -= size(line) + 1
        if limit < 0:
            break
        kept.append(line)
    return kept


def when(condition: object, text: str) -> list[str]:
    """For an optional line or label."""
    return [text] if condition else []


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in white space."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def error_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if re.search(_ERROR, line[:400])]


def abridge(text: str, limit: int) -> str:
    """Long output cut to its start, its error lines and its end, with a word on what went."""
    if size(text) <= limit:
        return text
    start, end = head(text, limit * 3 // 8), tail(text, limit * 3 // 8)
    middle = text[len(start) : len(text) - len(end)]
    errors = fitting((clip(line, 400) for line in dict.fromkeys(error_lines(middle))), limit // 5)
    notice = (
        f"[moorline cut {size(middle):,} bytes here and kept "
        f"{counted(len(errors), 'error line')} from them]"
    )
    return "\n".join([start, notice, *errors, "[end of cut]", end])
