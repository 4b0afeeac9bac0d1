"""This module defines `moorline merge`."""

from pathlib import Path

import click

from moorline.operations.merge import Merged, ProjectMerge
from moorline.ports.cli.shared import command, installation, json_option, report, say
from moorline.text.budget import counted, quoted


@command("merge ~/laptop.zip --dry-run")
@click.argument("backup", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@json_option
def merge(backup: Path, dry_run: bool, as_json: bool) -> None:
    """Add another machine's memory to this one's, from its BACKUP.

    What either side forgot or turned off stays so. Running it again adds nothing twice.
    """

    def show(effect: Merged) -> None:
        if not as_json:
            say("\n".join(line for project in effect.projects for line in _lines(project)))

    merged = installation().merge(backup, show, dry_run=dry_run)
    outcome = "Merged." if merged.applied else "Nothing was changed."
    report(as_json, merged, outcome if merged.changes_something else "Nothing new.")


def _lines(merged: ProjectMerge) -> list[str]:
    if not merged.changes_something and not merged.off:
        return []
    name = merged.project or "Personal notes"
    if merged.theirs != merged.project:
        name += f" (there {merged.theirs})"
    lines = [f"{name}: {_added(merged)}"]
    if merged.erased_notes or merged.erased_events:
        notes, events = counted(merged.erased_notes, "note"), counted(merged.erased_events, "event")
        lines.append(f"  Forgotten there, so erased here in whole or part: {notes} and {events}")
    if merged.is_new:
        lines.append(
            "  New here. A clone of its repository gets this memory; in any other folder, run "
            f"`moorline project link {merged.project}`"
        )
    for pointer, title, reason, other in merged.conflicts:
        if reason == "topic key":
            outcome = f"has the topic key of {other}. Both stay active, and {other} keeps the key"
        else:
            outcome = (
                f"was changed on both sides. The other version is revision {other}: "
                f"`moorline note show {pointer} --revisions`"
            )
        lines.append(f"  {pointer} {quoted(title, 80)} {outcome}")
    return lines


def _added(merged: ProjectMerge) -> str:
    if merged.off:
        return "off there, and so here too" if merged.turned_off else "off, so nothing is added"
    notes = f"{counted(merged.notes, 'new note')}, {counted(merged.revisions, 'revision')} in all"
    if not merged.project:
        return notes
    return f"{counted(merged.events, 'event')} in {counted(merged.sessions, 'session')}; {notes}"
