"""This module edits one entry of a JSON config, and keeps every other byte, comments included."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*.*?\*/"


class Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def _blanked(text: str, *, comments: bool) -> str:
    """Turns comments, trailing commas and a byte-order mark into spaces, which keeps offsets."""

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0].startswith('"') else re.sub(r"[^\r\n]", " ", match[0])

    text = re.sub("^\ufeff", " ", text)
    for pattern in (_COMMENT, r",(?=\s*[}\]])") if comments else ():
        text = re.sub(f"{_STRING}|{pattern}", blank, text, flags=re.DOTALL)
    return text


def loads(text: str, *, comments: bool) -> Any:
    return json.loads(_blanked(text, comments=comments).rstrip() or "{}")


def has_comments(text: str) -> bool:
    tokens = re.finditer(f"{_STRING}|{_COMMENT}", text, flags=re.DOTALL)
    return any(token[0].startswith("/") for token in tokens)


def _members(plain: str, opening: int) -> Iterator[Member]:
    """Returns the members of the object or array that opens at `opening`."""

    def skip(position: int) -> int:
        return re.compile(r"[\s,:]*").match(plain, position).end()  # type: ignore[union-attr]

    decode = json.JSONDecoder().raw_decode
    position, index = skip(opening + 1), 0
    while plain[position] not in "}]":
        key, after_key = decode(plain, position) if plain[opening] == "{" else (index, position)
        _, end = decode(plain, skip(after_key))
        yield Member(key, position, skip(after_key), end)
        position, index = skip(end), index + 1


def _descend(plain: str, path: Sequence[str | int]) -> tuple[int, list[Member]]:
    """Returns the members along `path` that exist, and where the last container opens."""
    opening, found = plain.index("{"), list[Member]()
    for key in path:
        opening = found[-1].value_start if found else opening
        if not (matching := [member for member in _members(plain, opening) if member.key == key]):
            break
        found.append(matching[-1])
    return opening, found


def put(text: str, path: Sequence[str | int], value: Any) -> str:
    """Sets the value at `path`, making the objects on the way.

    An index that a list lacks adds an item to it.
    """
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _blanked(text, comments=True).strip():
        text += (newline if text.strip("\ufeff") else "") + "{}" + newline
    plain = _blanked(text, comments=True)
    unit = indent[1] if (indent := re.search(r'\n([ \t]+)"', text)) else "  "
    opening, found = _descend(plain, path)
    for key in reversed(path[len(found) + 1 :]):
        value = {key: value} if isinstance(key, str) else [value]
    margin = newline + unit * min(len(found) + 1, len(path))
    rendered = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", margin)
    if len(found) == len(path):
        return text[: found[-1].value_start] + rendered + text[found[-1].end :]
    key = path[len(found)]
    entry = margin + (f"{json.dumps(key)}: " if isinstance(key, str) else "") + rendered
    # It goes first, so that no comma has to be added to a line of the user's.
    closing = (
        ","
        if any(_members(plain, opening))
        else margin.removesuffix(unit)
        if text[opening + 1] in "}]"
        else ""
    )
    return text[: opening + 1] + entry + closing + text[opening + 1 :]


def remove(
    text: str,
    path: Sequence[str | int],
    keep: Callable[[Sequence[str | int]], bool] = lambda container: False,
) -> str:
    """Removes the entry at `path`, and each container left empty that is not to `keep`."""
    plain = _blanked(text, comments=True)
    opening, found = _descend(plain, path)
    member, siblings = found[-1], list(_members(plain, opening))
    start, end = len(text[: member.start].rstrip()), member.end
    if text[start - 1] != plain[start - 1]:  # a comment before it keeps its line end
        start = (
            text.rfind("\n", 0, member.start) + 1
            if "\n" in text[start : member.start]
            else member.start
        )
    if comma := re.compile(rf"(?:\s|{_COMMENT})*+,", re.DOTALL).match(text, end):
        text = text[:start] + text[end : comma.end() - 1] + text[comma.end() :]
    elif len(siblings) > 1:
        before = plain.rindex(",", 0, member.start)
        text = text[:before] + text[before + 1 : start] + text[end:]
    else:
        text = text[:start] + text[end:]
    if empty := re.compile(r".\s*([}\]])").match(text, opening):
        if path[1:] and not keep(path[:-1]):
            return remove(text, path[:-1], keep)
        return text[: opening + 1] + text[empty.start(1) :]
    return text
