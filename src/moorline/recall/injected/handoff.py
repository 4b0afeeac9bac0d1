"""The handoff tells a new session of the last work where the user is, and of other work."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moorline import checkouts
from moorline.limits import LIVE_SECONDS
from moorline.recall.sessions import edits, endings, titles
from moorline.recall.sources import Sources
from moorline.records import Event, Session, SessionFact
from moorline.text import dates, holds, paths
from moorline.text.budget import bare, cost, fitting, one_line, quoted
from moorline.text.sentences import gist

BYTES = 1_500
SESSIONS = 30  # how many of the newest are considered
_OTHERS = 3
_OTHERS_BYTES = 480
_OTHERS_HEADING = "Other recent sessions:"
_REQUEST_BYTES, _REPLY_BYTES, _RECAP_BYTES = 200, 300, 340
_FILES = 4
_LIVE_LISTED = 10
_NAME_CHARS = 80
_LAST_EVENTS = 120
_PROMPTS_AFTER_HOLD = 30  # among which its release is looked for


class _Work(NamedTuple):
    session: Session
    facts: list[SessionFact]

    def fact(self, name: str) -> str:
        return next((fact.value for fact in reversed(self.facts) if fact.name == name), "")


def recent(sources: Sources, other_than: Sequence[str]) -> list[Session]:
    """Returns the sessions that may be handed off, newest first. Scripted runs are left out."""
    attended = sources.archive.activity.attended(SESSIONS)
    return [session for session in attended if session.name not in other_than]


def lines(sources: Sources, past: Sequence[Session]) -> list[str]:
    nearest = _nearest(sources, _works(sources, past))
    section = fitting(_in_full(sources, nearest), BYTES) if nearest else []
    others = [one for one in past if not nearest or one != nearest.session][:_OTHERS]
    room = min(_OTHERS_BYTES, BYTES - cost([*section, _OTHERS_HEADING]))
    listed = fitting(
        filter(None, (_in_a_line(sources, work) for work in _works(sources, others))), room
    )
    if listed:
        section += [_OTHERS_HEADING, *listed]
    return section


def _works(sources: Sources, sessions: Sequence[Session]) -> Iterable[_Work]:
    """Each is read only when it is reached, since the first is usually the one that is wanted."""
    return (_Work(session, sources.archive.facts(session.id)) for session in sessions)


def _nearest(sources: Sources, works: Iterable[_Work]) -> _Work | None:
    """Returns the newest in this worktree, by preference on this branch; or else on this branch."""
    branch = checkouts.branch_at(sources.folder)
    top = checkouts.top_of(str(sources.folder))
    here, on_branch = [], []
    for work in works:
        folder = work.fact("folder")  # some hosts do not record it
        if not folder or checkouts.top_of(folder) == top:
            if work.fact("branch") in ("", branch):
                return work
            here.append(work)
        elif branch and work.fact("branch") == branch:
            on_branch.append(work)
    return next(iter(here + on_branch), None)


def _in_full(sources: Sources, work: _Work) -> list[str]:
    archive = sources.archive
    outline = archive.outline(work.session.id)
    latest = archive.events(outline[-_LAST_EVENTS:].ids())
    if not latest:
        return []
    about = _about(work) + [f"PR {number}" for number in _pull_requests(latest, work)[:2]]
    section = [
        f"The last session here ({', '.join(about)}). This is history, not a task.",
        f"  Its card: mem_context(session_id={json.dumps(work.session.name[:_NAME_CHARS])})",
    ]
    ids = outline.prompts().ids()
    prompts = archive.events(dict.fromkeys(ids[:1] + ids[-1:]))
    title = titles.title(archive, work.session)
    opening = one_line(prompts[0].text[:_REQUEST_BYTES]) if prompts else ""
    if title.removesuffix("…") not in opening:
        section.append(f"  Title: {quoted(title)}")
    between = _releases(sources, prompts[0], ids[1:-1]) if prompts else []
    for event in [*prompts[:-1], *between, *prompts[-1:]]:
        label = "the user said last" if event is prompts[-1] else "the user began"
        if event in between:
            label = "the user went on"
        section.append(f"  {event.pointer} {label}: {quoted(gist(event.text, _REQUEST_BYTES))}")
    return section + _recap(latest) + _ending(sources, work.session) + _edited(sources, latest)


def _releases(sources: Sources, first: Event, later: list[int]) -> list[Event]:
    """Returns the prompts that may have released a hold with which the session began."""
    if not later or not holds.is_hold(hold := gist(first.text, _REQUEST_BYTES)):
        return []
    prompts = sources.archive.events(later[:_PROMPTS_AFTER_HOLD])
    return [prompts[place] for place in holds.releases(hold, [one.text for one in prompts])]


def _pull_requests(latest: list[Event], work: _Work) -> list[str]:
    """The ledger is slow to load, and most sessions have no word of one."""
    signs = ("/pull/", "merge_requests", " pr ", " mr ", "/pulls/")
    if not work.fact("pull request") and not any(s in one.text for one in latest for s in signs):
        return []
    from moorline.recall.injected.ledger import pull_requests

    return pull_requests(latest, work.facts)


def _about(work: _Work) -> list[str]:
    about = [work.session.host, dates.local(work.session.updated)]
    if branch := work.fact("branch"):
        about.append(f"branch {bare(branch, 60)}")
    if time.time() - work.session.updated < LIVE_SECONDS:
        about.append("may still be running")
    return list(filter(None, about))


def _recap(latest: list[Event]) -> list[str]:
    """Returns the host's account of the goal and next step, unless the talk has gone on since."""
    for event in reversed(latest):
        if event.action == "recap":
            return [f"  {event.pointer} the host's recap: {quoted(event.text, _RECAP_BYTES)}"]
        if event.speaker != "host":
            break
    return []


