"""This module defines `moorline forget`."""

import click

from moorline.limits import NOTE_BYTES
from moorline.operations.erasing.forget import Forgotten
from moorline.ports.cli.shared import Group, json_option, opened, report, standard_input
from moorline.text.budget import counted


@click.group(cls=Group, example="forget note n7")
def forget() -> None:
    """Erase something for good. It will not come back with a sync."""


def _forgotten(as_json: bool, result: Forgotten) -> None:
    lines = [f"Erased from {counted(result.notes, 'note')} and {counted(result.events, 'event')}."]
    if result.copies:
        lines += [
            "These files, which moorline does not change, still hold a copy:",
            *(f"  {path}" for path in result.copies),
        ]
    if result.related_notes:
        related = ", ".join(result.related_notes)
        lines.append(f"These notes stay, and may say the same in their own words: {related}")
    lines.append("Backups and exports that you made earlier are not changed.")
    report(as_json, result, "\n".join(lines))


@forget.command(example="forget note n7")
@click.argument("pointer")
@json_option
def note(pointer: str, as_json: bool) -> None:
    """A note, with every revision."""
    _forgotten(as_json, opened(even_if_off=True).forget.note(pointer))


@forget.command(example="forget event h412")
@click.argument("pointer")
@json_option
def event(pointer: str, as_json: bool) -> None:
    """One event, and quotes of it."""
    _forgotten(as_json, opened(even_if_off=True).forget.event(pointer))


@forget.command(example="forget session 796662a3")
@click.argument("id")
@json_option
def session(id: str, as_json: bool) -> None:
    """A session and its subagents, and whatever it adds later."""
    _forgotten(as_json, opened(even_if_off=True).forget.session(id))


@forget.command("project", example="forget project")
@json_option
def whole_project(as_json: bool) -> None:
    """All of this project's notes and history so far."""
    _forgotten(as_json, opened(even_if_off=True).forget.project())


@forget.command(example="moorline forget literal < leaked.txt")
@json_option
def literal(as_json: bool) -> None:
    """A string, wherever it occurs.

    It is read from standard input, to keep it out of your shell's history.
    """
    memory = opened(even_if_off=True)
    text = standard_input(NOTE_BYTES).strip()
    _forgotten(as_json, memory.forget.literal(text))
