"""The stores as readers get them: with no way to write, and with new secret patterns applied."""

from collections.abc import Callable, Collection, Iterable, Iterator

from moorline.records import Event, Session, SessionFact
from moorline.store.activity import Activity
from moorline.store.archive import Archive
from moorline.store.lookup import Lookup
from moorline.store.notes import NoteStore

Hide = Callable[[str], str] | None


class ArchiveView:
    """`hide` applies the secret patterns that the stored text may not have been through.

    Nothing of the `excluded` sessions is shown.
    """

    def __init__(
        self, archive: Archive, hide: Hide = None, excluded: Collection[Session] = ()
    ) -> None:
        self._archive, self._hide = archive, hide
        self._excluded = {(session.host, session.name) for session in excluded}
        self.lookup = Lookup(archive, hide)
        self.activity = Activity(archive)
        self.said_with = archive.said_with
        self.span = archive.span
        self.count = archive.count
        self.short_name = archive.short_name
        self.continued = archive.continued
        self.outline = archive.outline
        self.kept_at = archive.kept_at

    def session(self, host: str, name: str) -> Session | None:
        return None if (host, name) in self._excluded else self._archive.session(host, name)

    def sessions(self, limit: int = -1, *, subagents: bool = False) -> list[Session]:
        """Newest first."""
        if not self._excluded:
            return self._archive.sessions(limit, subagents=subagents)
        shown = self._shown(self._archive.sessions(subagents=subagents))
        return shown if limit < 0 else shown[:limit]

    def sessions_named(self, name: str) -> list[Session]:
        return self._shown(self._archive.sessions_named(name))

    def _shown(self, sessions: list[Session]) -> list[Session]:
        return [one for one in sessions if (one.host, one.name) not in self._excluded]

    def shows(self, archive: Archive) -> bool:
        return archive is self._archive

    def events(self, ids: Iterable[int]) -> list[Event]:
        return list(self._hidden(self._archive.events(ids)))

    def event(self, id: int) -> Event | None:
        return next(iter(self.events([id])), None)

    def by_key(self, key: int) -> Event | None:
        event = self._archive.by_key(key)
        return next(self._hidden([event]), None) if event else None

    def between(self, first: int, last: int) -> list[Event]:
        return list(self._hidden(self._archive.between(first, last)))

    def neighbours(self, id: int, before: int, after: int) -> list[Event]:
        return list(self._hidden(self._archive.neighbours(id, before, after)))

    def __iter__(self) -> Iterator[Event]:
        return self._hidden(self._archive)

    def facts(self, session: int) -> list[SessionFact]:
        facts = self._archive.facts(session)
        if not self._hide:
            return facts
        return [fact._replace(value=self._hide(fact.value)) for fact in facts]

    def _hidden(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if (event.host, event.session) in self._excluded:
                continue
            if self._hide:
                paths = tuple(map(self._hide, event.paths))
                text, tool = self._hide(event.text), self._hide(event.tool)
                event = event._replace(text=text, tool=tool, paths=paths)
            yield event


class NotesView:
    """The store itself hides what the secret patterns match."""

    def __init__(self, store: NoteStore) -> None:
        self.count = store.count
        self.matching = store.matching
        self.get = store.get
        self.all = store.all
        self.revisions = store.revisions
        self.for_injection = store.for_injection
