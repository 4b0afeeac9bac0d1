"""The one way to erase. Forgetting, retention, secret patterns and restoring all call `erase`.

It leaves no byte behind in any store, index, log or derived file within its reach, and its
tombstones keep a later sync, import or restore from bringing the text back.
"""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from moorline.gateway import audit, patterns, repeats
from moorline.gateway.reach import Place, Reach
from moorline.ingest import erasure as history
from moorline.ingest.cleaning import Cleaner
from moorline.records import Note
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.intake import Intake
from moorline.store.notes import NoteStore, number
from moorline.text import literals
from moorline.text.literals import Trace
from moorline.text.secrets import Redactor

# Scrubbing rewrites the whole file. Above this size it would use up a hook's time.
_QUICK_TO_SCRUB_BYTES = 32 * 1024 * 1024


class Erasure(NamedTuple):
    """What goes. `action` and `what` are for the audit log, and hold no stored text."""

    action: str
    what: str = ""
    notes: Sequence[str] = ()  # UUIDs
    events: Sequence[int] = ()  # keys
    sessions: Sequence[str] = ()  # each as `session_name` gives it
    literals: Sequence[Trace] = ()
    # Every note but the personal ones, and every event. Later events are archived again.
    everything_until: float | None = None
    events_until: float = 0.0  # what is left of an earlier `everything_until`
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
    """The half of `erase` that a transaction can hold, and so take back.

    The tombstones come first: if the process dies, running it again finishes the job.
    """
    archives = [place.archive for place in reach.places if place.archive]
    keys = _event_keys(archives, erasure)
    tombstones = _event_tombstones(archives, erasure, keys)
    for place in reach.places:
        _record_tombstones(place, erasure, tombstones)

    notes, unquoted = 0, []
    for place in reach.places:
        changed, lost_a_quote = _erase_notes(place, erasure, keys)
        notes += changed
        unquoted += lost_a_quote
    events = sum(_erase_history(archive, erasure, keys) for archive in archives)
    return Erased(notes, events, tuple(unquoted))


def clear_traces(reach: Reach, erasure: Erasure, erased: Erased) -> None:
    """The other half: derived files, logs, and the bytes that SQLite leaves behind."""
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
    """What another machine must erase too: `already_erased`, and a project forgotten whole.

    The latter does not count if a backup has since brought it back.
    """
    assert place.notes
    erasure, until = already_erased(place.notes), place.notes.setting(settings.FORGOTTEN_UNTIL)
    if until and place.archive and Intake(place.archive).older_than(until):
        until = 0.0
    cleared = [id for id in place.notes.tombstones("cleared note") if not place.notes.by_uuid(id)]
    return erasure._replace(action="merge", notes=[*erasure.notes, *cleared], events_until=until)


def already_erased(store: NoteStore) -> Erasure:
    """All that a store's tombstones stand for, to be erased again from an older copy.

    A project that was forgotten whole is not among it: a backup is the user's way back from that.
    """
    return Erasure(
        "restore",
        notes=store.tombstones("note"),
        events=store.tombstones("event"),
        sessions=store.tombstones("session"),
        literals=store.traces(),
    )


def _event_keys(archives: list[Archive], erasure: Erasure) -> set[int]:
    keys = set(erasure.events)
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


def _event_tombstones(archives: list[Archive], erasure: Erasure, keys: set[int]) -> set[int]:
    """A time is the tombstone of every event but those with no time, or a wrong one."""
    if erasure.everything_until is None:
        return keys
    undated = set()
    for archive in archives:
        undated.update(Intake(archive).keys_after(erasure.everything_until))
    return undated


def _record_tombstones(place: Place, erasure: Erasure, event_keys: set[int]) -> None:
    store, until = place.notes, erasure.everything_until
    if not store or not (event_keys or erasure.sessions or erasure.literals or until):
        return
    with store.transaction():
        store.add_tombstones("event", event_keys)
        store.add_tombstones("session", erasure.sessions)
        store.add_tombstones("literal", map(literals.dumps, erasure.literals))
        if until and not place.personal:
            store.raise_to(settings.FORGOTTEN_UNTIL, until)
        # A sync that is under way starts over.
        store.set(settings.ERASURES, store.setting(settings.ERASURES) + 1)


def _text_cleaner(erasure: Erasure) -> Callable[[str], str]:
    def clean(text: str) -> str:
        text = literals.erase(text, erasure.literals)
        return erasure.patterns(text) if erasure.patterns else text

    return clean


def _erase_notes(place: Place, erasure: Erasure, keys: set[int]) -> tuple[int, list[str]]:
    """How many notes went or changed, and which of them only lost a quote."""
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
        if deleted or rewritten or erasure.literals:
            store.set(settings.UNSCRUBBED, 1)
        if erasure.patterns:
            patterns.mark_current(store)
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
        doomed = repeats.with_repeats(revisions, named | repeats.dreamed_from(revisions, cited))
        doomed.intersection_update(uuids)
        cleared = set(store.tombstones("cleared note"))
        store.add_tombstones("note", {uuids[pointer] for pointer in doomed} - cleared)
    for pointer in doomed:
        store.delete(number(pointer))
    return len(doomed)


def _with_own_topic(store: NoteStore, cleaned: Note, before: Note) -> Note:
    """Two topic keys may differ only in what was erased, and a key has one active note."""
    if cleaned.topic_key == before.topic_key:
        return cleaned
    holder = store.by_topic(cleaned.topic_key)
    if holder and holder.pointer != cleaned.pointer:
        return cleaned._replace(topic_key=f"{cleaned.topic_key}-{number(cleaned.pointer)}")
    return cleaned


def _erase_history(archive: Archive, erasure: Erasure, keys: set[int]) -> int:
    """How many events went or changed."""
    intake = Intake(archive)
    ids = intake.with_keys([*keys, *erasure.expired])
    if erasure.expired_before:
        history.expire(archive, ids, erasure.expired_before)
    elif ids:
        history.delete(archive, ids)
    rewritten = 0
    if erasure.literals or erasure.patterns:
        cleaner = Cleaner(erasure.patterns or Redactor(), erasure.literals)
        rewritten = history.clean_again(archive, cleaner)
        patterns.mark_current(archive)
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
    """Also finishes what an earlier erasure had no time for, or was stopped in."""
    if place.notes and place.notes.setting(settings.UNSCRUBBED):
        place.notes.scrub()
        place.notes.set(settings.UNSCRUBBED, 0)
    archive = place.archive
    if not (archive and archive.path and archive.setting(settings.UNSCRUBBED)):
        return
    if not erasure.hurried or archive.path.stat().st_size <= _QUICK_TO_SCRUB_BYTES:
        history.scrub(archive)
