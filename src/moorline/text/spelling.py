"""This module corrects spelling, for search, resolve and relay."""

import difflib
import re
from functools import cache
from itertools import islice

_LATIN = "abcdefghijklmnopqrstuvwxyz"
_SCRIPT_SIZE = 24
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_SOUND_ALIKE = ("aeiouy", "cks", "stz")
_SHORTEST_MEANT = 5
_SHORTEST_CHANGED = 7  # one letter turns a shorter name into another: redis, redid
_SHORTEST_HALF = 3
_CLOSE = 0.8
_SLIPS = 2
_ANCHOR_CHARS = 5
_ANCHORS = 20  # places compared in one event
_CLOSE_NAME = 0.84  # stricter, since the names of one project resemble each other


def slips(word: str) -> list[str]:
    """Returns what someone who typed `word` may have meant, if they made one usual slip.

    That is a letter or a space left out, two letters swapped, or a stray or wrong letter that lies
    or sounds near the right one. The first letter is taken to be right.
    """
    word = word.lower()
    letters = _LATIN if word.isascii() else _alphabet_of(word)
    found = []
    for place in range(1, len(word)):
        before, typed, after = word[:place], word[place], word[place + 1 :]
        found.append(before + after[:1] + typed + after[1:])
        found += [before + letter + typed + after for letter in letters]
        if any(_is_near(typed, beside) for beside in before[-1] + after[:1]):
            found.append(before + after)
        if len(word) >= _SHORTEST_CHANGED or not word.isascii():
            found += [before + letter + after for letter in letters if _is_near(typed, letter)]
        if _SHORTEST_HALF <= place <= len(word) - _SHORTEST_HALF:
            found.append(f"{before} {typed}{after}")
    found += [word + letter for letter in letters]
    return [slip for slip in dict.fromkeys(found) if slip != word and len(slip) >= _SHORTEST_MEANT]


@cache
def _is_near(typed: str, meant: str) -> bool:
    if not (typed in _LATIN and meant in _LATIN):
        return True  # nothing is known of other keyboards
    if any(typed in group and meant in group for group in _SOUND_ALIKE):
        return True
    (row, column), (other_row, other_column) = _key(typed), _key(meant)
    return abs(row - other_row) <= 1 and abs(column - other_column) <= 1


def _key(letter: str) -> tuple[int, int]:
    return next((row, keys.index(letter)) for row, keys in enumerate(_KEYBOARD) if letter in keys)


def is_english(word: str) -> bool:
    return word.lower() in _english()


@cache
def _english() -> set[str]:
    from spellchecker import SpellChecker  # 0.2 s, so ask only about a word that may be respelled

    return set(SpellChecker())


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
