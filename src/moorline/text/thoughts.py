"""A thought is a piece at which a message can be cut without changing what it says.

Layout and punctuation decide nearly all of it, so the language matters little.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from moorline.text import pastes
from moorline.text.budget import one_line, size
from moorline.text.sentences import belong_together, sentences

Form = Literal["prose", "heading", "lead-in", "code", "row"]

WHOLE_BYTES = 420  # a paragraph or list up to this size is one thought
_LONGEST_BYTES = 700  # a sentence past this size is a log or a dump that has no full stops
_ITEM = re.compile(r"(\s*)(?:[-*+•]\s|\d{1,3}[.)、]\s?(?!\d))")
_HEADING = re.compile(r"(#{1,6})\s|\*\*[^*]{1,80}\*\*:?$")
_RULE = re.compile(r"[-=_*|:\s─]{3,}$")
_BOLD_HEADING_LEVEL = 7
_COLONS = (":", "：", ":**")


class Thought(NamedTuple):
    text: str
    form: Form
    under: int | None = None  # the index of the heading, lead-in or table head that governs it
    pasted: bool = False


class _Block(NamedTuple):
    lines: list[str]
    shape: Literal["paragraph", "heading", "list", "table", "code"]


def split(message: str, *, by_user: bool = False) -> list[Thought]:
    """In a message `by_user`, a paste or a list stands under whatever was typed before it."""
    thoughts: list[Thought] = []
    headings: list[tuple[int, int]] = []  # the level and index of each heading that is still open
    last_typed = None
    for part in pastes.parts(message) if by_user else pastes.fences(message):
        text = message[part.start : part.end]
        first = len(thoughts)
        if part.form == "typed":
            _add(thoughts, _unfenced_blocks(text), headings, by_user=by_user)
            if len(thoughts) > first:
                last_typed = len(thoughts) - 1
        elif part.form == "fenced":
            _add(thoughts, _fenced_blocks(text), headings)
        else:
            _add(thoughts, _unfenced_blocks(text), [])
            for index, thought in enumerate(thoughts[first:], first):
                under = last_typed if thought.under is None else thought.under
                thoughts[index] = thought._replace(under=under, pasted=True)
    return thoughts


def _add(
    thoughts: list[Thought],
    blocks: list[_Block],
    headings: list[tuple[int, int]],
    *,
    by_user: bool = False,
) -> None:
    for block in blocks:
        before = thoughts[-1].form if thoughts else None
        if block.shape == "heading":
            level = _heading_level(block.lines[0])
            headings[:] = [heading for heading in headings if heading[0] < level]
            thoughts.append(Thought(one_line(block.lines[0]), "heading", _innermost(headings)))
            headings.append((level, len(thoughts) - 1))
        elif before == "lead-in" or (by_user and before == "prose" and block.shape == "list"):
            thoughts += _thoughts_of(block, len(thoughts) - 1, len(thoughts))
        else:
            thoughts += _thoughts_of(block, _innermost(headings), len(thoughts))


def fence_for(code: str) -> str:
    """Returns a fence that nothing in the code can close."""
    return max(["``", *re.findall("`+", code)], key=len) + "`"


def is_prose(text: str) -> bool:
    """Tells whether it reads as language, and not as a log, a path listing or code."""
    plain = re.sub(r"`[^`]*`|https?://\S+", "x", text)
    marks = len(re.findall(r"[\d/\\=_{}\[\]<>|:;()$%@]", plain))
    return marks <= 3 + len(plain) * 0.12


def _innermost(headings: list[tuple[int, int]]) -> int | None:
    return headings[-1][1] if headings else None


def _heading_level(line: str) -> int:
    return len(line) - len(line.lstrip("#")) or _BOLD_HEADING_LEVEL


def _fenced_blocks(text: str) -> list[_Block]:
    """Returns the code without its fences, and without the name of its language."""
    code = re.sub(r"^[`~]+(?:[\w+#-]*[ \t\r]*$)?", "", text, count=1, flags=re.MULTILINE)
    code = code.rstrip().rstrip(text[0]).strip()
    return [_Block(code.splitlines(), "code")] if code else []


def _unfenced_blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    after_blank = True
    for line in text.splitlines():
        if not line.strip():
            after_blank = True
        elif not _RULE.match(line):
            block = _block_opened_by(line)
            if blocks and _continues(blocks[-1], block, after_blank):
                blocks[-1].lines.append(line)
            else:
                blocks.append(block)
            after_blank = False
    return blocks


def _block_opened_by(line: str) -> _Block:
    if _HEADING.match(line):
        return _Block([line], "heading")
    if _ITEM.match(line):
        return _Block([line], "list")
    if line.lstrip().startswith("|"):
        return _Block([line], "table")
    return _Block([line], "paragraph")


def _continues(block: _Block, following: _Block, after_blank: bool) -> bool:
    if block.shape == "list":
        indented = following.lines[0].startswith((" ", "\t"))
        return (
            following.shape == "list"
            or indented
            or (following.shape == "paragraph" and not after_blank)
        )
    return block.shape == following.shape != "heading" and not after_blank


def _thoughts_of(block: _Block, under: int | None, first: int) -> list[Thought]:
    """`first` is the index that the block's first thought will have."""
    whole = one_line(" ".join(block.lines))
    if block.shape == "code":
        fence = fence_for(whole)
        return [Thought(f"{fence}{whole}{fence}", "code", under)]
    if block.shape == "paragraph":
        return _paragraph(block.lines, under)
    if size(whole) <= WHOLE_BYTES:
        return [Thought(whole, "prose", under)]
    if block.shape == "table":
        rows = [Thought(one_line(line), "row", first) for line in block.lines[1:]]
        return [Thought(one_line(block.lines[0]), "lead-in", under), *rows]
    return _long_list(block.lines, under, first)


