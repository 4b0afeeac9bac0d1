"""This module defines `moorline project`."""

import click

from moorline.operations import projects
from moorline.operations.projects import ProjectInfo
from moorline.ports.cli.shared import Group, folder, installation, json_option, opened, report, say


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
    found = installation().projects()
    report(as_json, {"projects": found}, "\n".join(map(_described, found)) or "No projects yet.")


@project.command(example="project link shop-api")
@click.argument("name")
@json_option
def link(name: str, as_json: bool) -> None:
    """Add this folder to project NAME, as after a move. Stores are not merged."""
    _show(as_json, installation().link(folder(), name))


@project.command(example="project new")
@click.argument("notes", nargs=-1)
@json_option
def new(notes: tuple[str, ...], as_json: bool) -> None:
    """Make this folder a project of its own. Its sessions and notes go with it.

    NOTES are the pointers of further notes to take along.
    """
    _show(as_json, installation().separate(folder(), notes))


@project.command(example="project adopt ~/src/shop-refunds")
@click.argument("gone", metavar="FOLDER")
@json_option
def adopt(gone: str, as_json: bool) -> None:
    """Take the sessions of a FOLDER that is gone, such as a removed worktree.

    For sessions that do not say where they ran, give the FOLDER that `doctor` names.
    """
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
