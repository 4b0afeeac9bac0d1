"""This module defines `moorline export`."""

import json
from pathlib import Path

import click

from moorline.ports.cli.read import event_data
from moorline.ports.cli.shared import command, opened, say
from moorline.text.budget import counted


@command("export docs/memory")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--personal", is_flag=True, help="The personal notes, in place of the project's.")
@click.option(
    "--history", is_flag=True, help="Print history as JSON Lines, in place of writing notes."
)
@click.option("--session", default="", metavar="ID", help="With --history, only this session.")
def export(folder: Path | None, personal: bool, history: bool, session: str) -> None:
    """Write notes to FOLDER as Markdown, or history as JSON Lines."""
    if history == bool(folder):
        raise click.UsageError("Give a FOLDER for the notes, or --history.")
    if folder:
        written = opened().exchange.export_markdown(folder, personal=personal)
        say(f"Wrote {counted(len(written), 'note')} to {folder}.")
        if written.removed:
            say(f"Removed {counted(len(written.removed), 'file')} of forgotten notes.")
        for path, reason in written.left:
            say(f"Left {path}: {reason}.")
        if written.left:
            say("`moorline import` takes their changes in. To have one written anew, delete it.")
    else:
        for event in opened().history.events(session):
            click.echo(json.dumps(event_data(event), ensure_ascii=False))
