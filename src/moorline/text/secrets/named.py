"""This module finds a value that a file's syntax ties to a name."""

import re
from functools import lru_cache

from moorline.text.secrets import values
from moorline.text.secrets.cues import Name, Says, words_of
from moorline.text.secrets.lines import BREAK, LINE_START
from moorline.text.secrets.values import JUDGED_BYTES, Secret

_QUOTE = rb"""\\{0,3}["'`]"""
_CLOSERS = rb"""(?:\\{0,3}["'`]|[\]*)]|\[\d*\]){0,3}"""
_GAP = rb"[ \t]{0,40}"

# What may stand between a name and its value. The first that fits is taken.
_CARRIERS = {
    # name: DB_PASSWORD, and below it value: §. Also key="Password" value="§"
    "pair": rb",?(?:%b%b| )(?:%b)?(?:value|default)(?:%b)? ?[:=] ?"
    % (BREAK, LINE_START, _QUOTE, _QUOTE),
    # getByLabel("Password").fill("§"), gh secret set PASSWORD --body §
    "given": rb"\.(?:fill|type|send_?keys|setvalue|set)\((?=%b)| --(?:body|value)[ =]" % _QUOTE,
    # API_KEY: str = "§"
    "typed": rb"(?:: ?| )[\w&'\[\]|<>?. ]{1,30}?= ?(?=%b)" % _QUOTE,
    # The value is on the next line, perhaps in a block.
    "below": rb" ?(?:=|:|\xef\xbc\x9a)(?:\*\*| [|>]-?| \\)?(?:%b){1,2}(?:```\w{0,9}%b)?%b"
    % (BREAK, BREAK, LINE_START),
    # A program asks, and shows its default: Secret Access Key [None]: §
    "answer": rb" [\[(][^\n\])]{0,40}[\])]: {1,9}",
    # ${DB_PASSWORD:-§}
    "default": rb":-",
    "assigned": rb"%b(?::=|=>|<-(?= )|\?=|={1,3}|:(?!:)|\xef\xbc\x9a)(?:\*\*)?%b" % (_GAP, _GAP),
    # getenv("DB_PASSWORD", "§"), env.TOKEN || "§", setPassword("§"), PASSWORD '§'
    "argument": rb"(?:, ?(?:default ?= ?)?| ?(?:\|\||\?\?|\?:) ?| or |\.unwrap_or\(|\(| )(?=%b)"
    % _QUOTE,
    # <password>§</password>, <key>Token</key><string>§</string>
    "element": rb"(?:</key>\s{0,40}<string)?>\s{0,40}(?:<!\[cdata\[)?"
    rb"(?=[^<\s]{1,999}\s{0,40}[<\]])",
    # | Password | § |
    "cell": rb"%b\|%b(?=[^\s|]{1,999}%b\|)" % (_GAP, _GAP, _GAP),
    # --password §, requirepass §
    "spaced": rb"[ \t]{1,40}",
}
_CARRIED = re.compile(
    rb"""%b(?:%b)(?:(?:[rbfu@]|\[\]byte\()?(?P<quote>%b))?(?=[^\s"'`]{4}|(?<=["'])\w+ )"""
    % (
        _CLOSERS,
        b"|".join(b"(?P<%b>%b)" % (name.encode(), part) for name, part in _CARRIERS.items()),
        _QUOTE,
    )
)
_BARE = re.compile(rb"""(?:[^\s"'`\\\x80-\xff<]|<(?!/))*""")
_NEXT_FIELD = re.compile(rb"[;&,] ?[A-Za-z_][\w ]{1,30}(?:=|$)|\]\]>")
_SCHEME = re.compile(rb"(?:bearer|basic|token|apikey|bot|key) +")
_IDENTIFIER = re.compile(rb"[&*]?[A-Za-z_]\w*[?!]?")
_CUE_WORDS = frozenset({"pass", "password", "passwd", "pwd", "secret", "token", "key", "auth"})
_SENTENCE = re.compile(rb"^[A-Z]|[.:?]$|\b(?:is|be|must|not|the|to|of|a|or|and|too)\b")
# As in { user: 'api', key: '§' }
_BESIDE_A_USER = re.compile(rb"""\b(?:user|username|login|domain)["']? ?[:=]>? ?["'][^{}]*$""")
_SHORTEST_PASSWORD = 4
_SHORTEST_SECRET = 8
_SHORTEST_KEY = 16
_LONGEST_QUOTED = 10_000


def after(raw: bytes, lower: bytes, name: Name) -> list[Secret]:
    carried = _CARRIED.match(lower, name.end)
    if not carried:
        return []
    start = carried.end()
    if scheme := _SCHEME.match(lower, start):
        start = scheme.end()
    quote = carried["quote"]
    end = _end_of_quoted(raw, start, quote) if quote else _end_of_bare(raw, start, JUDGED_BYTES)
    value = raw[start : min(end, start + JUDGED_BYTES)]
    if carried["element"] and value.startswith((b"@", b":")):
        return []  # in an address, <password> stands in for one
    says = name.says
    if says is Says.PERHAPS and quote and _BESIDE_A_USER.search(lower, _near(name), name.start):
        says = Says.GENERATED
    if not _is_secret(name.text, says, value, _carrier_of(carried, raw, name), bool(quote)):
        return []
    if not quote and end - start > JUDGED_BYTES // 2:
        end = _end_of_bare(raw, start, len(raw))
    return [Secret(start, end, name.kind)]


