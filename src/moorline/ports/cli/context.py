"""This module defines `moorline context`."""

import click

from moorline.ports.cli.shared import command, json_option, opened, report


@command("context --card", "mem_context")
@click.option("--card", is_flag=True, help="The card of the latest session.")
@click.option("--session", default="", metavar="ID", help="The card of this session.")
@json_option
def context(card: bool, session: str, as_json: bool) -> None:
    """Show the text that an agent is given."""
    text = opened().recall.context(session, card=card)
    report(as_json, {"text": text}, text)
