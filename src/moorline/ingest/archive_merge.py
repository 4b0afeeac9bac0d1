"""This module adds another archive's sessions to this one. Events are known by their keys."""

from typing import NamedTuple

from moorline.ingest import forgotten_places
from moorline.ingest.redaction import Cleaner
from moorline.records import Event, RawEvent, Session
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.event_order import LIVE, SETTLED, WAITING, Listing, Placement
from moorline.store.notes import NoteStore

_BATCH_EVENTS = 500


class Added(NamedTuple):
    sessions: int = 0  # that gained an event
    events: int = 0


def add(ours: Archive, notes: NoteStore, theirs: Archive, cleaner: Cleaner, after: float) -> Added:
    """The caller holds both transactions. Events up to the time `after` are left out."""
    first = last = ours.setting(settings.LAST_EVENT) or notes.setting(settings.LAST_EVENT)
    sessions = 0
    for session in reversed(theirs.sessions(subagents=True)):
        family = f"{session.host} {session.parent or session.name}"
        has_left = notes.with_tombstones("moved session", [family])
        if has_left and not ours.session(session.host, session.parent or session.name):
            continue  # `project new` took it to another project
        listed = Listing(theirs, session.id).entries()
        listed = [entry for entry in listed if not 0 < entry.time <= after]
        if listed:
            before, last = last, _add_session(ours, theirs, session, listed, cleaner, last)
            _add_facts(ours, notes, theirs, session, cleaner)
            sessions += last > before and not session.parent
    notes.reserve_pointers(last)
    ours.set(settings.LAST_EVENT, last)
    return Added(sessions, last - first)


def _add_session(
    ours: Archive,
    theirs: Archive,
    session: Session,
    listed: list[Placement],
    cleaner: Cleaner,
    last: int,
) -> int:
    """Returns the highest id used."""
    intake = Intake(ours)
    id = intake.session(session.host, session.name, session.parent)
    listing = Listing(ours, id)
    own, zone = listing.entries(), WAITING if listing.has_unsettled() else SETTLED
    their_keys = Intake(theirs).keys_by_id(entry.event for entry in listed)
    known = set(intake.keys(entry.event for entry in own))
    missing = [entry.event for entry in listed if their_keys[entry.event] not in known]
    for start in range(0, len(missing), _BATCH_EVENTS):
        events = theirs.events(missing[start : start + _BATCH_EVENTS])
        calls = Intake(theirs).keys_by_id(event.call for event in events if event.call)
        raw = [_raw(cleaner.stored(event), theirs, calls) for event in events]
        last, _ = intake.append(id, raw, last)

    our_ids = {
        key: id for id, key in intake.keys_by_id(intake.with_keys(their_keys.values())).items()
    }
    translated = [entry._replace(event=our_ids[their_keys[entry.event]]) for entry in listed]
    if (merged := _in_order(own, translated)) != own:
        listing.replace(merged, zone)
    return last


def _add_facts(
    ours: Archive, notes: NoteStore, theirs: Archive, session: Session, cleaner: Cleaner
) -> None:
    intake = Intake(ours)
    id = intake.session(session.host, session.name, session.parent)
    for fact in theirs.facts(session.id):
        cleaned = fact._replace(value=cleaner.field(fact.value))
        intake.add_fact(id, forgotten_places.emptied_fact(notes, session.name, cleaned))


def _raw(event: Event, archive: Archive, calls: dict[int, int]) -> RawEvent:
    kept = archive.kept_at(event.id) if event.kind == "compaction" else []
    return RawEvent(
        *(event.key, event.record, event.time, event.speaker, event.kind, event.text),
        *(event.tool, event.action, event.paths, event.status),
        call=calls.get(event.call or 0, 0),
        kept=tuple(kept),
    )


def _in_order(ours: list[Placement], theirs: list[Placement]) -> list[Placement]:
    """What either side rewound stays so. A session that went on at both is put in order of time."""
    states: dict[int, int] = {}
    for entry in [*ours, *theirs]:
        states[entry.event] = max(entry.state, states.get(entry.event, LIVE))
    entries = max(ours, theirs, key=len)
    if len(entries) < len(states):
        every = {entry.event: entry for entry in [*ours, *theirs]}
        entries = sorted(every.values(), key=lambda entry: entry.time)
    return [entry._replace(state=states[entry.event]) for entry in entries]
