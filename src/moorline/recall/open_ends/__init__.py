"""An open end is something that was promised, put off, offered, left unticked or interrupted, and
that no later turn or session has taken up. It is always quoted, and never reworded.
"""

import re
import time
from collections.abc import Sequence, Set
from itertools import pairwise
from typing import NamedTuple

from moorline.limits import LIVE_SECONDS
from moorline.pointer import Pointer
from moorline.recall.open_ends import closing, raised
from moorline.recall.open_ends.closing import Later
from moorline.recall.open_ends.raised import OpenKind, Raised
from moorline.recall.sources import Sources, event_hit
from moorline.records import Event, Hit, Session
from moorline.store.views import ArchiveView
from moorline.text import dates
from moorline.text.budget import clip

SESSIONS = 20  # how many of the newest are read, unless the caller chooses
_CLOSING_SESSIONS = 20  # how many of those that follow a session may close its ends
_MESSAGES = 300  # the newest of one session; whatever is older has lapsed
_TEXT_BYTES = 360
_ASKING = (
    r"(?:(?:what|anything|is there anything)(?:'s|s| is| was| are| else| do (?:i|we) have)* )?"
    r"(?:(?:still|left) (?:open|to do|todo|unfinished|undone|pending|outstanding)|left|remains"
    r"|(?:the |my |our |any )?(?:open|loose) (?:ends|items|threads)|unfinished(?: work)?"
    r"|(?<= )(?:open|pending|outstanding|remaining))(?: to do| here| now| on this branch)?"
)


class OpenEnd(NamedTuple):
    """`id` is what `moorline brief drop` takes. `session` is a short id, and `date` is in UTC."""

    id: str
    kind: OpenKind
    text: str
    pointer: str
    speaker: str
    session: str
    date: str


def is_asked_for(query: str) -> bool:
    """Tells whether a query asks for the open ends and nothing else, as "what is left?" does."""
    words = " ".join(query.lower().replace("’", "'").split()).rstrip("?. ")
    return " " in words and re.fullmatch(_ASKING, words) is not None


def found(sources: Sources, sessions: Sequence[Session] | None = None) -> list[OpenEnd]:
    """Returns what is still open from these sessions, or from the newest ones, newest first."""
    archive = sources.archive
    if sessions is None:
        sessions = archive.activity.attended(SESSIONS)
    talk = _Talk(archive)
    dismissed = sources.notes.dropped_from_brief()
    ends: dict[str, OpenEnd] = {}  # by id, since a fork shares its parent's events
    for session in sorted(sessions, key=lambda session: session.updated, reverse=True):
        is_live = time.time() - session.updated < LIVE_SECONDS
        for one in reversed(_unclosed(talk.of(session), talk.after(session))):
            if one.id not in dismissed and not (is_live and one.kind == "interrupted"):
                ends.setdefault(one.id, _open_end(archive, session, one))
    return list(ends.values())


def in_events(sources: Sources, events: Sequence[Event]) -> list[Raised]:
    """Returns what is still open at the end of one session's `events`, oldest first."""
    dismissed = sources.notes.dropped_from_brief()
    return [one for one in _unclosed(list(map(Later, events)), []) if one.id not in dismissed]


def hits(sources: Sources, limit: int) -> list[Hit]:
    """Returns the newest open ends as a search would give them."""
    found_hits = []
    for end in found(sources)[:limit]:
        for event in sources.archive.events([Pointer.parse(end.pointer).number]):
            hit = event_hit(event, end.text)
            found_hits.append(hit._replace(flags=(*hit.flags, f"open: {end.kind}")))
    return found_hits


def named(archive: ArchiveView, ids: Set[str]) -> dict[str, OpenEnd]:
    """Returns the ends that have these ids, whether or not they are still open."""
    ends: dict[str, OpenEnd] = {}
    for session in archive.sessions():
        if len(ends) == len(ids):
            break
        for one in raised.in_session(_events(archive, session)):
            if one.id in ids:
                ends[one.id] = _open_end(archive, session, one)
    return ends


def _open_end(archive: ArchiveView, session: Session, one: Raised) -> OpenEnd:
    return OpenEnd(
        one.id,
        one.kind,
        clip(one.text, _TEXT_BYTES),
        one.event.pointer,
        one.event.speaker,
        archive.short_name(session),
        dates.iso(one.event.time),
    )


def _unclosed(own: list[Later], others: list[Later]) -> list[Raised]:
    places = {later.event.id: place for place, later in enumerate(own)}
    events = [later.event for later in own]
    reports = raised.reports(events)
    still_open = []
    for one in raised.in_session(events):
        in_session = list(filter(_is_said, own[places[one.event.id] + 1 :]))
        if one.event.kind == "plan":  # an agent that only speaks of a step has not finished it
            in_session = [
                later
                for later in in_session
                if later.event.id in reports or later.event.speaker == "user"
            ]
        elsewhere = [
            later
            for later in others
            if later.event.time > one.event.time and later.event.id not in places
        ]
        if not closing.is_closed(one, in_session, elsewhere):
            still_open.append(one)
    return still_open


def _is_said(later: Later) -> bool:
    return later.event.kind == "message" and later.event.speaker in ("user", "agent")


def _events(archive: ArchiveView, session: Session) -> list[Event]:
    """Returns the newest messages, the plans, and each call that comes straight after a message.

    Such a call shows that the message did not end its turn.
    """
    outline = archive.outline(session.id)
    spoken = outline.by("user", "agent")
    wanted = set(outline.of_kind("plan").ids())
    messages = set(spoken.of_kind("message").ids()[-_MESSAGES:])
    ids = spoken.ids()
    wanted |= messages | {id for before, id in pairwise(ids) if before in messages}
    return archive.events(id for id in outline.ids() if id in wanted)


class _Talk:
    """This reads each session once, however many others it may close ends of."""

    def __init__(self, archive: ArchiveView) -> None:
        self._archive = archive
        self._oldest_first = archive.sessions()[::-1]
        self._read: dict[int, list[Later]] = {}

    def of(self, session: Session) -> list[Later]:
        if session.id not in self._read:
            self._read[session.id] = list(map(Later, _events(self._archive, session)))
        return self._read[session.id]

    def after(self, session: Session) -> list[Later]:
        """Returns the messages of the sessions that went on after this one."""
        following = [one for one in self._oldest_first if one.updated > session.updated]
        nearest = following[:_CLOSING_SESSIONS]
        return [later for one in nearest for later in self.of(one) if _is_said(later)]
