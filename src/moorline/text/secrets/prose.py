"""This module finds a value near a cue, in a sentence of any language.

No grammar is known here, so the value has to look like a secret on its own.
"""

import re

from moorline.text.secrets import lines, values
from moorline.text.secrets.cues import Name, Says
from moorline.text.secrets.values import JUDGED_BYTES, Secret

_REACH = 100  # bytes between a cue and its value
_SHORTEST_PASSWORD = 7
_SHORTEST_KEY = 20
_WORD = re.compile(rb"""[^\s"'`\\\x80-\xff]+""")
_COULD_BE_ONE = re.compile(rb"[A-Za-z][!@#$%^&*+._-]?\d|\d[A-Za-z]|[a-z][A-Z]{2}|[a-z][!@#$%&]\w")
_IN_A_SENTENCE = re.compile(rb"[(*]*[\w@./-]*[)*,:.?!]*|[-=]>")
_NEXT_LINE = re.compile(
    rb"(?:%b%b(?:```\w{0,9})?){1,4}(\S+)[ \t]*(?:\r?\n|\Z)" % (lines.BREAK, lines.LINE_START)
)
_OTHER_THING = re.compile(
    rb"\b(?:commit|sha\d*|hash|id|uuid|fingerprint|checksum|digest|version|ticket|branch|request"
    rb"|session|user|username|public|in|see)\W*$",
    re.IGNORECASE,
)
_JUST_BEFORE = re.compile(
    rb"""([^\s"'`]+)["'`]? (?:as |is |for |\()(?:the |my |a |our )?(?:\w+ )?$"""
)
_PATH_WITH_A_HASH = re.compile(rb"/[0-9a-f]{16,}(?:$|[-./])|^/(?:[a-z.][a-z-]+|Users)/")
_NOT_A_PASSWORD = re.compile(rb"[A-Z]+-\d+|#\d+|.*(?:@\w+\.\w|\w[/=]\w|\.\w+:\d|_\w+_).*")


def around(raw: bytes, name: Name) -> list[Secret]:
    is_word = name.text.isalpha() or not name.text.isascii() or name.text[-4:].lower() == b"-key"
    if not is_word or name.text.lower() in (b"pass", b"auth", b"keys", b"pwd"):
        return []
    if raw[name.end : name.end + 2] == b" |":
        return []  # a table's heading
    found = _later(raw, name) or _earlier(raw, name)
    return [found] if found else []


def _later(raw: bytes, name: Name) -> Secret | None:
    if raw[name.end : name.end + 1] in b"([=]_.;/\"'" and name.text.isascii():
        return None  # code, a path, or the mark of an earlier redaction
    limit = name.end + _REACH + JUDGED_BYTES
    line_end = raw.find(b"\n", name.end, limit)
    if line_end < 0:
        return _first_in(raw, name, name.end, limit)
    if secret := _first_in(raw, name, name.end, line_end):
        return secret
    alone_below = _NEXT_LINE.match(raw, line_end, limit)
    if not alone_below:
        return None
    secret = _first_in(raw, name, *alone_below.span(1))
    return secret if secret and _is_a_sentence(raw, name.end, line_end) else None


def _is_a_sentence(raw: bytes, start: int, end: int) -> bool:
    if end - start > _REACH or _OTHER_THING.search(raw, max(start, end - 16), end):
        return False
    return all(map(_IN_A_SENTENCE.fullmatch, _WORD.findall(raw, start, end)))


def _first_in(raw: bytes, name: Name, start: int, limit: int) -> Secret | None:
    if not _COULD_BE_ONE.search(raw, start, limit):
        return None
    if raw[max(name.start - 7, 0) : name.start].lower() == b"public ":
        return None
    for word in _WORD.finditer(raw, start, limit):
        if word.start() > start + _REACH:
            break
        is_other = _OTHER_THING.search(raw, max(name.end, word.start() - 16), word.start())
        if not is_other and (secret := _secret_at(raw, word.start(), name)):
            return secret
        if not _IN_A_SENTENCE.fullmatch(word[0]):
            break
    return None


def _earlier(raw: bytes, name: Name) -> Secret | None:
    """Finds a value before its cue, as in "use § as the password"."""
    near = raw[max(name.start - 24, 0) : name.start]
    if b"s " not in near and b" for " not in near and b" (" not in near:
        return None
    word = _JUST_BEFORE.search(raw, max(name.start - _REACH, 0), name.start)
    return _secret_at(raw, word.start(), name) if word else None


def _secret_at(raw: bytes, start: int, name: Name) -> Secret | None:
    word = _WORD.match(raw, start, start + JUDGED_BYTES)
    if not word:
        return None
    value = word[0].lstrip(b"(*:")
    start = word.end() - len(value)
    value = value.rstrip(b".,;:)?*")
    if not _looks_secret(value, name.says):
        return None
    if len(word[0]) == JUDGED_BYTES and (whole := _WORD.match(raw, start)):
        return Secret(start, whole.end(), name.kind)
    return Secret(start, start + len(value), name.kind)


def _looks_secret(value: bytes, says: Says) -> bool:
    if len(value) < (_SHORTEST_PASSWORD if says is Says.PASSWORD else _SHORTEST_KEY):
        return False
    if values.is_stand_in(value) or values.is_location(value) or values.is_expression(value):
        return False
    if says is Says.PASSWORD:
        if _NOT_A_PASSWORD.fullmatch(value) or re.fullmatch(rb"[0-9a-f]{7,12}|\w+[a-z]!", value):
            return values.is_chosen(value) and value.endswith(b"!") and not value[:-1].isalpha()
        return values.is_chosen(value) or values.is_generated(value)
    if values.is_labelled_hash(value) or _PATH_WITH_A_HASH.search(value):
        return False
    if says is Says.PERHAPS and values.is_hexadecimal(value) and len(value) != 32:
        return False
    return bool(re.fullmatch(rb"[\w+/.~-]+=*", value)) and values.is_generated(value)
