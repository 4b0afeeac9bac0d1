"""This module defines `moorline sync`."""

import click

from moorline.operations.installation import sync_all
from moorline.ports.cli.shared import command, json_option, opened, progress_bars, report, warn
from moorline.records import SyncReport
from moorline.text.budget import counted


@command("sync --all", "mem_search, which catches up by itself,")
@click.argument("files", nargs=-1, type=click.Path())
@click.option(
    "--all", "everywhere", is_flag=True, help="Every project that a host has history for."
)
@json_option
def sync(files: tuple[str, ...], everywhere: bool, as_json: bool) -> None:
    """Archive this project's history from every host, or FILES."""
    if everywhere and files:
        raise click.UsageError("Give FILES or --all, not both.")
    if everywhere:
        result = sync_all(progress_bars)
    else:
        with progress_bars() as progress:
            result = opened().history.sync(files, progress=progress)
    report_sync(result, as_json)


def report_sync(result: SyncReport, as_json: bool) -> None:
    for problem in result.problems:
        warn(f"{problem}.")
    if result.skipped:
        warn(f"{counted(result.skipped, 'record')} could not be read; `moorline doctor` says why.")
    news = "Nothing new."
    if result.events:
        transcripts = counted(result.transcripts, "transcript")
        news = f"Archived {counted(result.events, 'event')} from {transcripts}."
    report(as_json, result, news)
    if not result.complete:
        raise click.exceptions.Exit(1)
