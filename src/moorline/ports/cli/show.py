"""This module defines `moorline show`."""

from collections.abc import Iterator

import click

from moorline.operations.sessions import Conversation
from moorline.ports import render_history
from moorline.ports.cli import terminal
from moorline.ports.cli.shared import command, json_option, opened, report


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
    """Read a conversation, or the part around a pointer.

    SESSION is the start of an id, or `last` for the newest.
    """
    read = opened().history.conversation(id)
    if as_json:
        report(as_json, read, "")
    elif terminal.is_watched():
        click.echo_via_pager(_pieces(read, turns))
    else:
        click.echo("".join(_pieces(read, turns)), nl=False)


def _pieces(read: Conversation, turns: int) -> Iterator[str]:
    start, end = _around(read, turns)
    shown = read.entries[start:end]
    about = render_history.session(read.session._replace(last_words=None), terminal.quote())
    if terminal.is_watched():
        yield f"{terminal.listing(about)}\n"
        yield from terminal.entries(shown, None if read.focus is None else read.entries[read.focus])
    else:
        yield f"{about}\n"
        yield from map(render_history.entry, shown)
    if len(shown) < len(read.entries):
        yield f"\nThis is a part. For all of it: moorline show {read.session.short_id}"
    yield f"\n{render_history.closing(read)}\n"


def _around(read: Conversation, turns: int) -> tuple[int, int]:
    if read.focus is None:
        return 0, len(read.entries)
    prompts = [place for place, entry in enumerate(read.entries) if entry.speaker == "user"]
    starts = [0, *(place for place in prompts if place <= read.focus)]
    ends = [*(place for place in prompts if place > read.focus), len(read.entries)]
    return starts[max(len(starts) - 1 - turns, 0)], ends[min(turns, len(ends) - 1)]