def _long_list(lines: list[str], under: int | None, first: int) -> list[Thought]:
    thoughts: list[Thought] = []
    for item in _items(lines):
        opening, *rest = _paragraph(item, under)
        index = first + len(thoughts)
        thoughts.append(opening._replace(form="prose"))
        thoughts += [thought._replace(under=index) for thought in rest]
    return thoughts


def _items(lines: list[str]) -> list[list[str]]:
    """Returns a list's outermost items, each with the lines that are nested in it."""
    margin = len(lines[0]) - len(lines[0].lstrip())
    items: list[list[str]] = []
    for line in lines:
        marker = _ITEM.match(line)
        if not items or (marker and len(marker[1]) <= margin):
            items.append([])
        items[-1].append(line)
    return items


def _paragraph(lines: list[str], under: int | None) -> list[Thought]:
    """Returns one thought if it is short, or else runs of sentences with output set apart."""
    whole = one_line(" ".join(lines))
    if size(whole) <= WHOLE_BYTES:
        runs = [Thought(whole, "prose", under)]
    else:
        runs = _runs([piece for line in _unwrapped(lines) for piece in _pieces(line)], under)
    if runs[-1].form == "prose" and runs[-1].text.endswith(_COLONS):
        runs[-1] = runs[-1]._replace(form="lead-in")
    return runs


def _unwrapped(lines: list[str]) -> list[str]:
    """Prose that was wrapped at a margin is joined again, so that no sentence is cut in two."""
    joined: list[str] = []
    previous = ""
    for line in map(one_line, lines):
        unfinished = previous[-1:].isalpha() or previous.endswith(",")
        if unfinished and not _ITEM.match(line) and is_prose(previous) and is_prose(line):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
        previous = line
    return joined


def _pieces(line: str) -> Iterator[tuple[str, Form]]:
    marker = _ITEM.match(line)
    number = marker[0] if marker else ""
    if number and number == line:  # the item's words are on the next line
        yield number, "prose"
    for sentence in sentences(line[len(number) :], sure=True):
        text, number = number + sentence, ""
        if is_prose(text):
            yield text, "prose"
        elif size(text) <= _LONGEST_BYTES:
            yield text, "code"
        else:
            yield from _around_dump(text)


def _around_dump(text: str) -> Iterator[tuple[str, Form]]:
    """Separates a log pasted into a line from the words typed before and after it."""
    words = text.split(" ")
    untyped = [index for index, word in enumerate(words) if re.search(r"[\d/=_{}\[\]<>|]", word)]
    if not untyped:
        yield text, "code"
        return
    start, end = untyped[0], untyped[-1] + 1
    if start:
        yield " ".join(words[:start]), "prose"
    yield " ".join(words[start:end]), "code"
    if end < len(words):
        yield " ".join(words[end:]), "prose"


def _runs(pieces: list[tuple[str, Form]], under: int | None) -> list[Thought]:
    runs: list[tuple[list[str], Form]] = []
    filled = 0
    for text, form in pieces:
        filled += size(text)
        if (
            runs
            and runs[-1][1] == form
            and (form == "code" or _has_room(runs[-1][0], text, filled))
        ):
            runs[-1][0].append(text)
        else:
            runs.append(([text], form))
            filled = size(text)
    return [Thought(" ".join(texts), form, under) for texts, form in runs] or [
        Thought("", "code", under)
    ]


def _has_room(run: list[str], sentence: str, filled: int) -> bool:
    """A run grows past the usual size sooner than part a question from its answer."""
    if filled <= WHOLE_BYTES:
        return True
    return filled <= _LONGEST_BYTES and belong_together(run[-1], sentence)
