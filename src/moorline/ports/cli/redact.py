"""This module defines `moorline redact`."""

import click

from moorline.operations.erasing.redact import Redaction
from moorline.ports.cli.shared import command, installation, json_option, report, say, warn


@command("redact --dry-run")
@click.option("--dry-run", is_flag=True, help="Only show what would be rewritten.")
@json_option
def redact(dry_run: bool, as_json: bool) -> None:
    """Erase what the secret patterns hide, in every project."""
    show = warn if as_json else say
    result = installation().redact(lambda effect: show(_described(effect)), dry_run=dry_run)
    report(as_json, result, "Rewritten." if result.applied else "Nothing was changed.")


def _described(effect: Redaction) -> str:
    lines = [
        f"The secret patterns match in {effect.notes:,} of {effect.all_notes:,} notes "
        f"and {effect.events:,} of {effect.all_events:,} events."
    ]
    lines += [f"  {example}" for example in effect.examples]
    if effect.copies:
        lines.append("These files are not rewritten, and may hold a copy:")
        lines += [f"  {path}" for path in effect.copies]
    return "\n".join(lines)
