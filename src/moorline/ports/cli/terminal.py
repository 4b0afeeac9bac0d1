"""This module lays out hits and conversations for a person: wrapped and highlighted."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from moorline.ports import render, render_history
from moorline.ports.cli.shared import styled
from moorline.records import Hit
from moorline.text import layout, passages, terms
from moorline.text.budget import inert, one_line, quoted, visible

if TYPE_CHECKING:
    from moorline.operations.sessions import Entry, SessionSummary

_WIDEST = 120
_INDENT = "    "
_COLOURS = {"user": "green", "agent": "cyan"}
_BRANCH_SHARE = 5  # a branch takes at most a fifth of a session's line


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


def session_lines(found: Sequence["SessionSummary"], *, may_be_more: bool) -> str:
    """Gives each session one line, in columns. The host is named only if there are several."""
    from rich.cells import cell_len

    has_many_hosts = len({session.host for session in found}) > 1
    rows = []
    for session in found:
        cells = [session.short_id, render_history.local(session.updated)]
        if has_many_hosts:
            cells.append(session.host)
        cells.append(_cut(one_line(session.branch), _width() // _BRANCH_SHARE))
        cells.append(f"(scripted) {session.title}" if session.scripted else session.title)
        if session.imported:
            cells[-1] = f"(imported copy) {cells[-1]}"
        rows.append([inert(one_line(cell)) for cell in cells])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        pairs = zip(row, widths, strict=True)
        padded = [cell + " " * (width - cell_len(cell)) for cell, width in pairs if width]
        rest = _cut("  ".join(padded[1:]).rstrip(), _width() - widths[0] - 2)
        lines.append(f"{styled(padded[0], 'yellow')}  {rest}")
    hint = "For more: --long, or moorline show ID."
    if may_be_more:
        hint += " For more sessions: --limit N."
    return "\n".join([*lines, styled(wrapped(hint), "bright_black")])


def _cut(text: str, width: int) -> str:
    """Cuts by the cells of the screen, of which a Chinese letter takes two."""
    from rich.cells import cell_len, set_cell_size

    return text if cell_len(text) <= width else f"{set_cell_size(text, max(width - 1, 0))}…"


def _body(text: str, speaker: str, kind: str, words: Sequence[str] = ()) -> list[str]:
    """Returns the indented lines of stored text, with `words` highlighted.

    The user's words stay as typed unless they are plainly Markdown, and so does a tool's output.
    """
    from rich.console import Console
    from rich.text import Text

    from moorline.ports.cli import markdown

    lines = None
    if kind in passages.PROSE_KINDS and (speaker == "agent" or layout.is_marked_up(text)):
        lines = markdown.laid_out(text, _width() - len(_INDENT))
    if lines is None:
        lines = [Text(line.removeprefix(_INDENT)) for line in wrapped(text, _INDENT).split("\n")]
    console = Console(color_system=None if os.environ.get("NO_COLOR") else "standard")
    with console.capture() as capture:
        for line in lines:
            for start, end in _matches(line.plain, words):
                line.stylize("red", start, end)
            console.print(line, soft_wrap=True)
    return [line and _INDENT + line for line in capture.get().splitlines()]


def _matches(text: str, words: Sequence[str]) -> list[tuple[int, int]]:
    stems = {terms.stem(word) for term in words for word in terms.words(term)}
    if not stems:
        return []
    starts = "|".join(map(re.escape, sorted(stems, key=len, reverse=True)))
    found = re.finditer(rf"(?<![a-z])(?:{starts})[a-z]*", terms.folded(text))
    return [match.span() for match in found]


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
            kind = hit.kind if hit.source == "history" else "message"
            lines += filter(None, _body(hit.text, hit.speaker, kind, words))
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
            yield "\n".join(["", heading, *_body(entry.text, entry.speaker, entry.kind), ""])
        else:
            outcome = render_history.outcome(entry)
            line = inert(f"  > {label}: {one_line(entry.text)}")
            line = _cut(line, _width() - len(outcome))
            yield styled(line + outcome, "red" if entry is focus else "bright_black") + "\n"
