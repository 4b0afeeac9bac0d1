"""This module says which of many literals a text holds, without a pass over it for each."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse

_ONLY_LETTERS = bytes(byte if ord("a") <= byte <= ord("z") else ord(" ") for byte in range(256))
_REMEMBERED_WORDS = 50_000


def _words(lower: bytes) -> list[bytes]:
    return lower.translate(_ONLY_LETTERS).split()


class Sieve:
    """A text can hold a literal only if one of its words holds that literal's longest word.

    The same words come again and again, so each is looked through once.
    """

    def __init__(self, literals: Iterable[bytes]) -> None:
        self._wordless: list[bytes] = []
        self._by_word: dict[bytes, list[bytes]] = {}
        for literal in set(literals):
            longest = max(_words(literal), key=len, default=b"")
            if len(longest) > 1:
                self._by_word.setdefault(longest, []).append(literal)
            else:
                self._wordless.append(literal)
        self._plain: set[bytes] = set()  # words that suggest no literal
        self._any_word = re.compile(b"|".join(self._by_word))
        self._suggested_by = lru_cache(maxsize=_REMEMBERED_WORDS)(self._suggested)

    def found_in(self, lower: bytes) -> set[bytes]:
        """Returns exactly the literals that are in a lower-cased text."""
        if len(self._plain) > _REMEMBERED_WORDS:
            self._plain.clear()
        telling = set(filterfalse(self._plain.__contains__, _words(lower)))
        possible = set(self._wordless).union(*map(self._suggested_by, telling))
        return {literal for literal in possible if lower.find(literal) >= 0}

    def _suggested(self, word: bytes) -> tuple[bytes, ...]:
        if not self._any_word.search(word):
            self._plain.add(word)
            return ()
        held = [part for part in self._by_word if word.find(part) >= 0]
        return tuple(literal for part in held for literal in self._by_word[part])
