"""Commands on the archive as a whole."""

import statistics
from pathlib import Path

import click

from moorline.operations.history import Replayed
from moorline.operations.installation import sync_all
from moorline.ports import render
from moorline.ports.cli.shared import (
    command,
    json_option,
    limit_option,
    opened,
    progress_bars,
    report,
    say,
    warn,
)
from moorline.records import SyncReport
from moorline.text.budget import counted

_BYTES_PER_TOKEN = 4  # a rough figure, for English and code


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


@command("stats", "mem_stats")
@json_option
def stats(as_json: bool) -> None:
    """Count what is stored."""
    figures = opened().history.stats()
    report(as_json, figures, render.stats(figures))


@command("replay --limit 10")
@limit_option(50, "How many of the newest.")
@json_option
def replay(limit: int, as_json: bool) -> None:
    """Measure the card on your own past compactions."""
    found = opened().history.replay(limit=limit)
    nothing = "This project has no past compaction. `moorline selftest` shows one."
    report(as_json, {"compactions": found}, replay_table(found) if found else nothing)


def replay_table(found: list[Replayed]) -> str:
    def row(label: str, name: str) -> tuple[str, str, str]:
        total = sum(getattr(one, name) for one in found)
        alone = sum(getattr(one, f"{name}_in_summary") for one in found)
        with_card = sum(getattr(one, f"{name}_with_card") for one in found)
        if not total:
            return f"{label} (0)", "-", "-"
        return f"{label} ({total:,})", f"{alone / total:.0%}", f"{with_card / total:.0%}"

    rows = [
        (counted(len(found), "compaction"), "host alone", "with the card"),
        row("The user's messages", "messages"),
        row("The agent's reported paragraphs", "statements"),
    ]
    sizes = [one.card_bytes for one in found]
    median = statistics.median(sizes)
    tokens = median / _BYTES_PER_TOKEN
    cost = (
        f"Cost: a median of {median:,.0f} bytes (about {tokens:,.0f} tokens), "
        f"at most {max(sizes):,}."
    )
    method = "This counts shared wording, so a summary gets no credit for a free paraphrase."
    table = [f"{label:42}{alone:>12}{with_card:>15}" for label, alone, with_card in rows]
    return "\n".join([*table, cost, method])


@command("view --output memory.html")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write it, or - for standard output; by default, beside the store.",
)
def view(output: Path | None) -> None:
    """Write the project's memory as one HTML page."""
    from moorline.operations import view as viewing
    from moorline.ports.view import page

    memory = opened()
    path = None if output == Path("-") else viewing.destination(memory, output)
    with progress_bars() as progress:
        html = page(viewing.open_view(memory, progress))
    if path:
        viewing.save_view(path, html)
        say(str(path))
    else:
        click.echo(html.encode(errors="replace"))
