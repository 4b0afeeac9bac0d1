"""This module finds credentials known by their place: in a URL, a header or a command."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from moorline.text.secrets import values
from moorline.text.secrets.values import JUDGED_BYTES, Secret


class _Place(NamedTuple):
    """`pattern` is for lower-cased text that holds `literal`. Its group is the secret."""

    kind: str
    literal: bytes
    pattern: bytes
    fits: Callable[[bytes], bool] = bool


_SLASHES = rb":(?://|\\/\\/)"
_USER_AND_PASSWORD = rb"""["'][^\s"']{1,80}["'], ?["']([^\s"']{4,200})["']"""
_SOLE_ARGUMENT = rb"""(?:init )?(?:--?[\w-]{1,20} ){0,3}([\w.+/=-]{20,})(?![^\s"'`\\])"""
_LAST_ARGUMENT = rb""" ["']?([^\s"'\\]{6,200})"""
_ENDING_IN_A_PASSWORD = (
    (b"rabbitmqctl ", rb"(?:add_user|change_password|authenticate_user) \S{1,80}"),
    (b"mc ", rb"(?:alias set|config host add) \S{1,80} http\S{1,200} \S{1,80}"),
    (b"wpa_passphrase ", rb"\S{1,80}"),
    (b"net user ", rb"\S{1,80}"),
    (b"net use ", rb"(?:\S{1,200} ){1,2}/user:\S{1,80}"),
    (b"mosquitto_passwd ", rb"(?:-\w+ ){1,2}\S{1,200} \S{1,80}"),
)
_PLACES = (
    _Place(
        "password in a URL",
        b"@",
        # A port and a path are no password, though an @ may follow them.
        _SLASHES + rb"""[^\s:/"'<>]{0,100}:(?!\d+[/?\\])([^\s"'<>]{3,200})@[\w\[$]""",
    ),
    _Place(
        "token in a URL",
        b"@",
        _SLASHES + rb"([\w.~%-]{16,200})(?::[\w-]{0,20})?@\w",
        values.is_generated,
    ),
    _Place("password in a URL", b"@tcp(", rb""":([^\s"':]{3,100})@tcp\("""),
    _Place("password in a URL", b"jdbc:", rb"jdbc:oracle:\w+:\w+/([^\s@]{3,100})@"),
    _Place("signed URL", b"sig", rb"sig(?<=[?&-]sig)(?:nature)?=([\w%+/=-]{30,})"),
    _Place(
        "webhook URL",
        b"hook",
        rb"hook(?:s\.slack\.com/(?:services|workflows|triggers)|s/\d{17,20}|b2)/([\w/@-]{20,})",
    ),
    _Place("Telegram bot token", b":aa", rb"(?<!\d)(\d{8,16}:aa[\w-]{30,})"),
    _Place("password", b"identified ", rb"""identified (?:with \w+ )?by ["']([^\s"']{4,200})"""),
    _Place(
        "password",
        b"auth",
        rb"auth ?[=(:] ?[(\[]?" + _USER_AND_PASSWORD,
    ),
    _Place("password", b"credential", rb"credentials?\(" + _USER_AND_PASSWORD),
    _Place(
        "password",
        b"echo ",
        rb"""echo (?:-n )?["']?(?:\w+:)?([^\s"']{4,200})["']? ?\| ?"""
        rb"(?:sudo -s|(?:sudo )?chpasswd|[^\n|]{0,200}--(?:password-stdin|with-token))",
    ),
    _Place("password", b"-asplaintext", rb"""securestring (?:-string )?["']([^\s"']{4,200})"""),
    _Place("password", b"htpasswd -", rb"htpasswd -\w*b\w* (?:\S{1,200} ){2}([^\s|>]{4,200})"),
    # A login as people write it: name@host.org / §
    _Place("password", b"@", rb"@[\w-]{1,60}\.[a-z.]{2,20} / ([^\s,]{8,200})", values.is_chosen),
    # Oracle's tools take name/§@database.
    *(
        _Place(
            "password",
            stem,
            tool + rb""" (?:-\w+ ){0,3}(?:\w+[= ])?["']?\w{1,40}/\\?"?([^\s"'\\]{4,80}?)\\?"?"""
            rb"""(?:@[\w/(][^\s@]*)?(?![^\s"'])""",
        )
        for stem, tool in ((b"sql", rb"sql(?:plus|ldr)"), (b"pdp ", b"pdp"))
    ),
    # As in `wandb login §` and `snyk auth §`.
    *(
        _Place("token", verb, verb + _SOLE_ARGUMENT, values.could_be_key)
        for verb in (b" login ", b" auth ")
    ),
    # AWS's secret key, after the id that it goes with.
    _Place(
        "AWS secret key",
        b"akia",
        rb"""akia\w{16}[\s"',:;|/]{1,9}([a-z0-9/+]{40})(?![\w/+])""",
        values.is_generated,
    ),
    *(
        _Place("password", program, program + rest + _LAST_ARGUMENT, values.could_be_password)
        for program, rest in _ENDING_IN_A_PASSWORD
    ),
    *(
        _Place("password", literal, pattern, values.could_be_password)
        for literal, pattern in (
            (b"connect(", rb"""connect\(["']\w{1,40}/([^\s"']{6,80})@[\w/]"""),  # Oracle's
            (b"password for ", rb"password for \S{1,100} ?= ?(?:password\()?'([^\s']{6,200})'"),
            (b" /p:", rb" /p:" + _LAST_ARGUMENT.lstrip()),  # FreeRDP's
            (b"bcrypt.", rb"""bcrypt\.\w{1,30}\((?:b|\[\]byte\()?["']([^\s"']{6,200})["']"""),
        )
    ),
    *(
        _Place("key", literal, pattern, values.could_be_key)
        for literal, pattern in (
            (b"jwt.", rb"""jwt\.\w{4,6}\([^\n]{1,200}?, ?["']([^\s"']{16,})["']"""),
            (b"hmac", rb"""hmac[\w.]{0,9}\((?:["'\w.-]{1,20}, ?)?b?["']([^\s"']{16,})["']"""),
            (b"_pat", rb"""_pat["']? ?[=:] ?["']?([\w-]{16,})"""),
            (b"curl ", rb""" (?:-u|--user) ["']?([\w-]{16,}):["']?\s"""),
        )
    ),
    # A line of .pgpass
    _Place("password", b":5432:", rb":5432:[\w*-]{1,60}:[\w*-]{1,60}:(\S{4,200})"),
)
LITERALS = (*(place.literal for place in _PLACES), b"cookie")

# A short flag that takes a password, and the programs in which it does.
_AFTER_USER = rb"""[ =]?["']?[\w.@\\-]{0,80}[:%]"""
_FLAGS = (
    (rb"-p", rb"mysql\w*|mariadb[\w-]*|7za?"),
    (rb"-p ", rb"login|sshpass|(?i:psexec)(?:64|\.exe)?|mongo\w*|cqlsh|cypher-shell"),
    (rb"-P ", rb"sqlcmd|isql|osql|bcp|zip|unzip|ipmitool|mosquitto_\w+"),
    (rb"-a ", rb"(?:redis|valkey)-cli"),
    (rb"-w ", rb"ldap\w+|add-generic-password"),
    (
        rb"(?:-[uU]|--(?:proxy-)?user|-a|--auth)" + _AFTER_USER,
        rb"curl|https?(?= )|smbclient|rpcclient|xh",
    ),
    (rb"-u [\w.@-]{1,80},", rb"lftp"),
)
_ANY_FLAG = re.compile(rb" -(?:[pPawuU]|-user|-proxy-user|-auth)")
_ARGUMENT = re.compile(
    rb"""\\?"([^\s"\\]{4,200})|'([^\s']{4,200})|([^\s"'`\\-][^\s"'`\\]{3,199})"""
)
_COMMAND_BYTES = 600
_COMMAND_ENDS = re.compile(rb"(?<![\\\r])\r?\n|&&|[|;] ")
_COOKIES = re.compile(rb"""cookie\\?["']?(?::| ) ?\\?["']?([^\n"']{1,4000})""")
_COOKIE = re.compile(rb"=([^\s;\\]{16,})")


def find(raw: bytes, lower: bytes, held: set[bytes]) -> Iterator[Secret]:
    """`held` has those of `LITERALS` that are in the text."""
    for place in _PLACES:
        if place.literal in held:
            yield from _in_place(raw, lower, place)
    if b"cookie" in held:
        yield from _in_cookies(raw, lower)
    for flag in _ANY_FLAG.finditer(raw):
        if secret := _after_flag(raw, flag.start() + 1):
            yield secret


def _in_place(raw: bytes, lower: bytes, place: _Place) -> Iterator[Secret]:
    for match in re.finditer(place.pattern, lower):
        value = raw[match.start(1) : match.end(1)][:JUDGED_BYTES]
        if place.fits(value) and not values.is_stand_in(value):
            yield Secret(*match.span(1), place.kind)


def _in_cookies(raw: bytes, lower: bytes) -> Iterator[Secret]:
    for header in _COOKIES.finditer(lower):
        for cookie in _COOKIE.finditer(raw, *header.span(1)):
            value = cookie[1][:JUDGED_BYTES]
            if values.is_generated(value) and not values.is_stand_in(value):
                yield Secret(*cookie.span(1), "cookie")


def _after_flag(raw: bytes, start: int) -> Secret | None:
    command = _COMMAND_ENDS.split(raw[max(start - _COMMAND_BYTES, 0) : start])[-1]
    for flag, programs in _FLAGS:
        match = re.compile(flag).match(raw, start)
        if not match or not re.search(rb"(?:\b|\\n)(?:%b) " % programs, command):
            continue
        is_another_programs = re.search(rb"sshpass .* (?:ssh|scp) |docker run ", command)
        argument = _ARGUMENT.match(raw, match.end())
        if is_another_programs or not argument or not argument.lastindex:
            return None
        if not values.is_stand_in(argument[argument.lastindex]):
            return Secret(*argument.span(argument.lastindex), "password")
    return None
