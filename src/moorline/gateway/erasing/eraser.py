"""This module is the one way to erase.

Forgetting, retention, secret patterns and restoring all call `erase`.

It leaves no byte behind in any store, index, log or derived file within its reach, and its
tombstones keep a later sync, import or restore from bringing the text back.
"""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from moorline.gateway import audit, host_memory, secret_patterns
from moorline.gateway.erasing import repeated_notes
from moorline.gateway.erasing.reach import Place, Reach
from moorline.ingest import forgotten_places
from moorline.ingest.erasure import clean_again, delete, expire, scrub
from moorline.ingest.redaction import Cleaner
from moorline.limits import QUICK_TO_SCRUB_BYTES
from moorline.pointer import Pointer
from moorline.records import Note
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.notes import NoteStore
from moorline.text import literals
from moorline.text.literals import Trace
from moorline.text.secrets import Redactor


class Erasure(NamedTuple):
    """An erasure says what goes.

    `action` and `what` are for the audit log, and hold no stored text.
    """

    action: str
    what: str = ""
    notes: Sequence[str] = ()  # UUIDs
    events: Sequence[int] = ()  # keys
    sessions: Sequence[str] = ()  # each as `session_name` gives it
    literals: Sequence[Trace] = ()
    unarchived: Mapping[str, Sequence[str]] = {}  # the gaps that they leave in hosts' transcripts
    # Keys of hosts' own memories that hold a short literal, which leaves no trace to hide it by.
    host_memories: Sequence[str] = ()
    # Every note but the personal ones, and every event. Later events are archived again.
    everything_until: float | None = None
    # What is left of an earlier `everything_until`: the keys that it took, and its time.
    cleared_events: Sequence[int] = ()
    events_until: float = 0.0
    # Keys of events past their retention. A time stands in for their tombstones.
    expired: Sequence[int] = ()
    expired_before: float = 0.0
    patterns: Redactor | None = None
    hurried: bool = False  # a large archive is left for the next erasure to scrub


class Erased(NamedTuple):
    """`unquoted` are the notes that lost a quote and keep their own words."""

    notes: int
    events: int
    unquoted: tuple[str, ...]


def session_name(host: str, session: str) -> str:
    return f"{host} {session}"


def erase(reach: Reach, erasure: Erasure) -> Erased:
    erased = from_stores(reach, erasure)
    clear_traces(reach, erasure, erased)
    return erased


def from_stores(reach: Reach, erasure: Erasure) -> Erased:
    """Does the half of `erase` that a transaction can hold, and so take back.

    The tombstones come first: if the process dies, running it again finishes the job.
    """
    archives = [place.archive for place in reach.places if place.archive]
    keys = _event_keys(archives, erasure)
    for place in reach.places:
        _record_tombstones(place, erasure, keys)

    notes, unquoted = 0, []
    for place in reach.places:
        changed, lost_a_quote = _erase_notes(place, erasure, keys)
        notes += changed
        unquoted += lost_a_quote
    events = sum(_erase_history(archive, erasure, keys) for archive in archives)
    for place in reach.places:
        _record_gaps(place, erasure, keys)
    return Erased(notes, events, tuple(unquoted))


def clear_traces(reach: Reach, erasure: Erasure, erased: Erased) -> None:
    """Clears what a transaction cannot: derived files, logs, and SQLite's leftover bytes."""
    notes, events, _ = erased
    if notes or events or erasure.literals or erasure.patterns:
        _delete_derived_files(reach, of_every_project=bool(notes))
    if erasure.literals or erasure.patterns:
        for folder in _folders(reach):
            audit.rewrite(folder, _text_cleaner(erasure))
    if reach.audit and (notes or events or not erasure.expired_before):
        reach.audit.log(erasure.action, what=erasure.what, notes=notes, events=events)
    for place in reach.places:
        _scrub(place, erasure)


def forgotten_in(place: Place) -> Erasure:
    """Returns what a copy must erase too: `already_erased`, and a wholly forgotten project.

    The latter does not count if the user has since brought it back. `events_until` is the time up
    to which the project was forgotten.
    """
    assert place.notes
    erasure, until = already_erased(place.notes), place.notes.setting(settings.FORGOTTEN_UNTIL)
    notes = [id for id in place.notes.tombstones("cleared note") if not place.notes.by_uuid(id)]
    events = set(place.notes.tombstones("cleared event"))
    if until and place.archive and Intake(place.archive).older_than(until):
        until = 0.0
    if events and place.archive:
        events.difference_update(Intake(place.archive).every_key())
    return erasure._replace(
        action="merge",
        notes=[*erasure.notes, *notes],
        cleared_events=sorted(events),
        events_until=until,
    )


def known_again(store: NoteStore, copies: Sequence[Place]) -> list[Trace]:
    """Returns the guessable strings that `store` forgot, read from its gaps in older copies."""
    strings = set()
    if store.has_gaps():
        for copy in copies:
            for owner, texts in forgotten_places.within(copy.notes, copy.archive):
                strings.update(forgotten_places.strings_in(store, owner, texts))
    return forgotten_places.traces_of(strings)


