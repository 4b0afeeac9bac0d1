"""This module tells a stand-in or code from a value generated or chosen to be secret."""

import re
from typing import NamedTuple

JUDGED_BYTES = 200  # of a longer value, the start tells enough


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


_REFERENCE = re.compile(
    rb"""
      \$ (?: [A-Z_][A-Z0-9_]* | [a-z_][A-Za-z_]* \d? | \d ) (?: \W | $ )   # $NAME, $name, $1
    | \$\$? [({] | [#%]? \{ [{%]? [\w. ]* [}:(\[|] | \{\{ | \{$           # ${..}, {name}, {{ .. }}
    | %\w+% | %\(\w+\) | %[a-z]$ | @\w+@ | __\w+__$                       # %NAME%, %(name)s, %s
    | < [^>]* > | <[A-Za-z_%-]+$ | \[ [A-Za-z _-]+ (?: \] | $ )           # <name>, [hidden]
    | [:@!&*] [A-Za-z_]+ $ | ENC[(\[] | \$(?: 2[aby] | argon2 )           # :bound, !Ref; hashes
    """,
    re.VERBOSE,
)
_STAND_IN = re.compile(
    rb"""
      redacted | example | placeholder | change.?(?:me|it|this) | replace.?(?:me|with)
    | (?<![a-z]) (?: your | insert | todo | not.?a.?real ) | [_-]here$
    | \[ (?: \w-\w )+ [\w-]* \] [{+*]   # a regular expression for one
    | xxxx | \.\.\. | \*\*\* | \xe2\x80[\xa2\xa6]
    | ^ (?: test | fake | dummy | mock | sample | invalid | wrong ) [a-z_-]* \d{0,5} $
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What schemas, flags and logs put where a secret would be.
_KEYWORDS = frozenset(
    b"""true false null none nil undefined string text varchar required optional hidden masked
    empty unset missing default prompt stdin include omit enabled disabled yes bearer basic
    boolean number integer object secret token pass password passwd""".split()
)
_LOCATION = re.compile(
    rb"(?:.*\()?[a-z][a-z0-9+]*://|arn:|(?:~|\.{1,2})/|[A-Za-z]:\\|[\w./-]+\.(?:[a-z]{2,6}|p12)$"
)
_EXPRESSION = re.compile(
    rb"""
      [&*!@$(\[]* [A-Za-z_][\w.:?>$-]* !? (?: [(\[{] | <[A-Za-z] )   # a call, an index, a generic
    | [&*!@$]? [a-z_]\w* (?: (?: [?!]?\. | :: | -> ) [A-Za-z_]\w* )+ [!?]? $   # a member
    | [A-Za-z_]+ (?: (?: \. | :: ) [A-Za-z_]+ )+ $
    | [(\[{-]
    """,
    re.VERBOSE,
)
_PIECE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UNSPEAKABLE = re.compile(rb"^[^aeiouy]*$|[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouycpt]", re.IGNORECASE)
_HEXADECIMAL = re.compile(rb"(?=.*\d)(?=.*[a-f])[0-9a-f-]{16,}|(?=.*\d)(?=.*[A-F])[0-9A-F-]{16,}")
_TERM_OF_ART = re.compile(
    rb"(?:base|sha|md|utf|aes|rsa|hs|rs|es|ed|u?int|float|bytes|argon|pbkdf|oauth|x|ipv|rfc|iso"
    rb"|cve|scram-sha|hmac-?sha|pkcs|tls|python|win|v)[-_]?\d",
    re.IGNORECASE,
)
_WORDY = 0.55  # names have more of their characters in words than this, and random text fewer
_DENSE = 2.4  # and random text changes between cases and digits more often than this
_SHORTEST_GENERATED = 8
_SHORTEST_PASSWORD = 6
_SHORTEST_KEY = 16
_CHECKSUM_DIGITS = (40, 64)  # SHA-1 and SHA-256
_ALGORITHM = re.compile(
    rb"(?:argon2(?:id?|d)?|[bs]crypt|pbkdf2|scram|hmac|sha-?\d{1,3}|md5|[hre]s\d{3}|aes-?\d{3}"
    rb"|gcm|cbc|utf-?8|base64|[_-])+",
    re.IGNORECASE,
)


def is_stand_in(value: bytes) -> bool:
    """A stand-in is a reference to a secret, or something that shows where one goes."""
    if value.lower() in _KEYWORDS or len(set(value)) < 3 or _is_algorithm(value):
        return True
    return bool(_REFERENCE.match(value) or _STAND_IN.search(value))


def _is_algorithm(value: bytes) -> bool:
    return bool(_ALGORITHM.fullmatch(value))


def is_location(value: bytes) -> bool:
    is_path = value.startswith(b"/") or value.count(b"/") > 1
    return bool(_LOCATION.match(value)) or (is_path and not is_generated(value))


def is_expression(value: bytes) -> bool:
    if not _EXPRESSION.match(value):
        return False
    if re.fullmatch(rb"[a-z]\w*\.\w*[A-Z][a-z]{3}\w*[A-Z][a-z]{2,}", value):
        return True  # a module's class, however many digits their names have
    callee = re.split(rb"[(\[{]", value)[0]
    is_spelled_out = len(callee) > _SHORTEST_GENERATED and not re.search(rb"\d", callee)
    return is_spelled_out or value.endswith((b")", b"]", b"(", b"[")) or not is_generated(value)


def is_hexadecimal(value: bytes) -> bool:
    """Commits, checksums and UUIDs are hexadecimal, so only a name can make such a value secret."""
    return bool(_HEXADECIMAL.fullmatch(value))


def is_generated(value: bytes) -> bool:
    """Tells whether it is made of random characters rather than of words and numbers."""
    if is_hexadecimal(value):
        return True
    pieces = _PIECE.findall(value)
    length = sum(map(len, pieces))
    lettered = [piece for piece in pieces if not piece.isdigit()]
    if length < _SHORTEST_GENERATED or len(lettered) < 3:
        return False
    words = [piece for piece in lettered if len(piece) > 2 and not _UNSPEAKABLE.search(piece)]
    if len(lettered) == len(pieces) and value in (value.lower(), value.upper()):
        return False  # abbreviations, as in cfg_db_pwd
    return sum(map(len, words)) < _WORDY * length or length < _DENSE * len(pieces)


def is_labelled_hash(value: bytes) -> bool:
    """A labelled hash is some words and then a checksum, like a cache's key."""
    label, _, checksum = value.rpartition(b"-")
    fewest_words = 2 if len(checksum) in _CHECKSUM_DIGITS else 3
    return (
        len(label.split(b"-")) >= fewest_words
        and is_hexadecimal(checksum)
        and not is_hexadecimal(label)
    )


def is_chosen(value: bytes) -> bool:
    """Tells whether it has what people add to a word to make a password, and names seldom have."""
    if not re.search(rb"[A-Za-z]{2}", value) or _TERM_OF_ART.match(value):
        return False
    has_symbol = re.search(rb"\w[!@#$%^&*+]|[!@#$%^&*+]\w.*\d", value)
    has_digits_for_letters = len(re.findall(rb"[A-Za-z]\d+[a-z]", value)) > 1
    has_number = re.search(rb"[A-Za-z][._-]?\d{2,}(?:[._-]?[A-Za-z]+)?$|\d\w*[!@#$%&*]$", value)
    has_inner_number = re.fullmatch(rb"[A-Za-z][a-z]{3,}\d{1,4}[a-z]{4,}", value)
    return bool(has_symbol or has_digits_for_letters or has_number or has_inner_number)


def could_be_password(value: bytes) -> bool:
    """Judges a value where a password is likely, but a word or a name could stand too."""
    if len(value) < _SHORTEST_PASSWORD or b" " in value or not value.isascii():
        return False
    if is_stand_in(value) or is_location(value) or _TERM_OF_ART.match(value):
        return False
    if re.fullmatch(rb"[a-z]{12,}", value):
        return bool(_UNSPEAKABLE.search(value))
    is_made_up = re.fullmatch(rb"[a-z]{5,}\d|\w*[a-z]\d[a-z]{2}\w*|[A-Za-z]+(?:-\w+){3,}", value)
    has_every_kind = all(re.search(kind, value) for kind in (rb"[A-Z]", rb"[a-z]", rb"\d", rb"\W"))
    return bool(is_made_up) or has_every_kind or is_chosen(value) or is_generated(value)


def could_be_key(value: bytes) -> bool:
    if len(value) < _SHORTEST_KEY or not re.fullmatch(rb"[\w+/.~-]+=*", value):
        return False
    return is_generated(value) and not is_stand_in(value) and not is_location(value)
