"""For the first request of a session: the last work where the user is, and other recent work."""

import json
import time
from collections.abc import Sequence
from typing import NamedTuple

from moorline import checkouts
from moorline.limits import LIVE_SECONDS
from moorline.recall.sources import Sources
from moorline.records import Event, Session, SessionFact
from moorline.text import dates, holds
from moorline.text.budget import bare, cost, fitting, quoted
from moorline.text.paths import shown
from moorline.text.sentences import gist

BYTES = 1_500
SESSIONS = 30  # how many of the newest are considered
_OTHERS = 3
_OTHERS_BYTES = 420
_REQUEST_BYTES, _REPLY_BYTES, _TITLE_BYTES = 200, 300, 70
_FILES = 4
_LAST_EVENTS = 120
_PROMPTS_AFTER_HOLD = 30  # among which its release is looked for


class _Work(NamedTuple):
    session: Session
    facts: list[SessionFact]

    def fact(self, name: str) -> str:
        return next((fact.value for fact in reversed(self.facts) if fact.name == name), "")


def lines(sources: Sources, past: Sequence[Session]) -> list[str]:
    works = [_Work(session, sources.archive.facts(session.id)) for session in past]
    nearest = _nearest(sources, works)
    others = [_in_a_line(sources, work) for work in works[: _OTHERS + 1] if work is not nearest]
    listed = fitting(filter(None, others[:_OTHERS]), _OTHERS_BYTES)
    if listed:
        listed.insert(0, "Other recent sessions; mem_context(session_id=…) gives one's card")
    return (fitting(_in_full(sources, nearest), BYTES - cost(listed)) if nearest else []) + listed


def _nearest(sources: Sources, works: list[_Work]) -> _Work | None:
    """The newest in this worktree, by preference on this branch; or else on this branch."""
    branch = checkouts.branch_at(sources.folder)
    top = checkouts.top_of(str(sources.folder))
    folders = {work.fact("folder") for work in works}
    # Some hosts do not record the folder.
    ours = {folder for folder in folders if not folder or checkouts.top_of(folder) == top}
    here = [work for work in works if work.fact("folder") in ours]
    here_on_branch = [work for work in here if work.fact("branch") in ("", branch)]
    on_branch = [work for work in works if branch and work.fact("branch") == branch]
    return next(iter(here_on_branch + here + on_branch), None)


def _in_full(sources: Sources, work: _Work) -> list[str]:
    outline = sources.archive.outline(work.session.id)
    prompts = _prompts(sources, work.session)
    recent = sources.archive.events(outline[-_LAST_EVENTS:].ids())
    if not (prompts or recent):
        return []
    about = _about(work) + [f"PR {number}" for number in _pull_requests(recent, work)[:2]]
    section = [
        f"The last session here ({', '.join(about)}). This is history, not a task.",
        f"  For its whole card: mem_context(session_id={json.dumps(work.session.name[:80])})",
    ]
    between = _releases(sources, prompts[0], outline.prompts().ids()[1:-1]) if prompts else []
    for event in [*prompts[:-1], *between, *prompts[-1:]]:
        label = "the user said last" if event is prompts[-1] else "the user began"
        if event in between:
            label = "the user went on"
        section.append(f"  {event.pointer} {label}: {quoted(gist(event.text, _REQUEST_BYTES))}")
    return section + _ending(recent) + _edited(sources, recent)


def _releases(sources: Sources, first: Event, later: list[int]) -> list[Event]:
    """If the session began with a hold, the prompts that may have released it."""
    if not later or not holds.is_hold(hold := gist(first.text, _REQUEST_BYTES)):
        return []
    prompts = sources.archive.events(later[:_PROMPTS_AFTER_HOLD])
    return [prompts[place] for place in holds.releases(hold, [one.text for one in prompts])]


def _pull_requests(recent: list[Event], work: _Work) -> list[str]:
    """The ledger is slow to load, and most sessions have no word of one."""
    signs = ("/pull/", "merge_requests", " pr ", " mr ")
    if not work.fact("pull request") and not any(s in one.text for one in recent for s in signs):
        return []
    from moorline.recall.ledger import pull_requests

    return pull_requests(recent, work.facts)


def _about(work: _Work) -> list[str]:
    about = [work.session.host, dates.local(work.session.updated)]
    if branch := work.fact("branch"):
        about.append(f"branch {bare(branch, 60)}")
    if time.time() - work.session.updated < LIVE_SECONDS:
        about.append("may still be running")
    return list(filter(None, about))


def _prompts(sources: Sources, session: Session) -> list[Event]:
    """The first and the last."""
    ids = sources.archive.outline(session.id).prompts().ids()
    return sources.archive.events(dict.fromkeys(ids[:1] + ids[-1:]))


def _ending(recent: list[Event]) -> list[str]:
    """The agent's last words, and whether they were the end of its turn."""
    since_prompt: list[Event] = []
    for event in recent:
        since_prompt = [] if event.speaker == "user" else [*since_prompt, event]
    own = [event for event in since_prompt if event.speaker == "agent" and event.kind != "plan"]
    if not own:
        return ["  No reply follows."]
    said = [event for event in own if event.kind == "message"][-1:]
    section = [
        f"  {event.pointer} the agent said: {quoted(gist(event.text, _REPLY_BYTES))}"
        for event in said
    ]
    if own[-1].kind == "call":
        section.append(f"  It was in mid-turn, at {own[-1].pointer} ({bare(own[-1].tool, 40)}).")
    return section


def _edited(sources: Sources, recent: list[Event]) -> list[str]:
    not_done = {event.call for event in recent if event.status}
    edits = [
        e
        for e in recent
        if e.kind == "call" and e.action in ("create", "edit") and e.id not in not_done
    ]
    paths = list(
        dict.fromkeys(
            shown(path, sources.folder) for event in reversed(edits) for path in event.paths
        )
    )
    return (
        [f"  Edited last: {' '.join(bare(path, 120) for path in paths[:_FILES])}"] if paths else []
    )


def _in_a_line(sources: Sources, work: _Work) -> str:
    title = work.fact("title") or next(
        (event.text for event in _prompts(sources, work.session)), ""
    )
    if not title:
        return ""
    name = bare(sources.archive.short_name(work.session), 80)
    return f"  {name} ({', '.join(_about(work))}): {quoted(gist(title, _TITLE_BYTES))}"


def candidates(sources: Sources, live: Sequence[Session]) -> list[str]:
    """The live sessions, each with the user's last words, by which an agent can tell its own."""
    section = []
    for session in live:
        for event in _prompts(sources, session)[-1:]:
            words = quoted(gist(event.text, _REQUEST_BYTES))
            section.append(
                f"  mem_context(session_id={json.dumps(session.name[:80])}): "
                f"{event.pointer} {words}"
            )
    heading = "This session has not been compacted. For its card:"
    if len(live) > 1:
        heading = (
            "Several sessions are live here, and moorline cannot "
            "tell which is yours. For the card of one:"
        )
    return fitting([heading, *section], BYTES) if section else []
