"""This module defines `moorline completion`."""

import click
from click.shell_completion import get_completion_class

from moorline.ports.cli.shared import command


@command('eval "$(moorline completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands in your shell."""
    completer = get_completion_class(shell)
    assert completer
    root = click.get_current_context().find_root().command
    click.echo(completer(root, {}, "moorline", "_MOORLINE_COMPLETE").source())
