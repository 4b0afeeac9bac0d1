"""This module finds a secret that was recognised once, when it comes again with no cue."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from moorline.text.secrets import Redactor

_SHORTEST = 6
_LONGEST = 4_000
_SHORTEST_NUMBER = 8
_LONGER_THAN_A_WORD = 16
_LONGER_THAN_A_NAME = 20
_FEW = 16  # up to this many values, looking for each is quicker than splitting a text into words
_WORD = re.compile(r"[A-Za-z0-9]+")
# What may be glued to a value's start: an escape such as \n or %3D, and the flag -p.
_GLUE = re.compile(r"(?:\\[nrt]|%[0-9A-F]{2}|-p)$")
_WORD_BEHIND_GLUE = re.compile(r"(?:\\[nrt]|%[0-9A-F]{2}|-p)([A-Za-z0-9]+)")


class SessionRedactor(Redactor):
    """Also removes every value that it has recognised before. They are held in memory only."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        super().__init__(tuple(patterns))
        self.kinds: dict[str, str] = {}  # of each value, in each of its spellings
        self._by_word: dict[str, list[str]] = {}  # the values, by their longest word

    def __call__(self, text: str) -> str:
        return self.without_known(super().__call__(text))

    def _recognised(self, value: bytes, kind: str) -> None:
        text = value.decode(errors="replace")
        if text not in self.kinds and _is_distinctive(value, kind):
            spellings = (text, unquote(text), quote(text, safe=""), json.dumps(text)[1:-1])
            self.add(dict.fromkeys(spellings, kind))

    def add(self, kinds: dict[str, str]) -> None:
        for value, kind in kinds.items():
            if value not in self.kinds and (words := _WORD.findall(value)):
                self.kinds[value] = kind
                self._by_word.setdefault(max(words, key=len), []).append(value)

    def without_known(self, text: str) -> str:
        """The longest go first, since one may be a part of another."""
        for value in sorted(self._candidates(text), key=len, reverse=True):
            text = _replaced(text, value, f"[redacted {self.kinds[value]}]")
        return text

    def known_kind_in(self, text: str) -> str | None:
        for value in self._candidates(text):
            if _replaced(text, value, "") != text:
                return self.kinds[value]
        return None

    def _candidates(self, text: str) -> list[str]:
        known: Iterable[str] = self.kinds
        if len(self.kinds) > _FEW:
            words = {*_WORD.findall(text), *_WORD_BEHIND_GLUE.findall(text)}
            known = [value for word in words for value in self._by_word.get(word, ())]
        return [value for value in known if value in text]


def _is_distinctive(value: bytes, kind: str) -> bool:
    """Tells whether it can only be the secret, unlike a password that is also a word or name."""
    from moorline.text.secrets import formats, values

    if not _SHORTEST <= len(value) <= _LONGEST or b"\n" in value:
        return False
    if any(formats.find(b" " + value)):
        return False  # it is recognised wherever it stands
    if value.isdigit():
        return len(value) >= _SHORTEST_NUMBER and len(set(value)) < len(value)
    if value.isalpha() and len(value) >= _LONGER_THAN_A_WORD and value.islower():
        return True
    if re.fullmatch(rb"[A-Za-z_. -]+", value) and not values.is_generated(value):
        is_phrase = kind in ("password", "recovery phrase") and b"_" not in value
        return is_phrase and len(value.replace(b" ", b"  ")) >= _LONGER_THAN_A_NAME
    return values.could_be_password(value[: values.JUDGED_BYTES])


def _replaced(text: str, value: str, mark: str) -> str:
    """Replaces a value only where it stands whole, and is no part of a longer word."""
    pieces, done = [], 0
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        before = text[max(start - 3, 0) : start]
        starts_a_word = not _is_joined(before[-1:], value[0]) or _GLUE.search(before)
        if starts_a_word and not _is_joined(value[-1], text[end : end + 1]):
            pieces += [text[done:start], mark]
            done = end
        start = text.find(value, max(start + 1, done))
    return "".join([*pieces, text[done:]])


def _is_joined(left: str, right: str) -> bool:
    return bool(left and right and _WORD.fullmatch(left + right))
