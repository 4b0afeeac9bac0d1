"""Views give readers the stores with no way to write. Only the gateway makes one of history."""

from collections.abc import Iterator

from moorline.records import Event
from moorline.store.activity import Activity
from moorline.store.archive import Archive
from moorline.store.findings import Findings
from moorline.store.index_reader import Lookup
from moorline.store.notes import NoteStore


class ArchiveView:
    """It hides nothing itself: where there is something to hide, `archive` is a screened one.

    `is_stand_in` says that the real archive could not be read, and that this one is empty.
    """

    def __init__(self, archive: Archive, *, is_stand_in: bool = False) -> None:
        self._archive = archive
        self.is_stand_in = is_stand_in
        self.lookup = Lookup(archive)
        self.findings = Findings(archive)
        self.activity = Activity(archive)
        self.session = archive.session
        self.sessions = archive.sessions
        self.sessions_named = archive.sessions_named
        self.short_name = archive.short_name
        self.facts = archive.facts
        self.continued = archive.continued
        self.outline = archive.outline
        self.event = archive.event
        self.events = archive.events
        self.by_key = archive.by_key
        self.between = archive.between
        self.neighbours = archive.neighbours
        self.said_with = archive.said_with
        self.kept_at = archive.kept_at
        self.span = archive.span
        self.count = archive.count

    def __iter__(self) -> Iterator[Event]:
        return iter(self._archive)


class NotesView:
    """The store itself hides what the secret patterns match."""

    def __init__(self, store: NoteStore) -> None:
        self._store = store
        self.count = store.count
        self.get = store.get
        self.all = store.all
        self.revisions = store.revisions
        self.for_injection = store.for_injection
        self.dropped_from_brief = store.dropped_from_brief

    def matching(self, match: str) -> list[int]:
        ids = self._store.matching(match)
        if not self._store.hide:
            return ids
        return [id for id in ids if self._still_matches(id, match)]

    def _still_matches(self, id: int, match: str) -> bool:
        from moorline.store import screen

        note = self.get(id)
        text = "\n".join(note.texts()) if note else ""
        return "[redacted" not in text or screen.matches(text, match)
