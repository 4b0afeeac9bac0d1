"""This module finds sessions by day, branch, pull request, file and subject."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from moorline import checkouts
from moorline.recall import search
from moorline.recall.injected.ledger import branch, commits, pulls
from moorline.recall.injected.ledger.work import Work, is_prompt
from moorline.recall.search import overviews, query
from moorline.recall.sessions import commands, edits, endings, titles
from moorline.recall.sources import Sources
from moorline.records import Event, Filters, Session
from moorline.text import dates, paths, periods, shell_edits, terms
from moorline.text.sentences import gist

_REQUEST_BYTES, _ENDING_BYTES = 160, 220
_MEMORABLE_CHARS = 25  # "yes" and "commit this" are not requests that anyone remembers
_ENOUGH_WORDS = 0.6  # of a query's, if no session holds them all
_TRUNKS = ("main", "master", "trunk", "develop")


class Said(NamedTuple):
    pointer: str
    text: str


class Commit(NamedTuple):
    hash: str
    subject: str
    pointer: str


class SessionSummary(NamedTuple):
    """Times are ISO 8601, in UTC. If a period was given, the summary covers only that period."""

    id: str
    host: str
    parent: str
    started: str
    updated: str
    events: int
    compactions: int
    short_id: str = ""
    title: str = ""
    branch: str = ""  # the last of `branches`
    branches: tuple[str, ...] = ()
    worktree: str = ""  # if it worked in another one than the project's own folder
    pull_requests: tuple[int, ...] = ()
    commits: tuple[Commit, ...] = ()
    files: tuple[str, ...] = ()  # edited: the project's own first, and the newest first
    requests: tuple[Said, ...] = ()
    ending: str = ""  # replied, unanswered or mid-turn
    last_words: Said | None = None
    scripted: bool = False  # a program ran the host, with no person to type
    pull_request_names: tuple[
        str, ...
    ] = ()  # such as team/shop#412, or #412 if that is all we know
    imported: bool = False  # it is only a copy, which the host made of another host's session
    continued_in: str = ""  # the id under which it went on, if the host gave it a new one


class Wanted(NamedTuple):
    words: str = ""
    since: float = 0.0
    until: float = 0.0
    branch: str = ""
    path: str = ""
    pull_request: int = 0
    host: str = ""
    subagents: bool = False
    repository: str = ""  # of the pull request

    def covers(self, time: float) -> bool:
        return self.since <= time < (self.until or float("inf"))


class SessionReader:
    """This reads one session, no further than each question needs."""

    def __init__(self, sources: Sources, session: Session, wanted: Wanted) -> None:
        self._archive, self._project = sources.archive, sources.root
        self.session, self.wanted = session, wanted
        self._facts = sources.archive.facts(session.id)

    @cached_property
    def checkout(self) -> Path:
        """Returns the working tree of its paths, which may be gone, or another machine's."""
        folders = [fact.value for fact in self._facts if fact.name in ("folder", "launched")]
        if not folders:
            return self._project
        return Path(checkouts.top_of(min(folders, key=len)) or min(folders, key=len))

    @cached_property
    def work(self) -> Work:
        archive = self._archive
        calls = archive.events(archive.activity.commands(self.session))
        changing = [call.id for call in calls if shell_edits.of(call.text)]
        events = archive.events(archive.activity.work_events(self.session, changing))
        events = [event for event in events if self.wanted.covers(event.time)]
        facts = self._facts
        if self.wanted.until:
            facts = [fact for fact in facts if fact.time < self.wanted.until]
        return Work(events, facts, self.checkout)

    @cached_property
    def edits(self) -> list[tuple[Event, str]]:
        """Returns the changes made with editing tools and with commands, in order."""
        made = [*edits.made(self.work.events, self.checkout), *commands.changes(self.work)]
        made.sort(key=lambda edit: (edit[0].time, edit[0].id))
        return list(dict.fromkeys((call, paths.in_repository(path)) for call, path in made))

    @cached_property
    def commits(self) -> list[Commit]:
        return [Commit(*commit[:3]) for commit in commits.surviving(self.work)]

    @cached_property
    def pull_requests(self) -> list[pulls.Pull]:
        return pulls.found(self.work)

    def fits(self) -> bool:
        wanted, activity = self.wanted, self._archive.activity
        is_dated = wanted.since or wanted.until
        if is_dated and not activity.times(self.session.id, wanted.since, wanted.until):
            return False
        if wanted.branch and not any(_names(wanted.branch, name) for name in self._branches):
            return False
        if wanted.path and not any(commands.is_named(path, wanted.path) for _, path in self.edits):
            return False
        return not wanted.pull_request or any(map(self._is_wanted, self.pull_requests))

    def _is_wanted(self, pull: pulls.Pull) -> bool:
        is_elsewhere = pulls.differ(pull.repository, self.wanted.repository)
        return int(pull.number) == self.wanted.pull_request and not is_elsewhere

    @cached_property
    def _branches(self) -> list[str]:
        return branch.visited(self.work)

    def summary(self) -> SessionSummary:
        archive, session, wanted = self._archive, self.session, self.wanted
        outline = archive.outline(session.id)
        times = session.started, session.updated
        if wanted.since or wanted.until:
            times = archive.activity.times(session.id, wanted.since, wanted.until) or times
        # What commands changed comes later, since much of it is a backup or a build's output.
        newest_first = self.edits[::-1]
        by_tool_first = sorted(newest_first, key=lambda edit: edit[0].action == "run")
        files = dict.fromkeys(path for _, path in by_tool_first)
        ending, last_words = self._ending()
        scripted = [fact.value for fact in self._facts if fact.name == "scripted"]
        return SessionSummary(
            session.name,
            session.host,
            session.parent,
            dates.iso(times[0]),
            dates.iso(times[1]),
            events=len(outline),
            compactions=len(outline.compactions()),
            short_id=archive.short_name(session),
            title=titles.title(archive, session),
            branch="".join(self._branches[-1:]),
            branches=tuple(self._branches),
            worktree="" if self.checkout == self._project else str(self.checkout),
            pull_requests=tuple(dict.fromkeys(int(pull.number) for pull in self.pull_requests)),
            pull_request_names=tuple(pull.name for pull in self.pull_requests),
            commits=tuple(self.commits),
            files=tuple(sorted(files, key=paths.is_outside)),
            requests=tuple(map(request, self._requests())),
            ending=ending,
            last_words=last_words,
            scripted=scripted[-1:] == ["yes"],
            imported=archive.activity.is_imported(session),
            continued_in=archive.activity.successor(session),
        )

    def _requests(self) -> list[Event]:
        """Returns the requests; for a pull request, only those of the turns that name it."""
        number = self.wanted.pull_request
        naming = re.compile(rf"(?:#|pulls?/|PR |pr \w+ ){number}\b")
        about: dict[int, Event] = {}
        prompt = None
        for event in self.work.events if number else ():
            prompt = event if is_prompt(event) else prompt
            if prompt and naming.search(event.text[:2_000]):
                about[prompt.id] = prompt
        return list(about.values()) or list(filter(is_memorable, self.work.events))

    def _ending(self) -> tuple[str, Said | None]:
        ending = endings.of(self._archive, self.session, self.wanted.since, self.wanted.until)
        if not ending:
            return "", None
        if not ending.said:
            return ending.state, None
        return ending.state, Said(ending.said.pointer, ending.words(_ENDING_BYTES))