def empty_facts(store: NoteStore, copy: Archive) -> None:
    """Erase what stands in the gaps of an older copy's titles and other facts."""
    if not store.has_gaps():
        return
    intake = Intake(copy)
    with copy.transaction():
        for session, fact in intake.every_fact():
            if (emptied := forgotten_places.emptied_fact(store, session, fact)) != fact:
                intake.rewrite_facts(fact.value, emptied.value)
                copy.set(settings.UNSCRUBBED, 1)


def retire_guessable(reach: Reach, unarchived: Mapping[str, Sequence[str]]) -> None:
    """Put gaps in place of the traces that formats 1 and 2 kept of guessable strings."""
    for place in reach.places:
        store = place.notes
        if store and any(trace.guessable for trace in store.traces()):
            with store.transaction():
                _set_gaps(place, unarchived)
                store.drop_guessable_traces()
                # A sync that is under way starts over.
                store.set(settings.ERASURES, store.setting(settings.ERASURES) + 1)
            _scrub(place._replace(archive=None), Erasure("upgrade"))


def already_erased(store: NoteStore) -> Erasure:
    """Returns all that a store's tombstones stand for, to be erased again from an older copy.

    A project that was forgotten whole is not among it: the user may bring that back by name.
    """
    return Erasure(
        "restore",
        notes=store.tombstones("note"),
        events=store.tombstones("event"),
        sessions=store.tombstones("session"),
        literals=store.traces(),
    )


def _event_keys(archives: list[Archive], erasure: Erasure) -> set[int]:
    keys = {*erasure.events, *erasure.cleared_events}
    for intake in map(Intake, archives):
        if erasure.everything_until is not None:
            keys.update(intake.every_key())
        if erasure.events_until:
            keys.update(
                intake.keys(intake.older_than(math.nextafter(erasure.events_until, math.inf)))
            )
        for session in erasure.sessions:
            host, _, name = session.partition(" ")
            keys.update(intake.keys(intake.of_session(host, name)))
    return keys


def _record_tombstones(place: Place, erasure: Erasure, keys: set[int]) -> None:
    store, until = place.notes, erasure.everything_until
    if not store or not (keys or erasure.sessions or erasure.literals or until):
        return
    with store.transaction():
        if until is None and not erasure.events_until:
            store.add_tombstones("event", keys.difference(erasure.cleared_events))
            store.add_tombstones("cleared event", erasure.cleared_events)
        elif not place.personal:
            store.add_tombstones("event", erasure.events)
            store.add_tombstones("cleared event", keys.difference(erasure.events))
        store.add_tombstones("session", erasure.sessions)
        store.add_tombstones(host_memory.WITHHELD, erasure.host_memories)
        lasting = [trace for trace in erasure.literals if not trace.guessable]
        store.add_tombstones("literal", map(literals.dumps, lasting))
        if place.archive:
            store.add_tombstones(
                "title", map(literals.dumps, _title_traces(place.archive, erasure))
            )
        if until and not place.personal:
            store.raise_to(settings.FORGOTTEN_UNTIL, until)
            store.raise_to(settings.LISTED_UNTIL, until)
        # A sync that is under way starts over.
        store.set(settings.ERASURES, store.setting(settings.ERASURES) + 1)


def _titles(archive: Archive, erasure: Erasure) -> list[str]:
    titles = []
    for session in erasure.sessions:
        host, _, name = session.partition(" ")
        titles += Intake(archive).titles(host, name)
    return titles


def _title_traces(archive: Archive, erasure: Erasure) -> list[Trace]:
    """A fork that is made later repeats the title of its forgotten parent."""
    traces = [literals.trace_of(title, os.urandom(8).hex()) for title in _titles(archive, erasure)]
    return [trace for trace in traces if not trace.guessable]


def _record_gaps(place: Place, erasure: Erasure, keys: set[int]) -> None:
    """Gaps stand in for the trace of a guessable string.

    They hold checksums of the text around them, so each later erasure renews them.
    """
    store = place.notes
    if not store:
        return
    has_gaps = store.has_gaps()
    is_rewritten = erasure.literals or erasure.patterns
    with store.transaction():
        if any(trace.guessable for trace in erasure.literals) or (has_gaps and is_rewritten):
            _set_gaps(place, erasure.unarchived)
        if has_gaps:
            for key in store.with_tombstones("event", keys):
                store.set_gaps(forgotten_places.of_event(int(key)), [])
            for uuid in store.with_tombstones("note", erasure.notes):
                store.drop_gaps_from(forgotten_places.of_note(str(uuid)))


