"""This module defines `moorline brief`."""

import shutil
import sys
import textwrap

import click

from moorline.operations.brief import Line
from moorline.ports.cli.shared import Group, json_option, opened, report, say, styled, warn_of_gap
from moorline.text.budget import counted, inert, quoted

_NARROWEST, _WIDEST = 40, 100
_OFF = "The brief is turned off. To turn it on, remove `brief = false` from the policy."
_EMPTY = """\
The brief is empty. A line appears when you correct an agent or repeat a rule, or when a command
keeps failing, unless a note or a rules file says it already.
`moorline context` shows what else a new session is given."""
_WHAT_NEXT = """\
`moorline brief keep ID` makes a line your note, and `moorline brief drop ID` ends it for good."""


@click.group(cls=Group, example="brief", invoke_without_command=True)
@json_option
def brief(as_json: bool) -> None:
    """Show what new sessions are told of earlier ones, and why."""
    if click.get_current_context().invoked_subcommand:
        if as_json:
            raise click.UsageError("Put --json after the command.")
        return
    briefs = opened().brief
    lines = briefs.lines()
    warn_of_gap(lines.gap)
    if as_json or not lines:
        data = {"on": briefs.is_on, "lines": list(lines), "gap": lines.gap}
        report(as_json, data, _EMPTY if briefs.is_on else _OFF)
        return
    say(f"Each new session here is given {counted(len(lines), 'line')} from earlier ones.\n")
    for line in lines:
        _show(line)
    say(_WHAT_NEXT)


def _show(line: Line) -> None:
    margin = " " * (len(line.id) + 2)
    click.echo(f"{styled(line.id, 'cyan')}  {_wrapped(line.text, margin).lstrip()}")
    click.echo(_wrapped(f"Why: {line.reason}", margin))
    if line.repeated:
        click.echo(styled(_wrapped(_repeats(line), margin), "yellow"))
    click.echo()


def _repeats(line: Line) -> str:
    who = "The agent ran into this again" if line.kind == "failure" else "You had to repeat this"
    return (
        f"{who} in {counted(line.repeated, 'session')} since it was first shown. "
        f"A rule may hold better: moorline brief keep {line.id} --rules-file"
    )


def _wrapped(text: str, margin: str) -> str:
    """Only a terminal's lines are folded, so that `grep` finds a whole line."""
    if not sys.stdout.isatty():
        return margin + inert(text)
    return textwrap.fill(
        inert(text),
        max(_NARROWEST, min(shutil.get_terminal_size().columns, _WIDEST)),
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )


@brief.command(example='brief keep 3fa9c1 --text "Use pnpm, never npm." --rules-file')
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--text", help="Your own wording, for a single line.")
@click.option(
    "--rules-file", is_flag=True, help="Also add it to the project's AGENTS.md, CLAUDE.md or such."
)
@json_option
def keep(ids: tuple[str, ...], text: str | None, rules_file: bool, as_json: bool) -> None:
    """Make lines your notes, with their quotes as evidence."""
    kept = opened().brief.keep(ids, text=text, rules_file=rules_file)
    said = [f"Kept as {note.pointer}: {quoted(note.content)}" for note in kept.notes]
    if kept.rules_file:
        said.append(f"Added to {kept.rules_file}.")
    report(as_json, kept, "\n".join(said))


@brief.command(example="brief drop 3fa9c1")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def drop(ids: tuple[str, ...], as_json: bool) -> None:
    """Never show these lines or open ends again. History keeps what was said."""
    lines = opened().brief.drop(ids)
    said = []
    for line in lines:
        words = line.text if isinstance(line, Line) else quoted(line.text)
        said.append(f"Dropped {line.id} for good: {words}")
    report(as_json, {"lines": lines}, "\n".join(said))
