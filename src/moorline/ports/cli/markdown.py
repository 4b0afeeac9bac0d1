"""This module lays out stored Markdown with `rich`, which is slow to import.

The text decides only the layout. It has no links, HTML or character references, since with
those it could hide words or send the terminal a control code.
"""

import re
from collections import Counter
from typing import ClassVar

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich import markdown
from rich.console import Console, ConsoleOptions, RenderResult
from rich.padding import Padding
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from moorline.text.budget import inert

_RULES = "backticks blockquote code emphasis fence heading hr list newline table".split()
_PARSER = MarkdownIt("zero").enable(_RULES)
_LANGUAGE = r"(?m)^(\s*(?:```+|~~~+))\w+$"  # of a code block, which is not shown
_CODE_INDENT = 2
# These suit a light terminal as well as a dark one.
_THEME = Theme(
    {
        "markdown.code": "blue",
        "markdown.code_block": "blue",
        "markdown.block_quote": "none",
        "markdown.list": "none",
        "markdown.item.number": "none",
        "markdown.table.border": "dim",
        "markdown.table.header": "bold",
    }
)


class _Heading(markdown.Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, "bold")


class _Code(markdown.CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.rstrip()
        yield Padding.indent(self.text, _CODE_INDENT)


class _Table(markdown.TableElement):
    """A long word in a cell is folded, where `rich` would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(markdown.Markdown):
    elements: ClassVar[dict[str, type[markdown.MarkdownElement]]] = {
        **markdown.Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for block in self.parsed:
            for token in block.children or ():
                _keep_as_typed(token)


def _keep_as_typed(token: Token) -> None:
    """Keeps line breaks, and the marks in `__init__` and `a*b*c`. Only `**` is emphasis."""
    if token.type == "softbreak":
        token.type = "hardbreak"
    elif token.tag in ("em", "strong") and token.markup != "**":
        token.type, token.content = "text", token.markup


def laid_out(text: str, width: int) -> list[Text] | None:
    """Returns the lines, or None if a word would be lost, as from a row with too many cells."""
    text = inert(text)
    console = Console(width=width, theme=_THEME, markup=False, emoji=False, highlight=False)
    lines: list[Text] = []
    for segments in console.render_lines(_Markdown(text), pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        if line or (lines and lines[-1]):
            lines.append(line)
    shown = "".join(line.plain for line in lines)
    if _letters(re.sub(_LANGUAGE, r"\1", text)) - _letters(shown):
        return None
    return lines


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))