def _ending(sources: Sources, session: Session) -> list[str]:
    """Returns the agent's last words, and whether they were the end of its turn."""
    ending = endings.of(sources.archive, session)
    if not ending or ending.state == "unanswered":
        return ["  No reply follows."]
    section = []
    if ending.said and ending.said.speaker == "agent":
        words = quoted(ending.words(_REPLY_BYTES))
        section.append(f"  {ending.said.pointer} the agent said: {words}")
    if ending.state == "mid-turn":
        section.append(
            f"  It was in mid-turn, at {ending.last.pointer} ({bare(ending.last.tool, 40)})."
        )
    return section


def _edited(sources: Sources, latest: list[Event]) -> list[str]:
    made = list(edits.made(latest, sources.folder, pending=True))
    files = sorted(dict.fromkeys(path for _, path in reversed(made)), key=paths.is_outside)
    if not files:
        return []
    return [f"  Edited last: {' '.join(bare(path, 120) for path in files[:_FILES])}"]


def _in_a_line(sources: Sources, work: _Work) -> str:
    title = titles.title(sources.archive, work.session)
    if not title:
        return ""
    name = bare(sources.archive.short_name(work.session), 80)
    return f"  {name} ({', '.join(_about(work))}): {quoted(title)}"


def candidates(sources: Sources, live: Sequence[Session]) -> list[str]:
    """Lists the live sessions with the user's last words, by which an agent can tell its own."""
    section = []
    for session in live:
        prompts = sources.archive.outline(session.id).prompts()
        for event in sources.archive.events(prompts.ids()[-1:]):
            words = quoted(gist(event.text, _REQUEST_BYTES))
            section.append(
                f"  mem_context(session_id={json.dumps(session.name[:_NAME_CHARS])}): "
                f"{event.pointer} {words}"
            )
    heading = "This session has not been compacted. For its card:"
    if len(live) > 1:
        heading = (
            "Several sessions are live here, and moorline cannot "
            "tell which is yours. For the card of one:"
        )
    return fitting([heading, *section], BYTES) if section else []


def with_live_sessions(text: str, sessions: Sequence[Session]) -> str:
    """Lists the live sessions before the closing line, for a caller that is in none of them."""
    if not sessions:
        return text
    body, _, closing = text.rpartition("\n")
    lines = [body, "This session has no history yet. Others are live here; for the card of one:"]
    newest_first = sorted(sessions, key=lambda session: session.updated, reverse=True)
    for session in newest_first[:_LIVE_LISTED]:
        name = json.dumps(session.name[:_NAME_CHARS])
        lines.append(f"  mem_context(session_id={name}): started {dates.iso(session.started)}")
    return "\n".join([*lines, closing])
