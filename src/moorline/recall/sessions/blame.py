"""This module tells who asked for each change to a file, and which commit took it."""

from typing import NamedTuple

from moorline.recall.injected.ledger.work import is_prompt
from moorline.recall.sessions import commands
from moorline.recall.sessions.listing import (
    Commit,
    Said,
    SessionReader,
    SessionSummary,
    is_memorable,
    request,
)
from moorline.records import Event
from moorline.text import dates


class Change(NamedTuple):
    """A change is one turn's edits. `go_ahead` is a short reply between request and edits."""

    date: str
    request: Said | None
    go_ahead: Said | None
    edits: tuple[str, ...]  # pointers
    files: tuple[str, ...]
    commit: Commit | None  # the session's next one


class Blamed(NamedTuple):
    session: SessionSummary
    changes: tuple[Change, ...]


def of(reader: SessionReader, path: str) -> Blamed:
    edited: dict[int, list[str]] = {}
    for call, file in reader.edits:
        if commands.is_named(file, path):
            edited.setdefault(call.id, []).append(file)
    commits = {commit.pointer: commit for commit in reader.commits}
    changes: list[Change] = []
    uncommitted = 0  # the first of the changes that no commit has followed yet
    asked: Event | None = None
    last_prompt: Event | None = None
    is_new_turn = True
    for event in reader.work.events:
        if is_prompt(event):
            last_prompt, is_new_turn = event, True
            asked = event if is_memorable(event) or not asked else asked
        elif event.id in edited:
            if is_new_turn:
                changes.append(_begun(event, asked, last_prompt))
                is_new_turn = False
            changes[-1] = _with_edit(changes[-1], event, edited[event.id])
        if commit := commits.get(event.pointer):
            changes[uncommitted:] = [one._replace(commit=commit) for one in changes[uncommitted:]]
            uncommitted, is_new_turn = len(changes), True
    return Blamed(reader.summary(), tuple(changes))


def _begun(edit: Event, asked: Event | None, last_prompt: Event | None) -> Change:
    go_ahead = request(last_prompt) if last_prompt and last_prompt is not asked else None
    return Change(dates.iso(edit.time), request(asked) if asked else None, go_ahead, (), (), None)


def _with_edit(change: Change, edit: Event, files: list[str]) -> Change:
    every_file = tuple(dict.fromkeys([*change.files, *files]))
    return change._replace(edits=(*change.edits, edit.pointer), files=every_file)
