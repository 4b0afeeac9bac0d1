"""This module tells what a user pasted from what they typed. A paste is never their rule."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

# "```python" at the start of a line, or "the log: ```" at its end.
_OPENING_FENCE = (
    r"(?m)^[ \t]*(`{3,}(?=[^`\n]*$)|~{3,}(?=[\w \r]*$))|^(?:(?!```).)*(`{3,})\w*[ \t\r]*$"
)
_QUOTATION = (
    r"(?m)(?:^[ \t]*>.*\n?)+"  # Markdown's block quote
    r'|^[ \t]*"""(?s:.*?)"""'
    r"|<(pasted[\w-]*|file(?:_content)?|document|attachment)\b[^<>\n]*>"
    r"(?s:(?!<\1).)*?</\1[^<>\n]*>"
)
_LEAD_IN = r"(?m)^(.*)[:：][ \t\r]*\n\s*"
# "Here is their README" or "the vendor wrote", but not "I said" or "add this to the README".
_NAMES_A_SOURCE = (
    r"(?i)\b(?:here['’]?s|here is|this is|below is|from)\b.*"
    r"\b(?:readme|e-?mail|article|blog|post|docs|documentation|changelog|\w+\.(?:md|txt))\b"
    r"|(?<!\bi )(?<!\bwe )\b(?:wrote|writes|said|says|replied)\W*$|\b(?:pasted|pasting|copied)\b"
)
_RULER = r"(?m)^(?:-{3,}|={3,})[ \t\r]*$"
# How the last paragraph shows that the user is speaking again.
_ADDRESSES_THE_AGENT = r"(?i)[?？]\s*$|\b(?:I|me|my|please|above|that|this|it)\b"


class Part(NamedTuple):
    """A part is a stretch of a message. The parts follow each other with no gap."""

    start: int
    end: int
    form: Literal["typed", "fenced", "pasted"]  # "pasted" is any paste that has no fence


def parts(message: str) -> list[Part]:
    """Returns the message, divided into what was typed and what was pasted."""
    found = fences(message)
    for find in (_quotations, _documents):
        found = _overlaid(found, list(find(message, found)))
    return found


def fences(message: str) -> list[Part]:
    """Divides the message only at its code fences. A fenced part includes its two fences."""
    fenced: list[Part] = []
    position = 0
    if "```" in message or "~~~" in message:
        while opening := re.compile(_OPENING_FENCE).search(message, position):
            group = 1 if opening[1] else 2
            position = _end_of_fence(message, opening[group], opening.end(group))
            fenced.append(Part(opening.start(group), position, "fenced"))
    return _overlaid([Part(0, len(message), "typed")], fenced)


def _end_of_fence(message: str, fence: str, start: int) -> int:
    """A shorter fence closes nothing. One that names a language opens a block inside the paste."""
    marks = rf"{fence}{fence[0]}*"
    pattern = re.compile(rf"(?m)^[ \t]*{marks}(?P<language>[\w+#-]+[ \t\r]*$)?|{marks}[ \t\r]*$")
    depth = 1
    first_end = None
    for found in pattern.finditer(message, start):
        if found["language"]:
            depth += 1
            continue
        first_end = first_end or found.end()
        depth -= 1
        if not depth:
            return found.end()
    return first_end or len(message)


def _matches(pattern: str, message: str, found: list[Part]) -> Iterator[re.Match[str]]:
    """Yields the matches that start in what is so far taken as typed."""
    starts = [part.start for part in found]
    for match in re.finditer(pattern, message):
        if found[bisect_right(starts, match.start()) - 1].form == "typed":
            yield match


def _quotations(message: str, found: list[Part]) -> Iterator[Part]:
    if ">" in message or '"""' in message:
        for match in _matches(_QUOTATION, message, found):
            yield Part(*match.span(), "pasted")


def _documents(message: str, found: list[Part]) -> Iterator[Part]:
    """Finds unmarked text after a colon that has a title, or is said to be someone else's."""
    if ":" not in message and "：" not in message:
        return
    end = 0
    marked = {part.start for part in found if part.form != "typed"}
    for lead_in in _matches(_LEAD_IN, message, found):
        start = lead_in.end()
        if start < end or start in marked:
            continue
        if message.startswith("# ", start) or re.search(_NAMES_A_SOURCE, lead_in[1][-200:]):
            end = _end_of_document(message, start)
            yield Part(start, end, "pasted")


def _end_of_document(message: str, start: int) -> int:
    """Text between two rulers ends at the second, and text with no heading with its paragraph."""
    ruler, gap = re.compile(_RULER), re.compile(r"\n[ \t\r]*\n(?=\S)")
    if opening := ruler.match(message, start):
        closing_ruler = ruler.search(message, opening.end())
        return closing_ruler.end() if closing_ruler else len(message)
    first = gap.search(message, start)
    if not first:
        return len(message)
    if not message.startswith("#", start):
        return first.start()
    *_, last = gap.finditer(message, start)
    under_heading = message[: last.start()].rpartition("\n")[2].startswith("#")
    closing = message[last.end() :]
    if under_heading or closing[0] in "#-*" or not re.search(_ADDRESSES_THE_AGENT, closing):
        return len(message)
    return last.start()


def _overlaid(found: list[Part], pastes: list[Part]) -> list[Part]:
    """Divides the typed parts of `found` where they meet `pastes`, which are in order."""
    divided = []
    ends = [paste.end for paste in pastes]
    for part in found:
        position = part.start
        meeting = pastes[bisect_right(ends, part.start) : bisect_right(ends, part.end) + 1]
        for paste in meeting if part.form == "typed" else ():
            start, end = max(paste.start, position), min(paste.end, part.end)
            if start < end:
                divided += [Part(position, start, "typed"), Part(start, end, paste.form)]
                position = end
        divided.append(part._replace(start=position))
    return [part for part in divided if part.start < part.end]
