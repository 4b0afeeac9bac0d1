"""This module defines `moorline relay`."""

import click

from moorline import limits
from moorline.ports import render
from moorline.ports.cli.shared import command, json_option, opened, report_with_gap


@command("relay refund ledgr", "mem_relay")
@click.argument("query", nargs=-1, required=True)
@click.option(
    "--tried",
    multiple=True,
    metavar="LINE",
    help="A line of an earlier tried-log; may be repeated.",
)
@click.option(
    "--seconds",
    default=limits.RELAY_SECONDS,
    show_default=True,
    help="When to stop and hand back the log.",
)
@json_option
def relay(query: tuple[str, ...], tried: tuple[str, ...], seconds: float, as_json: bool) -> None:
    """Scan all of history loosely, as a last resort."""
    result = opened().recall.relay(" ".join(query), tried=tried, seconds=seconds)
    report_with_gap(result.gap, as_json, result._asdict(), render.relayed(result))
