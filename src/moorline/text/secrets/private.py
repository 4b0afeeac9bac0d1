"""The spans that the user marks as private."""

import re


def _is_only_mentioned(tag: re.Match[str], text: str) -> bool:
    """Whether a tag is a type, as in `PKey<Private>`, or is quoted, and nothing closes it."""
    before, after = text[tag.start() - 1 : tag.start()], text[tag.end() : tag.end() + 1]
    if before == after == "`":
        return not re.compile("</private>", re.IGNORECASE).search(text, tag.end())
    is_type = tag[0] == "<Private>" and re.fullmatch(r"[A-Za-z0-9_:]", before) is not None
    return is_type and text.find("</Private>", tag.end()) < 0


def drop_private(text: str) -> str:
    """Remove each <private> span; one that is never closed runs to the end."""
    if "<p" not in text and "<P" not in text:
        return text
    pieces, position, depth = [], 0, 0
    for tag in re.finditer(r"<(/?)(?i:private)>", text):
        if not tag[1]:
            if _is_only_mentioned(tag, text):
                continue
            if not depth:
                pieces += [text[position : tag.start()], "[private]"]
            depth += 1
        elif depth:
            depth -= 1
            position = tag.end()
    return "".join(pieces) + ("" if depth else text[position:])