def is_memorable(event: Event) -> bool:
    return is_prompt(event) and len(event.text) >= _MEMORABLE_CHARS


def request(event: Event) -> Said:
    return Said(event.pointer, gist(event.text, _REQUEST_BYTES))


def _names(given: str, name: str) -> bool:
    """Matches whole words of a branch: wingman names dev/entire-wingman.

    A trunk is matched exactly, so that main does not name fix/main-menu.
    """
    if given in _TRUNKS:
        return given == name
    words = re.escape(given.strip("/"))
    return re.search(rf"(?i)(?<![^\W_]){words}(?![^\W_])", name) is not None


def found(sources: Sources, wanted: Wanted) -> Iterator[SessionReader]:
    """Yields the sessions newest first, or with words, those that hold most of them first."""
    for reading in _readings(wanted):
        likely = {(one.host, one.name): one for one in _likely(sources, reading)}
        readers = (SessionReader(sources, one, reading) for one in likely.values())
        fitting = (one for one in readers if one.fits() and not _goes_on(sources, one, likely))
        if first := next(fitting, None):
            yield first
            yield from fitting
            return


def _goes_on(
    sources: Sources, reader: SessionReader, likely: dict[tuple[str, str], Session]
) -> bool:
    """Says whether the session is listed under the newer id that its host gave it."""
    if reader.wanted.path:  # the copy lacks the edits from before a compaction
        return False
    successor = likely.get(
        (reader.session.host, sources.archive.activity.successor(reader.session))
    )
    return successor is not None and SessionReader(sources, successor, reader.wanted).fits()


def _readings(wanted: Wanted) -> list[Wanted]:
    """A period among the words narrows them, unless no session fits there."""
    named = None if wanted.since or wanted.until else periods.named_in(wanted.words)
    if not named:
        return [wanted]
    subject = "" if overviews.has_no_subject(named.rest) else named.rest
    narrowed = [
        wanted._replace(words=subject, since=start, until=end) for start, end in named.readings
    ]
    return [*narrowed, wanted._replace(words=subject)] if subject else narrowed


def _likely(sources: Sources, wanted: Wanted) -> list[Session]:
    """Returns what the indexes cannot rule out."""
    activity = sources.archive.activity
    sessions = [
        session
        for session in sources.archive.sessions(subagents=wanted.subagents)
        if wanted.host in ("", session.host)
        and session.updated >= wanted.since
        and session.started < (wanted.until or float("inf"))
    ]
    sets = []
    if wanted.path:
        sets.append(activity.editing(paths.name(wanted.path.rstrip("/"))))
    for fact, text in (("branch", wanted.branch), ("pull request", str(wanted.pull_request or ""))):
        if text:
            mentioning = activity.holding(terms.phrase(text)) if terms.phrase(text) else set()
            sets.append(activity.stating(fact, text) | mentioning)
    sessions = [one for one in sessions if all((one.host, one.name) in each for each in sets)]
    return _by_words(sources, sessions, wanted.words) if wanted.words else sessions


def _by_words(sources: Sources, sessions: list[Session], words: str) -> list[Session]:
    activity = sources.archive.activity
    holders = []
    for term in query.understood(sources, words).terms:
        in_talk = activity.holding(term.match, in_talk=True) | activity.stating("title", term.text)
        holders.append(
            (in_talk or activity.holding(term.match)) | activity.stating("branch", term.text)
        )
    counts = {one: sum((one.host, one.name) in each for each in holders) for one in sessions}
    most = max(counts.values(), default=0)
    if not most or most < _ENOUGH_WORDS * len(holders):
        return []
    best = [hit.session for hit in search.answer(sources, words, 100, Filters()).hits]
    ranks = {name: rank for rank, name in reversed(list(enumerate(best)))}
    holding_most = [session for session in sessions if counts[session] == most]
    return sorted(holding_most, key=lambda session: ranks.get(session.name, len(best)))
