"""This module defines `moorline search`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import click

from moorline import limits
from moorline.operations import search_all_projects
from moorline.operations.search_options import OPTIONS
from moorline.ports import render
from moorline.ports.cli import terminal
from moorline.ports.cli.shared import (
    command,
    decoded,
    json_option,
    opened,
    report,
    warn,
    warn_of_gap,
)
from moorline.records import Hit

_QUERY_LINE_BYTES = limits.QUERY_CHARS * 4 + 8  # in UTF-8, with a byte order mark and a line end


def _search_options(function: Callable[..., None]) -> Callable[..., None]:
    for name, option in reversed(OPTIONS.items()):
        kind = click.Choice(option.choices) if option.choices else str
        add = click.option(f"--{name}", type=kind, metavar=option.metavar, help=option.help)
        function = add(function)
    return function


@command("search --speaker user staging migrations", "mem_search")
@click.argument("query", nargs=-1)
@click.option("--limit", default=10, show_default=True, help="How many hits.")
@_search_options
@click.option("--all-projects", is_flag=True, help="Every project of yours; only at a terminal.")
@json_option
def search(query: tuple[str, ...], all_projects: bool, as_json: bool, **filters: Any) -> None:
    """Search notes and history.

    Any word may match, and text in double quotes must, unless it occurs nowhere. With a day or a
    session and no QUERY, it lists what you asked then. A QUERY of - reads one query from each
    line of standard input.
    """
    given = {name: value for name, value in filters.items() if value is not None}
    if not (query or filters["since"] or filters["until"] or filters["session"]):
        raise click.UsageError("Give a QUERY, or --since, --until or --session.")
    given["keep_lines"] = terminal.is_watched() and not as_json
    if all_projects:
        for text in _queries(query):
            everywhere_hits, problems = search_all_projects.search(text, **given)
            for problem in problems:
                warn(problem)
            _show_hits(everywhere_hits, text, (), as_json, {"hits": everywhere_hits})
        return
    recall = opened().recall
    for text in _queries(query):
        hits = recall.search(text, **given)
        warn_of_gap(hits.gap)
        more = {"gap": hits.gap, "remarks": hits.remarks, "unmatched": hits.unmatched}
        _show_hits(hits, text, hits.remarks, as_json, {"hits": hits, **more})


def _show_hits(
    hits: list[Hit], query: str, remarks: Sequence[str], as_json: bool, data: object
) -> None:
    if terminal.is_watched() and not as_json:
        click.echo(terminal.hits(hits, query, remarks))
    else:
        report(as_json, data, render.search_results(hits, remarks))


def _queries(words: tuple[str, ...]) -> Iterator[str]:
    if words != ("-",):
        yield " ".join(words)
        return
    while line := sys.stdin.buffer.readline(_QUERY_LINE_BYTES):
        yield decoded(line).rstrip("\n")
