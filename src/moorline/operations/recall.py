"""This module defines `memory.recall`, which reads memory."""

from collections.abc import Sequence

from moorline import hosts, limits
from moorline.errors import Invalid, NotFound
from moorline.gateway import pointers
from moorline.operations import catch_up, host_notes
from moorline.operations.base import operation
from moorline.operations.check import Check
from moorline.operations.context import on_demand
from moorline.operations.hook import injection
from moorline.operations.inputs import bounded
from moorline.operations.notes import Notes
from moorline.operations.resolve import Resolve
from moorline.operations.search import Search
from moorline.recall import evidence
from moorline.recall.search import relay
from moorline.recall.search.relay import Relay as Relay
from moorline.records import Event, Note

_AROUND = 50  # the most events on either side in a timeline


class Recall(Search, Resolve, Check):
    """These are `memory.recall`. A result's `gap` says why history was incomplete, if it was."""

    @operation
    def read(self, pointer: str | int) -> Note | Event:
        parsed = pointers.parse(pointer)
        if parsed.is_host_memory:
            return host_notes.read(self._access, parsed)
        if not parsed.is_event:
            note = Notes(self._access).get(pointer)
            if not note.evidence:
                return note
            return catch_up.reading(
                self._access, lambda sources: evidence.repointed(sources.archive, note)
            )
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
        """Returns an event with those around it. A note stands for the first that it quotes."""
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
        """Returns the injected text.

        With `session`, that session's card; with `card`, the latest session's.
        """
        access = self._access
        text = catch_up.reading(
            self._access, lambda sources: on_demand(access, sources, session, card=card)
        )
        injection.log(access, "context", text)
        if access.caller.host and not hosts.named(access.caller.host).has_hook:
            injection.record_delivery(access, process=0)
        return text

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
        return catch_up.reading(
            self._access,
            lambda sources: relay.relay(sources, query, tried, seconds),
            host_notes.sources(self._access),
        )
