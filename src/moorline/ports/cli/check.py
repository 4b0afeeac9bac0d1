"""This module defines `moorline check`."""

import click

from moorline import limits
from moorline.operations.check import text_to_check
from moorline.ports import render
from moorline.ports.cli.shared import command, json_option, opened, report_with_gap, standard_input


@command("check plan.md", "mem_check")
@click.argument("file", required=False)
@click.option("--session", default="", metavar="ID", help="Check this session's latest summary.")
@json_option
def check(file: str | None, session: str, as_json: bool) -> None:
    """Explain the names that a summary or plan leaves unexplained.

    FILE of - is standard input. With no FILE, the latest session's summary is checked.
    """
    text = None
    if file == "-":
        text = standard_input(limits.CHECK_BYTES)
    elif file:
        text = text_to_check(file)
    results = opened().recall.check(text, session=session)
    report_with_gap(results.gap, as_json, {"results": results}, render.findings(results))
