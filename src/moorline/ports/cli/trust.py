"""This module defines `moorline trust`."""

import click

from moorline.ports.cli.shared import command, installation, say


@command("trust")
@click.option("--model", is_flag=True, help="Trust the policy's model command instead.")
def trust(model: bool) -> None:
    """Trust this installation as it is now. Run it after an upgrade."""
    subject = installation().trust_model() if model else installation().trust_itself()
    say(f"Trusted {subject}.")
