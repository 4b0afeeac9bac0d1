"""This module defines `moorline note`."""

import sys
from collections.abc import Callable
from typing import Any

import click

from moorline.limits import NOTE_BYTES
from moorline.ports import render
from moorline.ports.cli.shared import Group, json_option, opened, report, standard_input
from moorline.records import Note
from moorline.text.budget import quoted, visible

_SCOPE = click.Choice(["project", "personal"])
_pointer = click.argument("pointer")
_FIELDS = [
    click.option("--type", help="constraint, decision, bugfix or another word."),
    click.option(
        "--topic-key", metavar="KEY", help="Saving again with the same key updates the note."
    ),
    click.option(
        "--evidence",
        multiple=True,
        metavar="QUOTE",
        help="Exact words from history; may be repeated.",
    ),
    click.option(
        "--file",
        "files",
        multiple=True,
        metavar="PATH",
        help="A file whose change makes it stale; may be repeated.",
    ),
    click.option("--expires", metavar="DATE", help="The day on which it goes stale."),
    click.option(
        "--stale-when",
        metavar="TEXT",
        help="Anything else that would make it stale, for the reader.",
    ),
]


def _fields(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FIELDS):
        function = option(function)
    return function


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, ())}


def _content(text: str) -> str:
    return standard_input(NOTE_BYTES * 4) if text == "-" else text


def _changed(as_json: bool, changed: Note) -> None:
    report(as_json, changed, render.changed(changed))


@click.group(cls=Group, example="note list")
def note() -> None:
    """Add, list and change notes."""


@note.command(
    example="note add 'No staging migrations' 'Staging shares its database.' --type constraint",
    tool="mem_save",
)
@click.argument("title")
@click.argument("content", required=False)
@_fields
@click.option("--scope", type=_SCOPE, help="personal notes are seen from every project.")
@click.option("--pin", "pinned", is_flag=True, help="Keep it in the index.")
@click.option("--supersedes", metavar="POINTER", help="A note that this one replaces.")
@json_option
def add(title: str, content: str | None, as_json: bool, **fields: Any) -> None:
    """Save a note. One line is enough: give only TITLE.

    CONTENT is read from standard input if it is -, or if it is left out and text is piped in.
    """
    if content == "-" and sys.stdin.isatty():
        click.echo("Type the note, then Ctrl-D.", err=True)
    if content is not None:
        content = _content(content)
    elif not sys.stdin.isatty():
        content = _content("-").strip() or None
    notes = opened().notes
    saved = notes.save(title, content, **_given(fields))
    _changed(as_json, saved)
    for line in notes.advice(saved):
        click.echo(visible(line), err=True)


@note.command("list", example="note list --type decision", tool="mem_context")
@click.option("--type", default="", help="Only this type.")
@click.option("--scope", type=_SCOPE, help="Only this scope.")
@click.option("--stale", is_flag=True, help="Only those flagged as stale.")
@click.option("--all", "inactive", is_flag=True, help="Retracted and superseded ones too.")
@json_option
def list_(type: str, scope: str | None, stale: bool, inactive: bool, as_json: bool) -> None:
    """List notes."""
    notes = opened().notes.list(scope=scope or "", type=type, inactive=inactive)
    if stale:
        notes = [item for item in notes if item.stale]
    lines = []
    for item in notes:
        labels = ", ".join([item.type, *render.state(item)])
        lines.append(f"{item.pointer} ({labels}): {quoted(item.title, 200)}")
    report(as_json, {"notes": notes}, "\n".join(lines) or "No notes.")


@note.command(example="note show n7 --revisions", tool="mem_get_observation")
@_pointer
@click.option("--revisions", is_flag=True, help="Print every revision in full.")
@json_option
def show(pointer: str, revisions: bool, as_json: bool) -> None:
    """Print a note and list its revisions."""
    memory = opened()
    past = memory.notes.revisions(pointer)
    current = memory.recall.read(pointer)
    log = [
        f"Revision {old.revision}, {old.updated}, {old.change}: {quoted(old.title, 80)}"
        for old in past
    ]
    earlier = reversed(past[:-1]) if revisions else ()
    shown = ["\n".join(render.whole(item)) for item in (current, *earlier)]
    report(as_json, {"note": current, "revisions": past}, "\n\n".join([*shown, "\n".join(log)]))


@note.command(example="note edit n7 --content 'Refunds are ledger rows.'", tool="mem_update")
@_pointer
@click.option("--title", help="The new title.")
@click.option("--content", help="The new content, or - for standard input.")
@_fields
@click.option("--revision", type=int, help="Refuse unless the note is still at this revision.")
@json_option
def edit(pointer: str, revision: int | None, as_json: bool, **fields: Any) -> None:
    """Change a note. With no options, in your editor."""
    notes, changes = opened().notes, _given(fields)
    if changes:
        if "content" in changes:
            changes["content"] = _content(changes["content"])
        _changed(as_json, notes.update(pointer, revision=revision, **changes))
        return
    if not sys.stdin.isatty():
        raise click.UsageError(
            "Give a field to change, such as --content; there is no terminal for an editor."
        )
    old = notes.get(pointer)
    is_one_line = old.content == old.title
    text = f"{old.title}\n" if is_one_line else f"{old.title}\n\n{old.content}\n"
    text = click.edit(text, extension=".md", require_save=False) or ""
    title, _, content = text.strip().partition("\n")
    if is_one_line and not content:
        content = title
    try:
        _changed(
            as_json, notes.update(pointer, revision=old.revision, title=title, content=content)
        )
    except Exception:
        click.echo(f"Your text was not saved. Here it is:\n{text}", err=True)
        raise


def _simple(name: str, tool: str, summary: str) -> None:
    @note.command(name, example=f"note {name} n7", tool=tool, help=summary)
    @_pointer
    @json_option
    def change(pointer: str, as_json: bool) -> None:
        _changed(as_json, getattr(opened().notes, name)(pointer))


_simple("pin", "mem_pin", "Keep a note in the index.")
_simple("unpin", "mem_unpin", "Stop keeping a note in the index.")
_simple("verify", "mem_update", "Confirm that a note still holds, which clears its stale flag.")
_simple("retract", "mem_update", "Take a note out of use. It can be reverted.")


@note.command(example="note revert n7 2", tool="mem_update")
@_pointer
@click.argument("revision", type=int, required=False)
@json_option
def revert(pointer: str, revision: int | None, as_json: bool) -> None:
    """Restore a revision, by default the previous one."""
    _changed(as_json, opened().notes.revert(pointer, revision))
