"""This module defines `moorline view`."""

from pathlib import Path

import click

from moorline.operations.view import destination, open_view, save_view
from moorline.ports.cli.shared import command, opened, progress_bars, say
from moorline.ports.view import page


@command("view --output memory.html")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write it, or - for standard output; by default, beside the store.",
)
def view(output: Path | None) -> None:
    """Write the project's memory as one HTML page."""
    memory = opened()
    path = None if output == Path("-") else destination(memory, output)
    with progress_bars() as progress:
        html = page(open_view(memory, progress))
    if path:
        save_view(path, html)
        say(str(path))
    else:
        click.echo(html.encode(errors="replace"))
