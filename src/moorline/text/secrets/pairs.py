"""This module finds a password known only by the user name before it, in prose or a call."""

import re
from collections.abc import Iterator

from moorline.text.secrets import lines, values
from moorline.text.secrets.values import Secret

_REACH = 160  # bytes from a cue to the end of its pair
_CALL = rb"(?P<call>\w{0,30}(?:\.\w{1,12}|::new)?\()"
_CALL_OR_SENTENCE = rb"(?:%b|(?=s?[:*)]{0,3}\s|s?=))" % _CALL
# Each is sought only in text that holds its stem, which is much quicker to find.
_CUES = {
    stem: re.compile(re.escape(stem) + rest)
    for stem, rest in (
        (b"log", rb"(?:ged |ging | )?[io]n" + _CALL_OR_SENTENCE),
        (b"sign", rb"[ _-]?in" + _CALL_OR_SENTENCE),
        (b"cred", rb"(?:s|ential)" + _CALL_OR_SENTENCE),
        (b"account", _CALL_OR_SENTENCE),
        (b"auth", _CALL_OR_SENTENCE),
        (b"user/p", rb"\w{0,9}" + _CALL_OR_SENTENCE),
        (b"connect", _CALL),
        (b"bind", _CALL),
        (b"new ", rb"(?:pdo|mysqli|sequelize)" + _CALL),
        (b"user(", rb"(?P<call>)"),
    )
}
# These names need no cue before them.
_USUAL_USERS = {user: re.compile(user + rb"(?= / |:[^\s:])") for user in (b"admin", b"root")}
LITERALS = (*_CUES, *_USUAL_USERS)
_USER = rb"[A-Za-z][\w.@+\\-]{1,60}"
# As in "admin / §", "deploy:§" and "as admin with §".
_SAID = re.compile(
    rb"""(?<![^\s(`"'*=])(%b)[`"'*]{0,2}( / |:|/| \| |, | with | and )[`"'*]{0,2}"""
    rb"""([^\s"'`\\\x80-\xff]{6,80})""" % _USER
)
_ANOTHER_THING = re.compile(
    rb"(?i)(?:id|sha\d*|commit|hash|version|port|branch|tag|image|at|on|in|is|code|error|request"
    rb"|trace|session|user|username|name|feat|feature|fix|chore|arn|urn)"
)
_NO_PASSWORD = re.compile(
    rb"[A-Z]+-\d+.*|[0-9a-f-]+|v?\d[\d.:TZ-]*\w*|.*(?:@\w+\.\w|\w[/=:]\w|\.\w+:\d|_\w+_).*"
    rb"|[a-z]+(?:[-_.][a-z0-9]+)+"
)

_SPACE = rb"(?:%b%b| ?)" % (lines.BREAK, lines.LINE_START)
# As in login("ann", "§") and connect(url, "ann", "§", "shop").
_ARGUMENT = re.compile(
    rb"""%b(?:\\?(["'])([^"'\n\\]{0,200})\\?\1|(?:some\()?[\w.$@]{1,60})%b([,)])"""
    % (_SPACE, _SPACE)
)
_MOST_ARGUMENTS = 5


def find(raw: bytes, lower: bytes, held: set[bytes]) -> Iterator[Secret]:
    """`held` has those of `LITERALS` that are in the text."""
    yield from _after_usual_users(raw, lower, held)
    for stem, pattern in _CUES.items():
        for cue in pattern.finditer(lower) if stem in held else ():
            search = _in_call if cue["call"] is not None else _in_sentence
            if secret := search(raw, cue.end()):
                yield secret


def _after_usual_users(raw: bytes, lower: bytes, held: set[bytes]) -> Iterator[Secret]:
    for user, pattern in _USUAL_USERS.items():
        for found in pattern.finditer(lower) if user in held else ():
            pair = _SAID.match(raw, found.start())
            if pair and (secret := _of_pair(pair)):
                yield secret


def _in_sentence(raw: bytes, position: int) -> Secret | None:
    limit = position + _REACH
    line_end = raw.find(b"\n", position, limit)
    if line_end >= 0 and not raw.endswith((b":", b":\r", b":**"), position, line_end):
        limit = line_end
    while pair := _SAID.search(raw, position, limit):
        position = pair.end(2)
        if secret := _of_pair(pair):
            return secret
    return None


def _of_pair(pair: re.Match[bytes]) -> Secret | None:
    value = pair[3].rstrip(b".,;:)?*")
    is_code = pair[2] == b":" and (pair.end(1) < pair.start(2) or value.startswith(b":"))
    if is_code or _ANOTHER_THING.fullmatch(pair[1]) or not _is_password(value, pair[2]):
        return None
    return Secret(pair.start(3), pair.start(3) + len(value), "password")


def _is_password(value: bytes, separator: bytes) -> bool:
    if _NO_PASSWORD.fullmatch(value) and not (separator == b" / " and values.is_chosen(value)):
        return False
    if not values.could_be_password(value) or values.is_expression(value):
        return False
    if separator == b" / ":
        return bool(re.search(rb"[\d!@#$%&]", value)) or values.is_generated(value)
    is_mixed = value not in (value.lower(), value.upper()) and bool(re.search(rb"\d", value))
    if separator == b":":
        return is_mixed or values.is_chosen(value)
    return is_mixed and (values.is_chosen(value) or values.is_generated(value))


def _in_call(raw: bytes, position: int) -> Secret | None:
    follows_a_name = False
    for _ in range(_MOST_ARGUMENTS):
        argument = _ARGUMENT.match(raw, position)
        if not argument:
            return None
        value = argument[2]
        if follows_a_name and value and _is_passed_password(value):
            return Secret(*argument.span(2), "password")
        if argument[3] == b")":
            return None
        follows_a_name = value is None or bool(re.fullmatch(rb"[\w.@+=, -]{2,}", value))
        position = argument.end()
    return None


def _is_passed_password(value: bytes) -> bool:
    if _NO_PASSWORD.fullmatch(value) and not values.is_chosen(value):
        return False
    is_address = re.search(rb"@[\w-]+\.\w|:\d+$|^[a-z]+(?:[-_][a-z]*\d*)+$", value)
    return not is_address and values.could_be_password(value)
