"""This module renders sessions, conversations and a file's changes as compact text."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from moorline.text import dates
from moorline.text.budget import bare, counted, indented, one_line, quoted

if TYPE_CHECKING:  # the early MCP handshake imports this module, and must not wait for these
    from moorline.operations.sessions import Blamed, Change, Conversation, Entry, SessionSummary

Quote = Callable[[str], str]
_FILES, _COMMITS, _PULL_REQUESTS, _REQUESTS, _BRANCHES, _EDITS = 5, 4, 6, 4, 3, 3
_ENDINGS = {
    "replied": "ended",
    "unanswered": "ended with no reply to",
    "mid-turn": "stopped in mid-turn, after",
}


def local(iso: str) -> str:
    return dates.local(dates.seconds(iso))


def _some(items: Sequence[str], most: int) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def span(session: "SessionSummary") -> str:
    start, end = local(session.started), local(session.updated)
    if start[:10] != end[:10]:
        return f"{start} to {end}"
    return start if start == end else f"{start}-{end[11:]}"


def heading(session: "SessionSummary", quote: Quote = quoted) -> str:
    about = [session.host, span(session)]
    if session.scripted:
        about.append("scripted")
    if session.imported:
        about.append("imported copy")
    if session.continued_in:
        about.append(f"continued in {bare(session.continued_in)}")
    if session.branches:
        about.append(f"branch {_some([bare(name) for name in session.branches[::-1]], _BRANCHES)}")
    if session.worktree:
        about.append(f"in {bare(session.worktree)}")
    return f"{bare(session.short_id)} ({', '.join(filter(None, about))}): {quote(session.title)}"


def session(summary: "SessionSummary", quote: Quote = quoted, *, requests: bool = False) -> str:
    lines = []
    if requests:
        shown = summary.requests
        if len(shown) > _REQUESTS:  # evenly, from the first to the last
            step = (len(shown) - 1) / (_REQUESTS - 1)
            shown = tuple(shown[round(place * step)] for place in range(_REQUESTS))
            lines.append(f"{_REQUESTS} of {counted(len(summary.requests), 'request')}:")
        lines += [f"{said.pointer} asked: {quote(said.text)}" for said in shown]
    if summary.pull_requests:
        lines.append(f"PRs: {_some(_pull_requests(summary), _PULL_REQUESTS)}")
    if summary.commits:
        made = [f"{one.hash[:8]} {quoted(one.subject, 72)}" for one in summary.commits[::-1]]
        lines.append(f"commits: {_some(made, _COMMITS)}")
    if summary.files:
        lines.append(f"edited: {_some([bare(path) for path in summary.files], _FILES)}")
    if last := summary.last_words:
        lines.append(f"{_ENDINGS[summary.ending]} {last.pointer}: {quote(last.text)}")
    return "\n  ".join([heading(summary, quote), *lines])


def _pull_requests(summary: "SessionSummary") -> Sequence[str]:
    """Names the repositories only if there are several."""
    repositories = {name.partition("#")[0] for name in summary.pull_request_names}
    if len(repositories - {""}) > 1:
        return summary.pull_request_names
    return [f"#{number}" for number in summary.pull_requests]


def sessions(found: Sequence["SessionSummary"], quote: Quote = quoted, *, narrowed: bool) -> str:
    listed = "\n".join(session(summary, quote, requests=narrowed) for summary in found)
    return listed or ("No session fits." if narrowed else "No sessions yet.")


def blame(found: Sequence["Blamed"], path: str, quote: Quote = quoted) -> str:
    lines = []
    for summary, changes in found:
        lines.append(heading(summary, quote))
        has_one_file = len({file for change in changes for file in change.files}) == 1
        for change in changes:
            lines += _change(change, quote, names_files=not has_one_file or change is changes[0])
    nothing = f"No session changed {bare(path)}. What a formatter or a script changes is not seen."
    return "\n".join(lines) or nothing


def _change(change: "Change", quote: Quote, *, names_files: bool) -> list[str]:
    asked = "no request was archived"
    if change.request:
        asked = f"{change.request.pointer} asked: {quote(change.request.text)}"
    if change.go_ahead:
        asked += f", then {change.go_ahead.pointer} {quoted(change.go_ahead.text)}"
    done = f"{counted(len(change.edits), 'edit')} ({_some(change.edits, _EDITS)})"
    if names_files:
        done += f" to {_some([bare(file) for file in change.files], _EDITS)}"
    if commit := change.commit:
        done += f"; next commit {commit.hash[:8]} {quoted(commit.subject, 72)}"
    return [f"  {asked}", f"    {done}"]


def entry_label(entry: "Entry") -> str:
    if entry.kind == "call":
        return f"{entry.pointer} {bare(entry.tool, 60)}"
    if entry.kind != "message":
        return f"{entry.pointer} {entry.kind}"
    if entry.speaker == "user" and entry.date:
        return f"{entry.pointer} user, {local(entry.date)}"
    return f"{entry.pointer} {entry.speaker}"


def outcome(entry: "Entry") -> str:
    if not entry.status:
        return ""
    return " (not run)" if entry.status < 0 else f" (exit {entry.status}, {entry.result})"


def entry(one: "Entry") -> str:
    """A message is indented, so that none of its lines can pass for a speaker's."""
    if not one.whole:
        return f"  > {entry_label(one)}: {quoted(one.text)}{outcome(one)}\n"
    return f"{entry_label(one)}:\n{indented(one.text)}\n"


def closing(conversation: "Conversation") -> str:
    return f"To resume it: {one_line(conversation.resume)}" if conversation.resume else ""


def turn_start(entries: Sequence["Entry"], place: int) -> int:
    """Returns the place of the user's last message up to `place`."""
    return next((at for at in range(place, -1, -1) if entries[at].speaker == "user"), 0)
