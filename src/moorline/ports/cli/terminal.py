"""This module lays out hits and conversations for a person: wrapped and highlighted."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from moorline.ports import render, render_history
from moorline.ports.cli.shared import styled
from moorline.records import Hit
from moorline.text import terms
from moorline.text.budget import inert, one_line, quoted, visible

if TYPE_CHECKING:
    from moorline.operations.sessions import Entry

_WIDEST = 120
_INDENT = "    "
_COLOURS = {"user": "green", "agent": "cyan"}


def is_watched() -> bool:
    return sys.stdout.isatty()


def quote() -> render_history.Quote:
    """Returns the function that shows stored text: plainly to a person, and quoted otherwise."""
    return one_line if is_watched() else quoted


def _width() -> int:
    return max(min(shutil.get_terminal_size().columns - 1, _WIDEST), 30)


def wrapped(text: str, indent: str = "", hanging: str = "") -> str:
    """Each line keeps its own indentation."""
    lines = []
    for line in inert(text).expandtabs(4).splitlines():
        margin = indent + " " * min(len(line) - len(line.lstrip()), _width() // 2)
        wrapper = textwrap.TextWrapper(_width(), margin, margin + hanging, break_on_hyphens=False)
        lines.append(wrapper.fill(line.strip()))
    return "\n".join(lines)


def listing(text: str) -> str:
    """Lays out sessions or changes, with a gap before each session."""
    blocks = []
    for line in text.splitlines():
        if line.startswith(" "):
            blocks.append(wrapped(line, hanging="  "))
        else:
            blocks.append("\n" + styled(wrapped(line, hanging=_INDENT), "yellow"))
    return "\n".join(blocks).lstrip("\n")


def _highlighted(text: str, words: Sequence[str]) -> str:
    stems = {terms.stem(word) for term in words for word in terms.words(term)}
    if not stems:
        return text
    starts = "|".join(map(re.escape, sorted(stems, key=len, reverse=True)))
    pieces, position = [], 0
    for match in re.finditer(rf"(?<![a-z])(?:{starts})[a-z]*", terms.folded(text)):
        pieces += [text[position : match.start()], styled(text[slice(*match.span())], "red")]
        position = match.end()
    return "".join([*pieces, text[position:]])


def hits(found: Sequence[Hit], query: str, remarks: Sequence[str]) -> str:
    words = [term.text for term in terms.parse(query)]
    lines = [wrapped(line) for line in render.remarks(remarks)]
    for group in render.by_session(found):
        first = group[0]
        if first.short_session:
            title = f"{render.session_heading(first)}: {one_line(first.session_title)}"
            lines += ["", styled(wrapped(title, hanging=_INDENT), "yellow")]
        for hit in group:
            label = f"  {render.hit_label(hit, first)}"
            if not hit.short_session:
                label = f"\n{render.label(hit)}"
            lines.append(styled(visible(label), _COLOURS.get(hit.speaker, "blue")))
            lines.append(_highlighted(wrapped(hit.text, _INDENT), words))
    return "\n".join(lines if found else ["Nothing found.", *lines]).lstrip("\n")


def entries(shown: Sequence["Entry"], focus: "Entry | None") -> Iterator[str]:
    for entry in shown:
        label = visible(render_history.entry_label(entry))
        if entry is focus:
            label = f"{label} (asked for)"
        if entry.whole:
            heading = styled(
                label, "red" if entry is focus else _COLOURS.get(entry.speaker, "blue")
            )
            yield f"\n{heading}\n{wrapped(entry.text, _INDENT)}\n"
        else:
            outcome = render_history.outcome(entry)
            line = inert(f"  > {label}: {one_line(entry.text)}")
            room = _width() - len(outcome)
            line = line if len(line) <= room else f"{line[: room - 1]}…"
            yield styled(line + outcome, "red" if entry is focus else "bright_black") + "\n"
