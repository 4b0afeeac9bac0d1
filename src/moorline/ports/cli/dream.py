"""This module defines `moorline dream`."""

import click

from moorline.operations.dreams import Draft
from moorline.ports.cli.shared import (
    Group,
    choose_model,
    json_option,
    model_option,
    opened,
    progress_bars,
    report,
    say,
    styled,
)
from moorline.records import Note
from moorline.text.budget import counted, quoted, visible

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.group(cls=Group, example="dream --sessions 50", invoke_without_command=True)
@click.option(
    "--sessions",
    default=20,
    show_default=True,
    help="How many of the newest to read, from 1 to 100.",
)
@model_option
@json_option
def dream(sessions: int, model: str | None, as_json: bool) -> None:
    """Draft corrections, merges and wiki pages for your approval."""
    if not click.get_current_context().invoked_subcommand:
        choose_model(model)
        with progress_bars() as progress:
            draft = opened().dreams.draft(sessions=sessions, progress=progress)
        _show(draft, as_json)


def _show(draft: Draft | None, as_json: bool) -> None:
    if as_json or not draft:
        report(as_json, {"draft": draft}, "No dream is pending.")
        return
    for proposal in draft.proposals:
        say(f"{proposal.number}. {proposal.kind}: {proposal.reason}")
        if proposal.quote:
            say(f"   {proposal.quote.pointer} {quoted(proposal.quote.quote, 300)}")
        for line in visible(proposal.diff).splitlines():
            click.echo(f"   {styled(line, _COLOURS.get(line[:1], 'reset'))}")
    items = counted(len(draft.proposals), "item")
    say(f"{items} from {counted(draft.sessions, 'session')}. The store is unchanged.")
    for reason, count in draft.dropped.items():
        say(f"Dropped: {reason} ({count})")
    if not draft.model:
        say(
            "With a model, a dream also corrects notes and records fixes. "
            "`--model claude-code` or `--model codex` uses the agent that you have."
        )
    if any(proposal.changes for proposal in draft.proposals):
        say(f"Apply with `moorline dream approve --draft {draft.id} [ITEM...]`.")


@dream.command(example="dream show")
@json_option
def show(as_json: bool) -> None:
    """Show the pending draft's diff."""
    _show(opened().dreams.pending(), as_json)


def _written(as_json: bool, notes: list[Note], verb: str) -> None:
    pointers = ", ".join(note.pointer for note in notes)
    report(as_json, {"notes": notes}, f"{verb} {pointers}." if notes else "Nothing to change.")


@dream.command(example="dream approve 1 3")
@click.argument("items", nargs=-1, type=int)
@click.option("--draft", "draft_id", metavar="ID", help="Refuse unless this draft is pending.")
@json_option
def approve(items: tuple[int, ...], draft_id: str | None, as_json: bool) -> None:
    """Apply ITEMS, or all of the draft, atomically."""
    _written(as_json, opened().dreams.approve(items, draft_id=draft_id), "Wrote")


@dream.command(example="dream undo")
@json_option
def undo(as_json: bool) -> None:
    """Take back the last approval."""
    _written(as_json, opened().dreams.undo(), "Undid the changes to")


@dream.command(example="dream discard")
def discard() -> None:
    """Throw the pending draft away."""
    opened().dreams.discard()
    say("Discarded.")
