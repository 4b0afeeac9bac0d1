"""This module defines `moorline import`."""

import click

from moorline.ports.cli.shared import command, json_option, opened, report
from moorline.text.budget import bare


@command("import engram", name="import")
@click.argument("source")
@click.argument("path", required=False, type=click.Path())
@click.option(
    "--project",
    metavar="NAME",
    help="This project's name, to bring back notes that went with `forget project`. "
    "For engram, which of its projects, if not the one that ran here.",
)
@json_option
def import_(source: str, path: str | None, project: str | None, as_json: bool) -> None:
    """Import notes: Markdown, engram's or Claude Code's.

    SOURCE is a Markdown file or folder, `engram` or `claude-memory`. The last two take a PATH if
    the database, export or folder is not in its usual place. The exit status is 1 if any note
    was refused; the rest are still imported.
    """
    exchange = opened().exchange
    if source == "engram":
        result = exchange.import_engram(path, project=project)
    elif source == "claude-memory":
        result = exchange.import_claude_memory(path, project=project)
    elif path:
        raise click.UsageError("Only `engram` and `claude-memory` take a PATH.")
    else:
        result = exchange.import_markdown(source, project=project)
    lines = [
        f"Added {len(result.added)}, updated {len(result.updated)}, "
        f"unchanged {result.unchanged}, refused {len(result.refused)}."
    ]
    lines += [f"  {what}: {why}" for what, why in result.refused]
    lines += [f"  {notice}" for notice in result.notices]
    if result.elsewhere:
        others = ", ".join(f"{bare(name)} ({count})" for name, count in result.elsewhere.items())
        lines.append(
            f"Left for other projects: {others}. Run this in each "
            "one's folder, or give --project NAME."
        )
    report(as_json, result, "\n".join(lines))
    if result.refused:
        raise click.exceptions.Exit(1)
