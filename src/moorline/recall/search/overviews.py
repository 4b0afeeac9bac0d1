"""This module answers the questions that no words can match: what went on, and what is left."""

import re

from moorline import limits
from moorline.pointer import Pointer, event_ids
from moorline.recall import open_ends
from moorline.recall.search import dated
from moorline.recall.sessions import endings
from moorline.recall.sources import Sources, event_hit
from moorline.records import Event, Filters, Hit, Session
from moorline.store.views import ArchiveView
from moorline.text import terms
from moorline.text.days import Period
from moorline.text.periods import Named
from moorline.text.sentences import gist

_HIT_BYTES = 240
_FIRST_PROMPTS = 3  # to choose from, since the first may be only "hi"
_MOST_PROMPTS = 500
_BEFORE_A_SUBJECT = r"(?i) (?:on|for|about|in|with) "
# With these alone, a question asks what went on.
_OF_WORK = frozenset(
    """accomplish accomplished achieve achieved activity anything ask asked build built busy change
    changed changes conversation conversations discuss discussed everything far finish finished get
    give go going got happen happened happening history list made make overview please progress
    recap remind session sessions ship shipped show standup stuff summarise summarize summary talk
    talked tasks tell things work worked working""".split()
)


def still_open(
    sources: Sources, question: str, named: Named | None, filters: Filters
) -> list[Hit] | None:
    """Returns the open ends that a question asks for, or None if it is about something else.

    "What is left on refunds" asks for them, and "what is open on port 80" does not. So a question
    with a subject is one for open ends only if one of them names that subject.
    """
    if named:
        question, filters = named.rest, dated.within(filters, named.readings[0])
    subject = ""
    if not open_ends.is_asked_for(question):
        question, _, subject = re.sub(_BEFORE_A_SUBJECT, "\0", question, count=1).partition("\0")
        if not open_ends.is_asked_for(question):
            return None
    ends = open_ends.hits(sources, limits.HITS)
    if filters != Filters():
        passing = sources.archive.lookup.among(event_ids(hit.pointer for hit in ends), filters)
        ends = [hit for hit in ends if Pointer.parse(hit.pointer).number in passing]
    if not subject:
        return ends
    stems = [terms.stem(term.text) for term in terms.parse(subject)]
    return [hit for hit in ends if any(stem in terms.folded(hit.text) for stem in stems)] or None


def has_no_subject(rest: str) -> bool:
    words = {word.lower() for word in terms.words(rest)}
    return words <= terms.STOP_WORDS | _OF_WORK


def sessions_in(archive: ArchiveView, period: Period, filters: Filters) -> list[Session]:
    return [
        session
        for session in archive.sessions(subagents=False)
        if filters.host in ("", session.host)
        and dated.overlaps(session, period)
        and archive.activity.times(session.id, *period)
    ]


def hits(archive: ArchiveView, sessions: list[Session], period: Period, limit: int) -> list[Hit]:
    """Returns what each session was asked in the period and, if there is room, how it ended."""
    found = []
    for session in sessions[:limit]:
        own = []
        if request := _request(archive, session, period):
            own.append(event_hit(request, gist(request.text, _HIT_BYTES)))
        ending = endings.of(archive, session, *period)
        if ending and ending.said and ending.said != request:
            own.append(event_hit(ending.said, ending.words(_HIT_BYTES)))
        found += own[: max(limit // len(sessions), 1)]
    return found


def _request(archive: ArchiveView, session: Session, period: Period) -> Event | None:
    filters = dated.within(Filters(session=session.name), period)
    first = archive.events(archive.lookup.prompts(filters, _MOST_PROMPTS)[::-1][:_FIRST_PROMPTS])
    own = [event for event in first if event.session == session.name]
    return next((event for event in own if len(event.text.split()) > 2), next(iter(own), None))
