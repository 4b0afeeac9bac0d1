"""This module defines `moorline backup` and `moorline restore`."""

from pathlib import Path

import click

from moorline.ports.cli.shared import command, installation, say, warn


@command("backup ~/moorline-backup.zip")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Save every project's memory to a new FILE, not encrypted."""
    skipped = installation().back_up(file)
    for cause in skipped:
        warn(f"Left out: {cause}.")
    say(f"Wrote {file} ({file.stat().st_size / 1e6:.1f} MB).")
    if skipped:
        raise click.exceptions.Exit(1)


@command("restore ~/moorline-backup.zip")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--bring-back",
    multiple=True,
    metavar="PROJECT",
    help="Undo `forget project` for this project. Can be given more than once.",
)
def restore(file: Path, bring_back: tuple[str, ...]) -> None:
    """Bring back a backup. What was forgotten since stays forgotten."""
    replaced = installation().restore(file, bring_back)
    say(f"Restored {file}. What it replaced is in {replaced}.")
