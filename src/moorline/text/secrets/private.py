"""This module drops the spans that the user marks as private."""

import re

_TAG = re.compile(
    r"<\s{0,9}(/?)\s{0,9}private(?:\s{1,9}[\w-]{1,30}=[^<>\n]{1,200}|\s{0,40})>", re.IGNORECASE
)
_QUOTES = ("``", '""', "''", "“”", "‘’", "()")
_NEAR = 40
# A sentence that is about the tag: "the <private> tag", "what does <private> do?"
_NOUN_FOLLOWS = re.compile(
    r" (?:tag|block|span|marker|element|section|feature|syntax|markup|handling|support|wrapper)s?\b"
    r"(?![:=])",
    re.IGNORECASE,
)
_ASKED_ABOUT = re.compile(
    r"\b(?:does|about|mentions?|supports?|handles?|parses?|strips?|explain|document|implement"
    r"|what is|unclosed|literal|word|tag|wrap(?:ped)?(?: \w+){0,3} in) $",
    re.IGNORECASE,
)
_VERB_FOLLOWS = re.compile(r" (?:is|isn't|does|doesn't|works?|means?|should|do)\b|[?,.](?:\s|$)|$")


def _is_only_mentioned(tag: re.Match[str], text: str) -> bool:
    """Tells whether a tag that nothing closes is a type, as in `PKey<Private>`, or is talked about.

    In doubt it opens a span, since a leak is worse than a loss.
    """
    before, after = text[max(tag.start() - _NEAR, 0) : tag.start()], text[tag.end() : tag.end() + 1]
    if before[-1:] + after in _QUOTES:
        return True
    if not before.endswith(" "):
        return not before.strip() and bool(_NOUN_FOLLOWS.match(text, tag.end()))
    if _NOUN_FOLLOWS.match(text, tag.end()) or _VERB_FOLLOWS.match(text, tag.end()):
        return True
    return after == " " and bool(_ASKED_ABOUT.search(before))


def _is_a_type(tag: re.Match[str], text: str) -> bool:
    before = text[tag.start() - 1 : tag.start()]
    return tag[0] == "<Private>" and re.fullmatch(r"[A-Za-z0-9_:]", before) is not None


def dropped(text: str) -> str:
    """Removes each <private> span. One that is never closed runs to the end."""
    tags = list(_TAG.finditer(text))
    closings = sum(bool(tag[1]) for tag in tags)  # these two count the tags that are still to come
    openings = len(tags) - closings
    last_of_a_type = text.rfind("</Private>") if closings else -1
    pieces, position, depth = [], 0, 0
    for tag in tags:
        if tag[1]:
            closings -= 1
            if depth:
                depth -= 1
                position = tag.end()
            continue
        is_unclosed = closings < openings + depth
        openings -= 1
        if _is_a_type(tag, text) and tag.start() > last_of_a_type:
            continue
        if is_unclosed and _is_only_mentioned(tag, text):
            continue
        if not depth:
            pieces += [text[position : tag.start()], "[private]"]
        depth += 1
    return "".join(pieces) + ("" if depth else text[position:])
