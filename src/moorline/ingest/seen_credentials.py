"""This module carries a session's credentials from one read to the next, without storing them.

Even a hash of a password can be guessed. So the archive keeps only the places in the host's own
transcript where each value was first recognised, and a later read learns it again from there.
"""

import json
import time
from collections.abc import Iterable, Sequence

from moorline.hosts import HISTORIES, jsonl
from moorline.limits import NEVER
from moorline.records import Cursor, Event, Item, RawEvent, SessionFact, Transcript
from moorline.store import seen_credentials, settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.seen_credentials import Sighting, Sightings
from moorline.text import budget
from moorline.text.secrets.recurring import SessionRedactor

_SWEPT_AT_ONCE = 500
_DEEPEST_SUBAGENT = 10

# The values at some places in a transcript, with their kinds, for as long as one sync lasts.
Recalled = dict[tuple[str, str, Sighting], dict[str, str]]


class Credentials:
    """These are the credentials of a session and its subagents, while one transcript is read."""

    def __init__(
        self,
        archive: Archive,
        transcript: Transcript,
        parent: str,
        patterns: Sequence[str],
        recalled: Recalled,
    ) -> None:
        self._archive, self._transcript, self._recalled = archive, transcript, recalled
        self._host = transcript.host
        self._root = _root_of(archive, self._host, parent) if parent else transcript.session
        self.redact = SessionRedactor(patterns)
        self._unsaved: list[Sighting] = []

    def recall(self, deadline: float) -> bool:
        """Learns again what earlier reads recognised. Returns False if the time ran out."""
        for session, seen in self._family().items():
            places = [at for at in seen.places if (self._host, session, at) not in self._recalled]
            if places and not self._read_again(session, places, deadline):
                return False
            for place in seen.places:
                self.redact.add(self._recalled.get((self._host, session, place), {}))
        return True

    def seen_at(self, cursor: Cursor, item: Item) -> None:
        """Notes that the item just read held a new value."""
        offset = jsonl.place_of(cursor).get("line_start", 0)
        self._unsaved.append(Sighting(offset, getattr(item, "key", 0)))

    def save(self) -> None:
        """The caller holds the transaction in which the events are stored."""
        if self._unsaved:
            earlier = self._family().get(self._transcript.session, Sightings())
            places = tuple(dict.fromkeys([*earlier.places, *self._unsaved]))
            self._store(self._transcript.session, Sightings(places, is_swept=False))
            self._unsaved.clear()

    def sweep(self, deadline: float) -> bool:
        """Takes new values out of what was archived earlier. Returns False if time ran out."""
        unswept = {name: seen for name, seen in self._family().items() if not seen.is_swept}
        if not unswept:
            return True
        if not self.recall(deadline):  # another process may have seen more meanwhile
            return False
        ids = seen_credentials.events_of_family(self._archive, self._host, self._root)
        for start in range(0, len(ids), _SWEPT_AT_ONCE):
            if time.monotonic() > deadline:
                return False
            events = self._archive.events(ids[start : start + _SWEPT_AT_ONCE])
            if stale := [event.id for event in events if self._cleaned(event) != event]:
                self._rewrite(stale)
        with self._archive.transaction():
            self._sweep_facts()
            for name, seen in self._family().items():
                if unswept.get(name) == seen:
                    self._store(name, seen._replace(is_swept=True))
        return True

    def _rewrite(self, ids: list[int]) -> None:
        from moorline.ingest import erasure  # late, since it brings the indexes with it

        with self._archive.transaction():
            erasure.rewrite(self._archive, list(map(self._cleaned, self._archive.events(ids))))
            self._archive.set(settings.UNSCRUBBED, 1)

    def _sweep_facts(self) -> None:
        for name in {self._root, self._transcript.session}:
            session = self._archive.session(self._host, name)
            for fact in self._archive.facts(session.id) if session else ():
                if (cleaned := self.redact.without_known(fact.value)) != fact.value:
                    Intake(self._archive).rewrite_facts(fact.value, cleaned)
                    self._archive.set(settings.UNSCRUBBED, 1)

    def _cleaned(self, event: Event) -> Event:
        clean = self.redact.without_known
        return event._replace(text=clean(event.text), paths=tuple(map(clean, event.paths)))

    def _family(self) -> dict[str, Sightings]:
        return seen_credentials.of_family(self._archive, self._host, self._root)

    def _store(self, session: str, seen: Sightings) -> None:
        seen_credentials.save(self._archive, self._host, self._root, session, seen)

    def _read_again(self, session: str, places: list[Sighting], deadline: float) -> bool:
        transcript: Transcript | None = self._transcript
        if session != self._transcript.session:
            transcript = HISTORIES[self._host].find(session, self._transcript.path)
        found = _values_at(transcript, places, deadline) if transcript else {}
        if found is None:
            return False
        for place in places:
            self._recalled[self._host, session, place] = found.get(place, {})
        return True


def of_live_session(archive: Archive, transcript: Transcript) -> SessionRedactor:
    """Returns a redactor that knows a session's values, even in lines not yet archived."""
    host = HISTORIES[transcript.host]
    origin = host.origin(transcript)
    credentials = Credentials(archive, transcript, origin.parent if origin else "", (), {})
    credentials.recall(NEVER)
    for items in host.read(transcript, json.loads(Intake(archive).cursor(transcript))):
        credentials.redact.add(_values_in(items))
    return credentials.redact


def _root_of(archive: Archive, host: str, name: str) -> str:
    for _ in range(_DEEPEST_SUBAGENT):
        session = archive.session(host, name)
        if not session or not session.parent:
            break
        name = session.parent
    return name


def _values_at(
    transcript: Transcript, places: list[Sighting], deadline: float
) -> dict[Sighting, dict[str, str]] | None:
    """Returns None if the time ran out."""
    host = HISTORIES[transcript.host]
    found = {}
    if (midway := host.midway(transcript)) is not None:
        for place in places:
            if time.monotonic() > deadline:
                return None
            cursor = {**midway, **jsonl.at_offset(place.offset)}
            found[place] = _values_in(next(host.read(transcript, cursor), []))
    # The rest are in a transcript that is read only from its start, or that has been rewritten.
    wanted = {place.key: place for place in places if not found.get(place)}
    for items in host.read(transcript, {}) if wanted else ():
        if time.monotonic() > deadline:
            return None
        for item in items:
            if at := wanted.get(getattr(item, "key", 0)):
                found[at] = found.get(at, {}) | _values_in([item])
        if 0 not in wanted and all(found.get(place) for place in wanted.values()):
            break
    return found


def _values_in(items: Iterable[Item]) -> dict[str, str]:
    redact = SessionRedactor()
    for item in items:
        if isinstance(item, RawEvent):
            for text in (item.text, *item.paths, *item.kept):
                redact(budget.uncoloured(text))
        elif isinstance(item, SessionFact):
            redact(item.value)
    return redact.kinds
