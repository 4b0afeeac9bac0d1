"""This module defines `moorline stats`."""

from moorline.ports import render
from moorline.ports.cli.shared import command, json_option, opened, report


@command("stats", "mem_stats")
@json_option
def stats(as_json: bool) -> None:
    """Count what is stored."""
    figures = opened().history.stats()
    report(as_json, figures, render.stats(figures))
