"""This module defines `moorline selftest`."""

import click

from moorline.operations.selftest import run
from moorline.ports.cli.replay import replay_table
from moorline.ports.cli.shared import command, json_option, report, say
from moorline.text.budget import size


@command("selftest")
@json_option
def selftest(as_json: bool) -> None:
    """Show the whole job on a sample session, in a temporary folder."""
    summary, card, seconds, checks, compactions = run()
    if as_json:
        data = {"checks": checks, "card": card, "seconds": seconds, "compactions": compactions}
        report(as_json, data, "")
    else:
        say(f"A sample session was compacted, and its summary said only:\n\n  {summary}\n")
        cost = f"{size(card):,} bytes, the first in {seconds * 1000:.0f} ms"
        say(f"moorline's two hooks added these {cost}:\n")
        say("\n".join(f"  {line}".rstrip() for line in card.splitlines()))
        say(f"\n{replay_table(compactions)}\n")
        for label, passed in checks.items():
            say(f"{'ok  ' if passed else 'FAIL'}  {label}")
        say(
            "\nThe sample is made up; `moorline replay` measures your own history. "
            "Next: `moorline install`."
        )
    if not all(checks.values()):
        raise click.exceptions.Exit(1)
