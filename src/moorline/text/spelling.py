"""This module corrects spelling, for search, resolve and relay."""

import difflib
import re
from itertools import islice

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_SCRIPT_SIZE = 24
_CLOSE = 0.8
_SLIPS = 2
_ANCHOR_CHARS = 5
_ANCHORS = 20  # places compared in one event
_CLOSE_NAME = 0.84  # stricter, since the names of one project resemble each other


def slips(word: str) -> list[str]:
    """Returns each spelling with one letter added, dropped, changed or swapped, past the first."""
    word = word.lower()
    letters = _LATIN if word.isascii() else _alphabet_of(word)
    found = []
    for place in range(1, len(word) + 1):
        before, after = word[:place], word[place:]
        found += [before + after[1:2] + after[:1] + after[2:], before + after[1:]]
        for letter in letters:
            found += [before + letter + after, before + letter + after[1:]]
    return [slip for slip in dict.fromkeys(found) if slip != word]


def _alphabet_of(word: str) -> str:
    """A script's small letters lie together in Unicode."""
    if any(map(str.isascii, word)):
        return _LATIN
    nearby = map(chr, range(ord(min(word)) - _SCRIPT_SIZE, ord(max(word)) + _SCRIPT_SIZE))
    return "".join(filter(str.islower, nearby))


def closest(name: str, known: list[str]) -> list[str]:
    """Returns up to two known names that `name` may be a misspelling of."""
    close = difflib.get_close_matches(name, known, 2, _CLOSE_NAME)
    # p3c2 and p3c3 are different things, not different spellings.
    return [other for other in close if re.findall(r"\d", other) == re.findall(r"\d", name)]


def position_in(whole: str, text: str) -> int:
    """Finds a misspelling of `whole`, or gives -1. One slip leaves its start or its end intact."""
    piece = min(len(whole) // 2, _ANCHOR_CHARS)
    for match in islice(re.finditer(re.escape(whole[:piece]), text), _ANCHORS):
        following = _letters(text[match.start() : match.end() + 2 * len(whole)])
        if _is_close(whole, following[: len(whole)]):
            return match.start()
    for match in islice(re.finditer(re.escape(whole[-piece:]), text), _ANCHORS):
        start = max(match.end() - len(whole) - _SLIPS, 0)
        if _is_close(whole, _letters(text[start : match.end()])[-len(whole) :]):
            return start
    return -1


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _is_close(whole: str, nearby: str) -> bool:
    matcher = difflib.SequenceMatcher(None, whole, nearby)
    needed = max(_CLOSE, 1 - _SLIPS / len(whole))
    return matcher.quick_ratio() >= _CLOSE and matcher.ratio() >= needed
