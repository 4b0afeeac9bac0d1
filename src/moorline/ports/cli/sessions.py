"""This module defines `moorline sessions` and `moorline blame`."""

from typing import Any

import click

from moorline.operations import known_hosts
from moorline.ports import render_history, render_open_ends
from moorline.ports.cli import terminal
from moorline.ports.cli.shared import (
    command,
    json_option,
    limit_option,
    opened,
    report,
    say,
    warn_of_gap,
)

_since = click.option(
    "--since", default="", metavar="DAY", help="From this day on: 2026-03-01, tuesday or 3d."
)

_until = click.option("--until", default="", metavar="DAY", help="Up to and including this day.")

_branch = click.option("--branch", default="", metavar="NAME", help="Only on this branch.")


def _report(gap: str, as_json: bool, data: object, text: str) -> None:
    warn_of_gap(gap)
    if terminal.is_watched() and not as_json:
        click.echo(terminal.listing(text))
    else:
        report(as_json, data, text)


@command("sessions --since yesterday refunds", "mem_sessions")
@click.argument("words", nargs=-1)
@_since
@_until
@_branch
@click.option("--file", "path", default="", metavar="PATH", help="Only those that edited this.")
@click.option("--pr", default="", metavar="N", help="Only those that worked on this pull request.")
@click.option("--host", type=click.Choice(known_hosts.NAMES), metavar="HOST", help="Only its own.")
@limit_option(20, "How many.")
@click.option("-l", "--long", is_flag=True, help="With requests, PRs, commits, files and ending.")
@click.option(
    "--open", "is_open", is_flag=True, help="List what they left open, and is open still."
)
@click.option("--subagents", is_flag=True, help="List subagents too.")
@json_option
def sessions(
    words: tuple[str, ...],
    limit: int,
    long: bool,
    is_open: bool,
    subagents: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Find sessions by day, branch, PR, file or WORDS; newest first."""
    given = {name: value for name, value in filters.items() if value}
    if is_open:
        _open_ends(as_json, words=" ".join(words), limit=limit, **given)
        return
    found = opened().history.sessions(
        words=" ".join(words), limit=limit, subagents=subagents, **given
    )
    text = render_history.sessions(found, terminal.quote(), narrowed=bool(words or given))
    if long or as_json or not found:
        _report(found.gap, as_json, {"sessions": found}, text)
        return
    warn_of_gap(found.gap)
    if terminal.is_watched():
        click.echo(terminal.session_lines(found, may_be_more=len(found) == limit))
    else:
        say("\n".join(map(render_history.heading, found)))


def _open_ends(as_json: bool, **filters: Any) -> None:
    ends = opened().history.open_ends(**filters)
    text = render_open_ends.listed(ends, terminal.quote())
    _report(ends.gap, as_json, {"open_ends": ends}, text)
    if ends and terminal.is_watched() and not as_json:
        say("\n`moorline brief drop ID` dismisses one.")


@command("blame src/ledger.py", "mem_sessions")
@click.argument("path")
@_since
@_until
@_branch
@limit_option(20, "How many sessions.")
@json_option
def blame(path: str, as_json: bool, **filters: Any) -> None:
    """List the sessions that changed PATH, with requests and commits.

    PATH may end in a line number, as in src/ledger.py:120. The answer is for the whole file.
    """
    found = opened().history.blame(path, **filters)
    _report(
        found.gap, as_json, {"sessions": found}, render_history.blame(found, path, terminal.quote())
    )
