"""Commands that are the user's: projects, trust, forgetting, and the audit log."""

from typing import TYPE_CHECKING

import click

from moorline.limits import NOTE_BYTES
from moorline.operations import projects
from moorline.operations.installation import Installation
from moorline.operations.projects import ProjectInfo
from moorline.ports.cli.shared import (
    Group,
    command,
    folder,
    json_option,
    limit_option,
    opened,
    report,
    say,
    standard_input,
)
from moorline.text.budget import counted

if TYPE_CHECKING:
    from moorline.operations.erasing.forget import Forgotten


@click.group(cls=Group, example="project show")
def project() -> None:
    """Show, link, grant and turn off projects."""


def _described(info: ProjectInfo) -> str:
    lines = [
        f"{info.name}{' (off)' if info.off else ''}",
        *(f"  folder: {path}" for path in info.folders),
        f"  store: {info.store}",
    ]
    if info.granted:
        lines.append(f"  may read the notes of: {', '.join(info.granted)}")
    return "\n".join(lines)


def _show(as_json: bool, info: ProjectInfo) -> None:
    report(as_json, info, _described(info))


@project.command(example="project show", tool="mem_stats")
@json_option
def show(as_json: bool) -> None:
    """Show the project that this folder is in."""
    _show(as_json, opened(even_if_off=True).projects.current())


@project.command("list", example="project list")
@json_option
def list_(as_json: bool) -> None:
    """List every project."""
    with Installation() as installation:
        found = installation.projects()
    report(as_json, {"projects": found}, "\n".join(map(_described, found)) or "No projects yet.")


@project.command(example="project link shop-api")
@click.argument("name")
@json_option
def link(name: str, as_json: bool) -> None:
    """Add this folder to project NAME, as after a move. Stores are not merged."""
    with Installation() as installation:
        _show(as_json, installation.link(folder(), name))


@project.command(example="project new")
@click.argument("notes", nargs=-1)
@json_option
def new(notes: tuple[str, ...], as_json: bool) -> None:
    """Make this folder a project of its own. Its sessions and notes go with it.

    NOTES are the pointers of further notes to take along.
    """
    with Installation() as installation:
        _show(as_json, installation.separate(folder(), notes))


@project.command(example="project adopt ~/src/shop-refunds")
@click.argument("gone", metavar="FOLDER")
@json_option
def adopt(gone: str, as_json: bool) -> None:
    """Take the sessions of a FOLDER that is gone, such as a removed worktree."""
    _show(as_json, opened().projects.adopt(gone))


@project.command(example="project grant shop-api")
@click.argument("name")
@click.option("--revoke", is_flag=True, help="Take the grant back.")
@json_option
def grant(name: str, revoke: bool, as_json: bool) -> None:
    """Let this project read the notes of project NAME."""
    group = opened().projects
    _show(as_json, group.revoke(name) if revoke else group.grant(name))


@project.command(example="project off")
def off() -> None:
    """Stop all reading and writing of memory here and below. What is stored stays."""
    say(projects.turn_off(folder()))


@project.command(example="project on")
@click.option("--catch-up", is_flag=True, help="Also archive what was said while it was off.")
def on(catch_up: bool) -> None:
    """Turn memory on again, or on in one project under a folder that is off."""
    say(f"Memory is on for {projects.turn_on(folder(), catch_up=catch_up).name}.")


@command("trust")
@click.option("--model", is_flag=True, help="Trust the policy's model command instead.")
def trust(model: bool) -> None:
    """Trust this installation as it is now. Run it after an upgrade."""
    with Installation() as installation:
        subject = installation.trust_model() if model else installation.trust_itself()
    say(f"Trusted {subject}.")


@command("audit --limit 10")
@limit_option(50, "How many of the last entries.")
@json_option
def audit(limit: int, as_json: bool) -> None:
    """Show the log of writes, injections, reads and refusals."""
    entries = opened().history.audit(limit=limit)
    lines = [f"{entry['time']} {entry['action']:10} {_details(entry)}" for entry in entries]
    report(as_json, {"entries": entries}, "\n".join(lines) or "Nothing logged yet.")


def _details(entry: dict[str, object]) -> str:
    return " ".join(
        f"{key}={value}" for key, value in entry.items() if key not in ("time", "action")
    )


@click.group(cls=Group, example="forget note n7")
def forget() -> None:
    """Erase something for good. It will not come back with a sync."""


def _forgotten(as_json: bool, result: "Forgotten") -> None:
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
