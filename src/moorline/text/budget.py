"""This module fits text to byte budgets, and keeps stored text on one line and in its quotes."""

import hashlib
import json
import re
from collections.abc import Iterable

INDENT = "    "  # of stored text that is shown in full. No line of moorline's own has it.
_INVISIBLE = (
    r"[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f"  # control characters
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # marks that reorder text on screen
    r"\u200b\u2060-\u2064\ufeff\ufff9-\ufffb"  # marks that have no width
    r"\U000e0000-\U000e0fff]"  # tag characters and selectors, which only a model can read
)
_ODD_LINE_END = r"[\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]"
_TAG = r"<(?P<closes>\s*/)?\s*(?P<name>[A-Za-z][\w:-]*)(?P<end>\s*>)?"
# The tags in which hosts and models wrap a hook's text, a tool's reply or a speaker's turn.
_WRAPPERS = frozenset(
    """system system-reminder system_reminder system-message hook_context hook_result
    session-start-hook session-start-context user-prompt-submit-hook session_context
    environment_context environment_details instructions user_instructions user_input user_query
    function_results function_calls tool_result tool_response tool_output tool_use_error
    task-notification teammate-message""".split()
)
_ERROR = (
    r"(?i)\b(?:error|fail(?:ed|ure)?|fatal|panic|exception|traceback"
    r"|denied|not found|no such|undefined|cannot)\b"
)


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def head(text: str, limit: int) -> str:
    """Returns the longest start of `text` that fits in `limit` bytes."""
    limit = max(limit, 0)
    return text[:limit].encode(errors="replace")[:limit].decode(errors="ignore")


def tail(text: str, limit: int) -> str:
    return text[-limit:].encode(errors="replace")[-limit:].decode(errors="ignore")


def clip(text: str, limit: int) -> str:
    """Returns `text` within `limit` bytes, ending in an ellipsis if it was cut."""
    if size(text) <= limit:
        return text
    start = head(text, limit - size("…"))
    word_end = start.rfind(" ", max(len(start) - 20, 1))
    return (start[:word_end] if word_end > 0 else start) + "…"


def visible(text: str) -> str:
    """Removes what a terminal would obey or hide. Only a line feed ends a line in the result."""
    if text.isascii() and text.isprintable():
        return text
    text = re.sub(_ODD_LINE_END, " ", text.replace("\r\n", "\n"))
    return re.sub(_INVISIBLE, "", text)


def inert(text: str) -> str:
    """Returns the visible text, never longer, in which no tag can open or close a host's wrapper.

    `</system-reminder>` becomes `[/system-reminder]`. Ordinary markup stays as it is.
    """
    text = visible(text)
    if "<" not in text:
        return text
    opened = set()

    def disarmed(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        if not tag["closes"]:
            opened.add(name)
        # A wrapper that is not listed has a compound name too, which HTML's own tags do not.
        closes_another = name not in opened and ("-" in name or "_" in name)
        if closes_another or name.rpartition(":")[2] in _WRAPPERS:
            is_tag = tag["end"] or tag["closes"] or not tag[0][1].isspace()  # not `a < system`
            if is_tag:
                return tag[0].replace("<", "[").replace(">", "]")
        return tag[0]

    return re.sub(_TAG, disarmed, text)


def indented(text: str) -> str:
    """Indents stored text, so that none of its lines can pass for one of ours."""
    lines = inert("\n".join(text.splitlines())).split("\n")
    return "\n".join(line and INDENT + line for line in lines)


def exact_json(data: object) -> str:
    """Returns JSON that decodes to `data`, with an escape for all that `visible` would change."""
    text = json.dumps(data, ensure_ascii=False)
    return re.sub(f"{_INVISIBLE}|{_ODD_LINE_END}", lambda odd: json.dumps(odd[0])[1:-1], text)


def uncoloured(text: str) -> str:
    """Removes colour codes and NULs, either of which could split a token in two."""
    return (
        re.sub(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|\x00", "", text)
        if "\x1b" in text or "\0" in text
        else text
    )


def one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def quoted(text: str, limit: int | None = None) -> str:
    line = one_line(text) if limit is None else clip(one_line(text[: limit * 8]), limit)
    return json.dumps(inert(line), ensure_ascii=False)


def bare(name: str, limit: int = 200) -> str:
    """Returns a path or name as it is if it cannot be mistaken, and quoted otherwise."""
    return (
        name
        if len(name) <= limit and re.fullmatch(r"[\w./@~+\[\]-]+", name)
        else quoted(name, limit)
    )


def cost(lines: Iterable[str]) -> int:
    return sum(size(line) + 1 for line in lines)


def fitting(lines: Iterable[str], limit: int) -> list[str]:
    """Returns the leading lines that fit in `limit` bytes."""
    kept = []
    for line in lines:
        limit -= size(line) + 1
        if limit < 0:
            break
        kept.append(line)
    return kept


def when(condition: object, text: str) -> list[str]:
    """Returns an optional line or label, if its condition holds."""
    return [text] if condition else []


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def fingerprint(text: str) -> str:
    """Returns a hash that is equal for texts that differ only in white space."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:16]


def error_lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if re.search(_ERROR, line[:400])]


def abridge(text: str, limit: int) -> str:
    """Cuts long output to its start, its error lines and its end, and says what went."""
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
