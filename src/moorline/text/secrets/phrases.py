"""This module finds secrets with spaces in them: app passwords and wallets' recovery phrases."""

import re
from collections.abc import Iterator

from moorline.text.secrets import values
from moorline.text.secrets.cues import Name, Says
from moorline.text.secrets.values import Secret

_REACH = 120  # bytes between a cue and its value
# Google's are four groups of four letters, and WordPress's six groups with digits too.
_GROUPS = re.compile(rb"(?<![\w-])[A-Za-z0-9]{4}([ -])[A-Za-z0-9]{4}(?:\1[A-Za-z0-9]{4}\b){2,4}")
_SPEAKABLE = re.compile(
    rb"(?:[^aeiouyq]|[bcfgps]l|[bcdfgptw]r|[cstw]h|s[ckmnptw]|kn|tw|qu)?[aeiouy]{1,2}"
    rb"(?:[^aeiouyqj]{1,2}[aeiouy]s?|[^aeiouyqj]s?|[lnr][^aeiouyqjxzvw]|ck|[cfpsx]t|[cgst]h|mp|sk)?"
)
WALLET_CUES = (b"mnemonic", b"seed", b"phrase", b"recovery words")
# Twelve to twenty-four words of a list whose words have three to eight letters.
_WORDS = re.compile(rb"""[:="'`\n(]\s{0,9}((?:[a-z]{3,8},? ){11,23}[a-z]{3,8})\b(?! [a-z])""")
_SAID_WORDS = re.compile(rb" is ((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b(?! [a-z])")
_OF_A_SENTENCE = frozenset(b"the and for with are was not from has its test".split())


def app_password(raw: bytes, name: Name) -> list[Secret]:
    if name.says is not Says.PASSWORD:
        return []
    for groups in _GROUPS.finditer(raw, name.end, name.end + _REACH):
        parts = groups[0].lower().split(groups[1])
        odd = [part for part in parts if not part.isdigit() and not _SPEAKABLE.fullmatch(part)]
        is_in_uuid = groups[1] == b"-" and values.is_hexadecimal(groups[0])
        if 2 * len(odd) >= len(parts) and not is_in_uuid and not values.is_stand_in(groups[0]):
            return [Secret(*groups.span(), "password")]
    return []


def recovery_phrases(raw: bytes, lower: bytes, held: set[bytes]) -> Iterator[Secret]:
    """`held` has those of `WALLET_CUES` that are in the text."""
    for cue in held.intersection(WALLET_CUES):
        start = lower.find(cue)
        while start >= 0:
            limit = start + _REACH + values.JUDGED_BYTES + 24
            found = _WORDS.search(raw, start, limit) or _SAID_WORDS.search(raw, start, limit)
            if found and found.start() < start + _REACH:
                words = found[1].split()
                if len(words) % 3 == 0 and _OF_A_SENTENCE.isdisjoint(words):
                    yield Secret(*found.span(1), "recovery phrase")
            start = lower.find(cue, start + len(cue))