def _set_gaps(place: Place, unarchived: Mapping[str, Sequence[str]]) -> None:
    assert place.notes
    found = forgotten_places.gaps_among(forgotten_places.within(place.notes, place.archive))
    if place.archive:
        found.update(forgotten_places.gaps_among(forgotten_places.facts_within(place.archive)))
    if not place.personal:
        found.update((owner, list(gaps)) for owner, gaps in unarchived.items())
    for owner, gaps in found.items():
        place.notes.set_gaps(owner, gaps)


def _text_cleaner(erasure: Erasure) -> Callable[[str], str]:
    def clean(text: str) -> str:
        text = literals.erase(text, erasure.literals)
        return erasure.patterns(text) if erasure.patterns else text

    return clean


def _erase_notes(place: Place, erasure: Erasure, keys: set[int]) -> tuple[int, list[str]]:
    """Returns how many notes went or changed, and which of them only lost a quote."""
    store = place.notes
    if not store or erasure.expired_before:  # retention spares what a note cites
        return 0, []
    cited = {f"{key:x}" for key in keys}
    clean = _text_cleaner(erasure)
    with store.transaction():
        deleted = _delete_notes(store, erasure, cited, personal=place.personal)
        rewritten, unquoted = set(), []
        for note in store.every_revision():
            quotes = tuple(item for item in note.evidence if item.key not in cited)
            if quotes != note.evidence:
                unquoted.append(note.pointer)
            cleaned = note._replace(evidence=quotes).with_text(clean)
            if cleaned != note:
                store.rewrite(_with_own_topic(store, cleaned, note))
                rewritten.add(note.pointer)
        rewritten.update(store.drop_questions_changed_by(clean))
        if deleted or rewritten or erasure.literals or erasure.everything_until is not None:
            store.set(settings.UNSCRUBBED, 1)
        if erasure.patterns:
            secret_patterns.mark_current(store)
    return deleted + len(rewritten), list(dict.fromkeys(unquoted))


def _delete_notes(store: NoteStore, erasure: Erasure, cited: set[str], *, personal: bool) -> int:
    revisions = store.every_revision()
    uuids = {note.pointer: note.uuid for note in revisions}
    if erasure.everything_until is not None and not personal:
        doomed = set(uuids)
        # It keeps them out of a merge, and still lets the user import an export afresh.
        store.add_tombstones("cleared note", uuids.values())
    else:
        wanted = set(erasure.notes)
        named = {pointer for pointer, uuid in uuids.items() if uuid in wanted}
        doomed = repeated_notes.with_repeats(
            revisions, named | repeated_notes.dreamed_from(revisions, cited)
        )
        doomed.intersection_update(uuids)
        cleared = set(store.tombstones("cleared note"))
        store.add_tombstones("note", {uuids[pointer] for pointer in doomed} - cleared)
    for pointer in doomed:
        store.delete(Pointer.parse(pointer).number)
    return len(doomed)


def _with_own_topic(store: NoteStore, cleaned: Note, before: Note) -> Note:
    """Two topic keys may differ only in what was erased, and a key has one active note."""
    if cleaned.topic_key == before.topic_key:
        return cleaned
    holder = store.by_topic(cleaned.topic_key)
    if holder and holder.pointer != cleaned.pointer:
        return cleaned._replace(topic_key=f"{cleaned.topic_key}-{cleaned.number}")
    return cleaned


def _erase_history(archive: Archive, erasure: Erasure, keys: set[int]) -> int:
    """Returns how many events went or changed."""
    intake = Intake(archive)
    ids = intake.with_keys([*keys, *erasure.expired])
    if erasure.expired_before:
        expire(archive, ids, erasure.expired_before)
    elif ids:
        intake.delete_titles(ids, _titles(archive, erasure))
        delete(archive, ids)
    rewritten = 0
    if erasure.literals or erasure.patterns:
        cleaner = Cleaner(erasure.patterns or Redactor(), erasure.literals)
        rewritten = clean_again(archive, cleaner)
        secret_patterns.mark_current(archive)
    return len(ids) + rewritten


def _folders(reach: Reach) -> list[Path]:
    folders = [place.folder for place in reach.places if place.folder]
    if reach.data:
        folders.append(reach.data)
    return folders


def _delete_derived_files(reach: Reach, *, of_every_project: bool) -> None:
    """Another project's view may show a personal note, or a granted one."""
    paths = []
    for folder in _folders(reach):
        paths += [folder / "dream.json", folder / "view.html"]
    if reach.data and of_every_project:
        paths += reach.data.glob("projects/*/view.html")
    for path in paths:
        path.unlink(missing_ok=True)


def _scrub(place: Place, erasure: Erasure) -> None:
    """It also finishes what an earlier erasure had no time for, or was stopped in."""
    if place.notes and place.notes.setting(settings.UNSCRUBBED):
        place.notes.scrub()
        place.notes.set(settings.UNSCRUBBED, 0)
    archive = place.archive
    if not (archive and archive.path and archive.setting(settings.UNSCRUBBED)):
        return
    if not erasure.hurried or archive.path.stat().st_size <= QUICK_TO_SCRUB_BYTES:
        scrub(archive)
