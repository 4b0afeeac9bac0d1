"""A passage is what search indexes: a run of sentences or lines that holds about one point."""

import re
from functools import lru_cache

PROSE_KINDS = ("message", "plan", "summary")
# In the index a passage's row is its event's id, shifted to make room for its own number.
PASSAGE_BITS = 10
_SHORTEST, _USUAL, _LONGEST = 100, 260, 420  # characters
# Where a passage may end, the best place first. Stored indexes depend on these patterns, so they
# do not follow the sentence splitter.
_BREAKS = (r"\n\s*\n", r"\n", r"[.!?][)\"'*]* |[。！？]")


@lru_cache(maxsize=256)
def split(text: str) -> list[str]:
    """Returns passages that join to give the text again. The index depends on where they end."""
    passages, start = [], 0
    while len(text) - start > _USUAL:
        end = _end(text, start)
        passages.append(text[start:end])
        start = end
    if start < len(text):
        passages.append(text[start:])
    return passages


def _end(text: str, start: int) -> int:
    breaks = list(map(re.compile, _BREAKS))
    for pattern in breaks:
        if found := list(pattern.finditer(text, start + _SHORTEST, start + _USUAL)):
            return found[-1].end()
    later = [pattern.search(text, start + _SHORTEST, start + _LONGEST) for pattern in breaks]
    if ends := [found.end() for found in later if found]:
        return min(ends)
    if len(text) - start <= _LONGEST:
        return len(text)
    return text.rfind(" ", start + _SHORTEST, start + _USUAL) + 1 or start + _USUAL
