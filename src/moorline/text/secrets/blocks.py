"""This module finds a value whose name, or whose reason to be secret, is some lines away."""

import re
from collections.abc import Iterator

from moorline.text.secrets import lines, values
from moorline.text.secrets.cues import Name, Says
from moorline.text.secrets.values import JUDGED_BYTES, Secret

_BLOCK_LINES = 8
_OPENS_A_BLOCK = re.compile(
    rb"""["']?(?: ?[:=]? ?\{|:(?=\r?\n)|,?(?=\r?\n)|</(?:[\w-]{0,20}name|key)>| (?=\w+=["']))""",
    re.IGNORECASE,
)
_VALUE = re.compile(
    rb"""
      (?<![\w.-]) (?: default | (?:default_?|string_?|secret_|parameter|plaintext_)?value
                    | secret_string | secret_data )
      ["']? \ {0,40} [:=] \ {0,9} (?: "([^"]+)" | '([^']+)' | ([^\s"',]+) $ )
    | < [\w-]{0,20} value > ([^<]+) </
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NEXT_BLOCK = re.compile(rb"""\s*(?:[}\]]|- |["']?name["']?\s*[:=]|</|[\w-]+:$|$)""")

_MANIFEST_BYTES = 20_000
_MANIFEST_LINES = 200
_KIND_SECRET = re.compile(rb'kind"?: ?"?Secret\b')
_ANOTHER_MANIFEST = re.compile(rb"---(?=\r?\n)|apiVersion")
_DATA = re.compile(rb'(?<![\w.])"?(?:data|stringData)"?: ?\{?')
_ENTRY = re.compile(rb"""\s*"?([\w.-]+)"?: ?["']?([^\s"',]{4,}+)["']?,?""")
_INLINE_ENTRY = re.compile(rb'\s?"([\w.-]+)": ?"([^\s"]{4,})",?')
_OPEN_ENTRY = re.compile(rb"(?i)(?:user|name|host|port|database|region|namespace|\.crt)$")


def within(raw: bytes, name: Name) -> list[Secret]:
    """Finds values as in Terraform's `variable "db_password" { … default = "§" }`, or in YAML."""
    opening = _OPENS_A_BLOCK.match(raw, name.end)
    if not opening or name.says is Says.PERHAPS:
        return []
    rest = raw[opening.end() : opening.end() + JUDGED_BYTES].partition(b"\n")[0]
    if secret := _value_in(opening.end(), rest.partition(b"/>")[0], name):
        return [secret]
    if b"}" in rest or b"/>" in rest:
        return []
    for start, line in lines.below(raw, name.end, _BLOCK_LINES):
        if _NEXT_BLOCK.match(line):
            break
        if secret := _value_in(start, line, name):
            return [secret]
    return []


def _value_in(start: int, line: bytes, name: Name) -> Secret | None:
    found = _VALUE.search(line)
    if not found or not found.lastindex:
        return None
    value = found[found.lastindex][:JUDGED_BYTES]
    is_bare = found.lastindex == 3
    if not values.could_be_password(value) or (is_bare and values.is_expression(value)):
        return None
    first, last = found.span(found.lastindex)
    return Secret(start + first, start + last, name.kind)


def in_manifests(raw: bytes) -> Iterator[Secret]:
    """Finds a Kubernetes Secret's data. kubectl prints it above the kind, and people below."""
    if b"Secret" not in raw or not _KIND_SECRET.search(raw):
        return
    start = 0
    for end in [*(mark.start() for mark in _ANOTHER_MANIFEST.finditer(raw)), len(raw)]:
        if _KIND_SECRET.search(raw, start, end):
            for data in _DATA.finditer(raw, start, min(end, start + _MANIFEST_BYTES)):
                yield from _entries(raw, data)
        start = end


def _entries(raw: bytes, data: re.Match[bytes]) -> Iterator[Secret]:
    position = data.end()
    while entry := _INLINE_ENTRY.match(raw, position):
        position = entry.end()
        yield from _of_entry(0, entry)
    start = lines.start_of(raw, data.start(), JUDGED_BYTES)
    if start is None or position > data.end():
        return
    # A diff's unchanged lines start with a space, where its changed ones have a mark.
    depth = max(data.start() - start, 1)
    for offset, line in lines.below(raw, position, _MANIFEST_LINES):
        if len(line) - len(line.lstrip()) <= depth or _DATA.search(line):
            return
        if entry := _ENTRY.fullmatch(line):
            yield from _of_entry(offset, entry)


def _of_entry(offset: int, entry: re.Match[bytes]) -> Iterator[Secret]:
    value = entry[2][:JUDGED_BYTES]
    if _OPEN_ENTRY.search(entry[1]) or values.is_stand_in(value) or values.is_location(value):
        return
    if values.could_be_password(value) or (value.isalnum() and len(value) % 4 == 0):
        yield Secret(offset + entry.start(2), offset + entry.end(2), "secret")
