"""This module defines `moorline resolve`."""

import click

from moorline.ports import render
from moorline.ports.cli.shared import command, json_option, opened, report_with_gap


@command("resolve RefundLedger p3c2", "mem_resolve")
@click.argument("names", nargs=-1, required=True)
@json_option
def resolve(names: tuple[str, ...], as_json: bool) -> None:
    """Explain names: symbols, files, error codes, labels."""
    results = opened().recall.resolve(names)
    report_with_gap(
        results.gap, as_json, {"results": results}, "\n".join(map(render.resolution, results))
    )
