"""This module gives a one-line excerpt back the lines that it had in the whole text."""

import re
import textwrap

_CUT = "…"
_LETTER = r"[^\W_]"
_FENCE = r"\s*(`{3,}(?!.*`)|~{3,})"
_TABLE_RULER = r"\s*\|?[ :]*-[ :-]*\|[ :|-]*"
_SMALL_GAP_CHARS = 200  # within one line, as where a link was shortened


def restored(excerpt: str, whole: str, *, is_markdown: bool) -> str:
    """Returns the excerpt as it was laid out, or as it is if it cannot be found in `whole`.

    In Markdown, a part of a table gets the table's head, and a part of a code block its fences.
    """
    spans = _spans(excerpt, whole)
    if not spans:
        return excerpt
    parts = []
    for start, end in spans:
        if is_markdown:
            parts.append(_as_markdown(whole, start, end))
        else:
            parts.append(textwrap.dedent(whole[start:end]))
    if whole[: spans[0][0]].strip():
        parts.insert(0, "")
    if whole[spans[-1][1] :].strip():
        parts.append("")
    text = parts[0]
    for part in parts[1:]:
        text = _with_cut(text, part, "\n\n" if is_markdown else "\n")
    return text.strip("\n")


def is_marked_up(text: str) -> bool:
    """Tells whether a text has a code block, a table or bold words, and so is surely Markdown."""
    return re.search(rf"(?m)^{_FENCE}|^{_TABLE_RULER}$|(?<!\S)\*\*\w.*\*\*", text) is not None


def _spans(excerpt: str, whole: str) -> list[tuple[int, int]]:
    """Finds each piece by its letters, since an excerpt loses white space and markup."""
    places = [match.start() for match in re.finditer(_LETTER, whole)]
    letters = "".join(whole[place] for place in places)
    spans: list[tuple[int, int]] = []
    position = 0
    for piece in excerpt.split(_CUT):
        if not (wanted := "".join(re.findall(_LETTER, piece))):
            continue
        first = letters.find(wanted, position)
        if first < 0:
            return []
        position = first + len(wanted)
        start, end = _widened(whole, places[first], places[position - 1] + 1)
        if spans and _is_small_gap(whole[spans[-1][1] : start]):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _is_small_gap(gap: str) -> bool:
    return not re.search(_LETTER, gap) or ("\n" not in gap and len(gap) <= _SMALL_GAP_CHARS)


def _widened(whole: str, start: int, end: int) -> tuple[int, int]:
    """Takes in the punctuation at both ends, and the whole of a table's row."""
    before = whole[:start].rpartition("\n")[2]
    after = whole[end:].partition("\n")[0]
    if _is_row(before) or not re.search(_LETTER, before):
        start -= len(before)
    else:
        start -= len(before.rpartition(" ")[2][-_SMALL_GAP_CHARS:])
    if _is_row(whole[:end].rpartition("\n")[2]) or not re.search(_LETTER, after):
        end += len(after)
    else:
        end += len(after.partition(" ")[0][:_SMALL_GAP_CHARS])
    if not re.search(_LETTER, whole[end:]):
        end = len(whole)
    return start, end


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _as_markdown(whole: str, start: int, end: int) -> str:
    earlier = whole[:start].split("\n")[:-1]
    lines = whole[start:end].split("\n")
    if fence := _open_fence(earlier):
        lines.insert(0, fence)
    elif _is_row(lines[0]):
        lines = _table_head(earlier) + lines
    if fence := _open_fence(lines):
        lines.append(fence)
    return textwrap.dedent("\n".join(lines))


def _open_fence(lines: list[str]) -> str:
    """Returns the fence of the code block in which the lines end, if they do."""
    opened = ""
    for line in lines:
        if not (fence := re.match(_FENCE, line)):
            continue
        if not opened:
            opened = fence[0]
        elif line.strip() == fence[1] and fence[1].startswith(opened.strip()):
            opened = ""
    return opened


def _table_head(earlier: list[str]) -> list[str]:
    first = len(earlier)
    while first and _is_row(earlier[first - 1]):
        first -= 1
    return earlier[first : first + 2]


def _with_cut(before: str, after: str, line_break: str) -> str:
    """Marks a cut beside a line of prose, or else on a line of its own."""
    last_line = before.rpartition("\n")[2]
    if before and not _is_row(last_line) and not re.match(_FENCE, last_line):
        return f"{before} {_CUT}{line_break}{after}"
    if re.match(r"(?:\*\*|`)?[^\W\d]", after):
        return f"{before}{line_break}{_CUT} {after}"
    return line_break.join([before, _CUT, after])
