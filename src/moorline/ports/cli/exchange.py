"""Commands that move memory in and out."""

import json
from pathlib import Path

import click

from moorline.operations.installation import Installation
from moorline.ports.cli.recall import event_data
from moorline.ports.cli.shared import command, json_option, opened, report, say, warn
from moorline.text.budget import bare, counted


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


@command("backup ~/moorline-backup.zip")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Save every project's memory to a new FILE, not encrypted."""
    with Installation() as installation:
        skipped = installation.back_up(file)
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
    with Installation() as installation:
        replaced = installation.restore(file, bring_back)
    say(f"Restored {file}. What it replaced is in {replaced}.")