def _near(name: Name) -> int:
    return max(name.start - JUDGED_BYTES // 2, 0)


def _end_of_quoted(raw: bytes, start: int, quote: bytes) -> int:
    end = raw.find(quote, start, start + _LONGEST_QUOTED)
    if end < 0 or b"\n" in raw[start:end]:
        return _end_of_bare(raw, start, JUDGED_BYTES)
    return end


def _end_of_bare(raw: bytes, start: int, most: int) -> int:
    run = _BARE.match(raw, start, start + most)
    assert run
    value = run[0]
    if (field := _NEXT_FIELD.search(value)) and field[0].endswith((b"=", b">")):
        value = value[: field.start()]
    value = value.rstrip(b",;.:")
    for opener, closer in (b"()", b"[]", b"{}"):
        if opener not in value:
            value = value.rstrip(bytes([closer]))
    return start + len(value.rstrip(b",;"))


def _carrier_of(carried: re.Match[bytes], raw: bytes, name: Name) -> str:
    """Returns "literal" where the syntax leaves no doubt that the value is not code."""
    carrier = next(key for key in _CARRIERS if carried[key] is not None)
    is_variable = name.text.isupper()
    if name.text in (b"pass", b"Pass"):  # more often the verb
        return "assigned" if carrier == "assigned" else "loose"
    if carrier in ("given", "answer"):
        return "assigned"
    if carrier in ("pair", "typed", "element", "default"):
        return "literal"
    if carrier == "assigned":
        is_field = raw[name.start - 1 : name.start] in (b";", b"?", b"&")
        is_setting = is_variable or is_field or name.text.startswith(b"--")
        is_tight = carried[carrier] == b"=" or (is_variable and carried[carrier] == b": ")
        return "literal" if carried["quote"] or (is_setting and is_tight) else "assigned"
    if carrier == "argument" and is_variable and b"(" in raw[name.start - 3 : name.start]:
        return "literal"
    if carrier == "argument" and is_variable and carried[carrier] == b" ":
        return "literal"  # SQL's PASSWORD '§'
    if carrier == "spaced" and name.text.startswith(b"-"):
        return "assigned"
    return "loose"


@lru_cache(maxsize=1_024)
def _is_secret(name: bytes, says: Says, value: bytes, carrier: str, quoted: bool) -> bool:
    if len(value) < _SHORTEST_PASSWORD or values.is_stand_in(value) or values.is_location(value):
        return False
    if b" " in value:
        return says is Says.PASSWORD and carrier == "literal" and _is_passphrase(value)
    if not quoted and values.is_expression(value) and not _is_set_by_hand(name, value, carrier):
        return False
    if says is Says.PASSWORD:
        return _is_password(value, carrier)
    if says is Says.GENERATED:
        return _is_token(name, value, carrier)
    if len(value) < _SHORTEST_KEY or not values.is_generated(value) or b":" in value:
        return False
    if values.is_labelled_hash(value):
        return False
    is_plain_key = len(words_of(name)) == 1 and name.islower()
    return carrier != "loose" and not (is_plain_key and quoted and values.is_hexadecimal(value))


def _is_set_by_hand(name: bytes, value: bytes, carrier: str) -> bool:
    """In an environment file, what looks like a member or the start of a call is neither."""
    is_closed = value.endswith((b")", b"]", b"(", b"["))
    return carrier == "literal" and name.isupper() and values.is_chosen(value) and not is_closed


def _is_passphrase(value: bytes) -> bool:
    return not _SENTENCE.search(value) and _CUE_WORDS.isdisjoint(words_of(value))


def _names_a_secret(value: bytes) -> bool:
    """Tells whether the value is a variable or a label, like `hashed_password`."""
    is_plain = re.fullmatch(rb"[A-Za-z_.:/+-]+\d?", value)
    return bool(is_plain) and not _CUE_WORDS.isdisjoint(words_of(value))


def _is_password(value: bytes, carrier: str) -> bool:
    if (
        value.endswith(b"()")
        or _names_a_secret(value)
        or re.fullmatch(rb"[A-Z]+(?:_[A-Z]+)+|.*[|\x80-\xff].*[a-z]:.*", value)
    ):
        return False
    if carrier == "literal":
        return value.isascii() or values.is_chosen(value)
    if values.is_generated(value) or values.is_chosen(value):
        return carrier == "assigned" or len(value) >= _SHORTEST_SECRET
    if carrier == "loose":
        return False
    if _IDENTIFIER.fullmatch(value):
        return bool(re.fullmatch(rb"[a-z]{5,}\d|[A-Za-z]+\d[a-z]{2}\w*", value))
    return bool(re.fullmatch(rb"\d{6,}|\w+(?:-\w+){2,}", value))


def _is_token(name: bytes, value: bytes, carrier: str) -> bool:
    if len(value) < _SHORTEST_SECRET or not value.isascii():
        return False
    if values.is_generated(value):
        return len(value) >= _SHORTEST_KEY or carrier == "literal"
    if carrier == "loose":
        return False
    if b"secret" in name.lower():  # people make these up as they do passwords
        is_set = carrier == "literal" and name.isupper() and not _names_a_secret(value)
        return is_set or values.is_chosen(value)
    is_long_word = value.isalnum() and len(value) >= 2 * _SHORTEST_KEY
    return carrier == "literal" and (is_long_word or (name.isupper() and values.is_chosen(value)))
