"""This module skips what a viewer, a search or a diff puts before each line of a file."""

import re
from collections.abc import Iterator

# As in "  12→", "12<tab>", "12 | ", "app.yml:12:", "12-", and a diff's "+" or "-".
_NUMBER = rb"(?:[ \t]{0,9}|[\w./-]{1,120}+:)\d{1,6}(?:\t|\xe2\x86\x92|:|-(?!\d)| [|+-]| (?= ))"
GUTTER = rb"(?:%b)?[+>-]?" % _NUMBER
BREAK = rb"[ \t]{0,9}(?:\r?\n|\\n)"
LINE_START = GUTTER + rb"[ \t]{0,40}"

_GUTTER = re.compile(GUTTER)
_LONGEST_LINE = 10_000


def start_of(raw: bytes, position: int, reach: int) -> int | None:
    """Returns where the line starts behind its gutter, or None if that is beyond `reach`."""
    start = raw.rfind(b"\n", max(position - reach, 0), position) + 1
    if position - start > reach:
        return None
    return _behind_gutter(raw, start, position)


def below(raw: bytes, position: int, most: int) -> Iterator[tuple[int, bytes]]:
    """Yields the offset and text of each of the next lines, less its gutter."""
    end = raw.find(b"\n", position, position + _LONGEST_LINE)
    for _ in range(most):
        if end < 0:
            return
        start = end + 1
        end = raw.find(b"\n", start, start + _LONGEST_LINE)
        stop = end if end >= 0 else min(len(raw), start + _LONGEST_LINE)
        start = _behind_gutter(raw, start, stop)
        yield start, raw[start:stop].rstrip()


def _behind_gutter(raw: bytes, start: int, stop: int) -> int:
    gutter = _GUTTER.match(raw, start, stop)
    assert gutter
    return gutter.end()
