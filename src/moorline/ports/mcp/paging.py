"""This module keeps each reply within 16 KB (rule 5): a long one says how to go on."""

from moorline.errors import Invalid
from moorline.limits import REPLY_BYTES
from moorline.text.budget import INDENT, fitting, head, size

_BODY_BYTES = REPLY_BYTES - 2_600  # leaves room for a heading, a notice and the unasked findings


def whole_lines(text: str, advice: str) -> str:
    """Returns the lines that fit, and `advice` on getting the rest."""
    if size(text) <= _BODY_BYTES:
        return text
    lines = text.split("\n")
    shown = fitting(lines, _BODY_BYTES)
    notice = f"[{len(lines) - len(shown)} more lines did not fit in 16 KB. {advice}.]"
    return "\n".join([*shown, notice])


def from_offset(body: str, offset: int, *, tool: str, id: str) -> str:
    """Returns one page of `body`, and the call of `tool` that gives the next."""
    if not 0 <= offset <= len(body):
        raise Invalid(f"The offset is outside {id}", f"Give one from 0 to {len(body)}")
    page = head(body[offset:], _BODY_BYTES)
    last_line = page.rpartition("\n")[2]
    if last_line and INDENT.startswith(last_line) and offset + len(page) < len(body):
        page = page.removesuffix(last_line)  # an indent stays whole
    end = offset + len(page)
    if offset and body[offset - 1] != "\n":
        page = INDENT + page  # the rest of a stored line must not stand where our own lines do
    if end == len(body):
        return page
    return f'{page}\n[{len(body) - end:,} characters more: {tool}(id="{id}", offset={end})]'
