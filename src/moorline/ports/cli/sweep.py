"""This module defines `moorline sweep`."""

import click

from moorline.ports.cli.shared import command, json_option, opened, report
from moorline.text.budget import counted, quoted


@command("sweep --apply")
@click.option("--apply", is_flag=True, help="Retract the notes and erase the events.")
@json_option
def sweep(apply: bool, as_json: bool) -> None:
    """Report what is past the policy's retention periods."""
    result = opened().upkeep.sweep(apply=apply)
    lines = []
    if result.note_days:
        line = f"{counted(len(result.notes), 'note')} unread for {result.note_days} days"
        lines.append(f"{line}, now retracted" if apply else line)
        lines += [f"  {note.pointer} {quoted(note.title, 100)}" for note in result.notes]
    else:
        lines.append(
            "Notes are kept for ever; to limit that, set note_days under [retention] in the policy."
        )
    if result.history_days:
        line = f"{counted(result.events, 'event')} older than {result.history_days} days"
        if apply:
            line += ", now erased"
        lines.append(f"{line}; {result.cited_events} more spared because notes cite them")
    else:
        lines.append("History is kept for ever; to limit that, set history_days there.")
    if (result.notes or result.events) and not apply:
        lines.append("Nothing was changed. Add --apply to go ahead.")
    report(as_json, result, "\n".join(lines))
