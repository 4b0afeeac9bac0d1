"""This module finds again where a string was erased, from the text around it alone."""

import json
import re
import zlib
from typing import NamedTuple

from moorline.text.literals import MARK

_CONTEXT = 12  # characters on each side. Marks that stand closer together share a gap
_EDGE = "\0" * _CONTEXT  # the context at either end of a text
_RUN = rf"{re.escape(MARK)}(?:.{{0,{_CONTEXT - 1}}}?{re.escape(MARK)})*"


class Gap(NamedTuple):
    """A gap holds checksums of its context. `repeats` counts earlier places after the same text."""

    before: int
    repeats: int
    after: int


def _checksums(padded: str) -> list[int]:
    """Returns for each position the checksum of the context that starts there."""
    starts = range(len(padded) - _CONTEXT + 1)
    return [zlib.crc32(padded[at : at + _CONTEXT].encode(errors="replace")) for at in starts]


def describe(erased: str) -> str:
    """Says where the marks stand in a text that has some."""
    padded = _EDGE + erased + _EDGE
    checksums, gaps = _checksums(padded), []
    outside: list[int] = []  # the checksums so far, less those that touch a gap
    done = 0
    for run in re.finditer(_RUN, padded, re.DOTALL):
        start = run.start() - _CONTEXT
        outside += checksums[done:start]
        gaps.append(Gap(checksums[start], outside.count(checksums[start]), checksums[run.end()]))
        done = run.end()
    return json.dumps(gaps, separators=(",", ":"))


def contents(text: str, description: str) -> list[str]:
    """Returns what another copy of the text has in those places, as far as they can be found."""
    padded = _EDGE + text + _EDGE
    checksums, found = _checksums(padded), []
    outside: list[int] = []
    done = 0
    for gap in map(Gap._make, json.loads(description)):
        try:
            start = checksums.index(gap.before, done)
            for _ in range(gap.repeats - outside.count(gap.before)):
                start = checksums.index(gap.before, start + 1)
            end = checksums.index(gap.after, start + _CONTEXT + 1)
        except ValueError:
            continue
        found.append(padded[start + _CONTEXT : end])
        outside += checksums[done:start]
        done = end
    return found
