"""`moorline sessions`, `show` and `blame`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from moorline.operations import known_hosts
from moorline.ports import render_history
from moorline.ports.cli import terminal
from moorline.ports.cli.shared import command, json_option, limit_option, opened, report, warn
from moorline.text.budget import one_line, quoted

if TYPE_CHECKING:
    from moorline.operations.sessions import Conversation

_since = click.option(
    "--since", default="", metavar="DAY", help="From this day on: 2026-03-01, tuesday or 3d."
)
_until = click.option("--until", default="", metavar="DAY", help="Up to and including this day.")
_branch = click.option("--branch", default="", metavar="NAME", help="Only on this branch.")


def _quote() -> render_history.Quote:
    return one_line if terminal.is_watched() else quoted


def _report(gap: str, as_json: bool, data: object, text: str) -> None:
    if gap:
        warn(f"History is incomplete: {gap}.")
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
@click.option("--subagents", is_flag=True, help="List subagents too.")
@json_option
def sessions(
    words: tuple[str, ...], limit: int, subagents: bool, as_json: bool, **filters: Any
) -> None:
    """Find sessions by day, branch, PR, file or WORDS; newest first."""
    given = {name: value for name, value in filters.items() if value}
    found = opened().history.sessions(
        words=" ".join(words), limit=limit, subagents=subagents, **given
    )
    text = render_history.sessions(found, _quote(), narrowed=bool(words or given))
    _report(found.gap, as_json, {"sessions": found}, text)


@command("blame src/ledger.py", "mem_sessions")
@click.argument("path")
@_since
@_until
@_branch
@limit_option(20, "How many sessions.")
@json_option
def blame(path: str, as_json: bool, **filters: Any) -> None:
    """List the sessions that changed PATH, with requests and commits."""
    found = opened().history.blame(path, **filters)
    _report(found.gap, as_json, {"sessions": found}, render_history.blame(found, path, _quote()))


@command("show h412", "mem_conversation")
@click.argument("id", metavar="SESSION|POINTER")
@click.option(
    "--turns",
    default=1,
    type=click.IntRange(0),
    metavar="N",
    show_default=True,
    help="With a pointer, how many turns before and after its own.",
)
@json_option
def show(id: str, turns: int, as_json: bool) -> None:
    """Read a conversation, or the part around a pointer."""
    read = opened().history.conversation(id)
    if as_json:
        report(as_json, read, "")
    elif terminal.is_watched():
        click.echo_via_pager(_pieces(read, turns))
    else:
        click.echo("".join(_pieces(read, turns)), nl=False)


def _pieces(read: "Conversation", turns: int) -> Iterator[str]:
    start, end = _around(read, turns)
    shown = read.entries[start:end]
    about = render_history.session(read.session._replace(last_words=None), _quote())
    if terminal.is_watched():
        yield f"{terminal.listing(about)}\n"
        yield from terminal.entries(shown, None if read.focus is None else read.entries[read.focus])
    else:
        yield f"{about}\n"
        yield from map(render_history.entry, shown)
    if len(shown) < len(read.entries):
        yield f"\nThis is a part. For all of it: moorline show {read.session.short_id}"
    yield f"\n{render_history.closing(read)}\n"


def _around(read: "Conversation", turns: int) -> tuple[int, int]:
    if read.focus is None:
        return 0, len(read.entries)
    prompts = [place for place, entry in enumerate(read.entries) if entry.speaker == "user"]
    starts = [0, *(place for place in prompts if place <= read.focus)]
    ends = [*(place for place in prompts if place > read.focus), len(read.entries)]
    return starts[max(len(starts) - 1 - turns, 0)], ends[min(turns, len(ends) - 1)]
