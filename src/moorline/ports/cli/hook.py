"""This module defines `moorline hook`."""

import contextlib

import click

from moorline.ports.cli.shared import command, folder
from moorline.ports.hook import run


@command("moorline hook claude-code < payload.json")
@click.argument("host")
@click.option(
    "--part",
    type=click.Choice(["1", "2"]),
    help="Give one of the card's two parts. Without it, the best card that fits one hook.",
)
def hook(host: str, part: str | None) -> None:
    """Answer a host's SessionStart hook. It always exits 0."""
    with contextlib.chdir(folder()):
        run([host, "--part", part] if part else [host])
