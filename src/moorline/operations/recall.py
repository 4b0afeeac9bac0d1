"""Reading memory."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from moorline import hosts, limits
from moorline.errors import Invalid, ModelError, NotFound
from moorline.files import read_text
from moorline.gateway import models, pointers
from moorline.gateway.door import Access
from moorline.operations import catch_up
from moorline.operations.base import Operations, operation
from moorline.operations.context import on_demand
from moorline.operations.hook import injection
from moorline.operations.notes import Notes
from moorline.operations.results import Results
from moorline.recall import evidence, search
from moorline.recall.names import check
from moorline.recall.names.resolve import Resolver
from moorline.recall.search import relay
from moorline.recall.search.relay import Relay as Relay
from moorline.recall.sources import Sources
from moorline.records import KINDS, SPEAKERS, Event, Filters, Hit, Note, Resolution, Session
from moorline.store.views import NotesView
from moorline.text import days

_Result = TypeVar("_Result")
_UNASKED = 3  # findings added to a reply that did not ask for them
_FINDINGS = 20  # findings of one check
_AROUND = 50  # the most events on either side in a timeline


def bounded(text: str, limit: int, what: str) -> str:
    if len(text) > limit:
        raise Invalid(
            f"{what} has {len(text):,} characters, over the limit of {limit:,}", "Shorten it"
        )
    return text.encode(errors="replace").decode().replace("\0", " ")


def text_to_check(path: str) -> str:
    return read_text(Path(path), limits.CHECK_BYTES)


def _one_of(value: str, choices: Sequence[str], what: str) -> str:
    if value and value not in choices:
        raise Invalid(f"{value[:40]!r} is not a {what}", f"Use one of {', '.join(choices)}")
    return value


def between(since: str, until: str) -> tuple[float, float]:
    """`until` includes the whole of its day. An end that is not given is 0."""
    start = days.typed(since, "since")[0] if since else 0
    end = days.typed(until, "until")[1] if until else 0
    return start, end


class Recall(Operations):
    """`memory.recall`. A result's `gap` says why history was incomplete for it, if it was."""

    def _reading(self, read: Callable[[Sources], _Result]) -> _Result:
        return catch_up.reading(self._access, read)

    @operation
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        session: str = "",
        host: str = "",
        speaker: str = "",
        kind: str = "",
        path: str = "",
        since: str = "",
        until: str = "",
        type: str = "",
        scope: str = "",
        project: str = "",
    ) -> Results[Hit]:
        """Notes and history, best first, as a list that also has `gap`, `remarks` and `unmatched`.

        `type` and `scope` narrow it to notes; `until` includes its day.
        """
        access, query = self._access, bounded(query, limits.QUERY_CHARS, "The query")
        if not 1 <= limit <= limits.HITS:
            raise Invalid(f"The limit is {limit}", f"Give one from 1 to {limits.HITS}")
        filters = Filters(
            bounded(session, limits.NAME_CHARS, "The session"),
            host and hosts.named(host).name,
            _one_of(speaker, SPEAKERS, "speaker"),
            _one_of(kind, (*KINDS, "note"), "kind"),
            bounded(path, limits.QUERY_CHARS, "The path"),
            *between(since, until),
            type.lower(),
            _one_of(scope, ("project", "personal"), "scope"),
        )
        store, embedder = pointers.project_notes(access, project), models.embedder(access)
        access.audit.log("search")  # never its words, which may be anything

        def answer(sources: Sources) -> search.Results:
            if store is not access.notes:
                granted = sources._replace(notes=NotesView(store), granted=())
                return search.answer(granted, query, limit, filters._replace(scope="project"))
            if embedder:
                try:
                    catch_up.embed(access, embedder, time.monotonic() + limits.CATCH_UP_SECONDS)
                    return search.answer(sources, query, limit, filters, embedder)
                except ModelError as error:
                    results = search.answer(sources, query, limit, filters)
                    remark = f"only keywords were searched. {str(error).removesuffix('.')}"
                    return results._replace(remarks=(*results.remarks, remark))
            return search.answer(sources, query, limit, filters)

        def read(sources: Sources) -> Results[Hit]:
            found = answer(sources)
            return Results(found.hits, sources.gap, found.remarks, found.unmatched)

        return self._reading(read)

    @operation
    def resolve(self, names: Sequence[str]) -> Results[Resolution]:
        """Explain each name. A miss has no hits, and lists what was tried."""
        names = [names] if isinstance(names, str) else names
        if len(names) > limits.NAMES_PER_CALL:
            raise Invalid(
                f"{len(names):,} names were given",
                f"Give at most {limits.NAMES_PER_CALL} in one call",
            )
        names = [bounded(name, limits.NAME_CHARS, "A name") for name in names]
        if not all(name.strip() for name in names):
            raise Invalid("A name is empty", "Leave it out")
        model = models.chat(self._access, light=True)
        self._access.audit.log("search", what="names")
        return self._reading(
            lambda sources: Results(map(Resolver(sources, model).resolve, names), sources.gap)
        )

    @operation
    def read(self, pointer: str | int) -> Note | Event:
        if pointers.parse(pointer)[1] != "h":
            note = Notes(self._access).get(pointer)
            if not note.evidence:
                return note
            return self._reading(lambda sources: evidence.repointed(sources.archive, note))
        event = self._event(str(pointer))
        self._access.audit.log("read", pointer=event.pointer)
        return event

    def _event(self, pointer: str) -> Event:
        sources = catch_up.sources(self._access, index_seconds=0)
        if sources.archive.is_stand_in:
            raise NotFound(f"History cannot be read: {sources.gap}", "Notes are still available")
        return pointers.event(self._access, pointer)

    @operation
    def timeline(self, pointer: str | int, *, before: int = 5, after: int = 5) -> list[Event]:
        """An event with those around it. For a note, the event that its first quote comes from."""
        if not (0 <= before <= _AROUND and 0 <= after <= _AROUND):
            raise Invalid(
                "`before` or `after` is out of range", f"Give numbers from 0 to {_AROUND}"
            )
        item = self.read(pointer)
        cited = [item.pointer]
        if isinstance(item, Note):
            cited = [quote.pointer for quote in item.evidence if quote.pointer]
        if not cited:
            raise NotFound(
                f"{item.pointer} cites nothing in this project's history",
                "Give an event, such as h412",
            )
        return self._access.history_view().neighbours(
            pointers.event(self._access, cited[0]).id, before, after
        )

    @operation
    def context(self, session: str = "", *, card: bool = False) -> str:
        """The injected text.

        With `session`, that session's card; with `card`, the latest session's.
        """
        access = self._access
        text = self._reading(lambda sources: on_demand(access, sources, session, card=card))
        injection.log(access, "context", text)
        if access.caller.host and not hosts.named(access.caller.host).has_hook:
            injection.record_delivery(access, process=0)
        return text

    @operation
    def check(self, text: str | None = None, *, session: str = "") -> Results[Resolution]:
        """The names that `text` leaves unexplained and history explains.

        By default, of the latest summary.
        """
        given = None if text is None else bounded(text, limits.CHECK_CHARS, "The text")

        def read(sources: Sources) -> Results[Resolution]:
            if given is not None:
                return self._checked(sources, given)
            subject = self._session_to_check(sources, session)
            summary = check.latest_summary(sources, subject) if subject else None
            if not summary:
                raise NotFound(
                    "The session has no summary that can be read", "Give the text to check"
                )
            self._access.archive.claim_check(summary.id)
            return self._checked(sources, summary.text)

        return self._reading(read)

    def _checked(self, sources: Sources, text: str) -> Results[Resolution]:
        findings, gap = check.check(sources, text, _FINDINGS), sources.gap
        if not findings.complete and not gap:
            gap = "time ran out before every name was checked; give a shorter text"
        return Results(findings.results, gap)

    def _session_to_check(self, sources: Sources, name: str) -> Session | None:
        """The one named, else the caller's own if that is known, else the newest."""
        if name:
            return pointers.session(sources.archive, name)
        live = catch_up.live_sessions(self._access, sources)
        if len(live) == 1:
            return live[0]
        return next(iter(sources.archive.sessions(1)), None)

    @operation
    def relay(
        self, query: str, *, tried: Sequence[str] = (), seconds: float = limits.RELAY_SECONDS
    ) -> Relay:
        """Search the whole archive loosely.

        Pass the `tried` of an earlier call to go on from where it stopped.
        """
        query = bounded(query, limits.NAME_CHARS, "The query")
        bounded("".join(tried), limits.QUERY_CHARS * 4, "The tried-log")
        self._access.audit.log("search", what="relay")
        return self._reading(lambda sources: relay.relay(sources, query, tried, seconds))


def unasked_findings(access: Access) -> list[Resolution]:
    """The best few findings on the caller's latest summary, once.

    A transient archive could not remember that.
    """
    if access.policy.history == "transient":
        return []
    sources = catch_up.after_request(access)
    live = catch_up.live_sessions(access, sources)
    if len(live) != 1 or sources.gap:
        return []
    summary = check.latest_summary(sources, live[0])
    if not summary or not access.archive.claim_check(summary.id):
        return []
    return check.check(sources, summary.text, _UNASKED).results
