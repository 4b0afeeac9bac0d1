"""This module reads again what is archived, after the readers changed or behind a read-ahead."""

import heapq
import re
from collections.abc import Sequence

from moorline.hosts import jsonl
from moorline.hosts.events import key
from moorline.ingest import erasure, forgotten_places
from moorline.records import Cursor, Event, RawEvent, Transcript
from moorline.store.archive import Archive
from moorline.store.event_order import DETACHED, RETIRED, SETTLED, WAITING, Listing, Placement
from moorline.store.notes import NoteStore
from moorline.text.literals import MARK

_MADE_UP_ID = r"[0-9a-f]{1,16}"  # a line number or a hash, for a record that has no id of its own
_REDACTION = "[redacted"
_BY_POLICY = "[redacted]"
_USUAL_BLOCKS = ("text", *range(8))  # the parts of one record that an event's key may name


def correct(archive: Archive, found: dict[int, RawEvent]) -> None:
    """Makes stored events say what the reader now says of them. `found` is by event id."""
    stored = archive.events(found)
    # A result takes its tool and action from its call, so calls go first.
    for results in (False, True):
        group = [old for old in stored if (found[old.id].kind == "result") == results]
        corrected = [new for old in group if (new := _as_read(archive, old, found[old.id])) != old]
        if corrected:
            erasure.rewrite(archive, corrected)


def _as_read(archive: Archive, old: Event, read: RawEvent) -> Event:
    event = old._replace(speaker=read.speaker, kind=read.kind, status=read.status)
    if not _is_poorer(read, old):
        event = event._replace(text=read.text)
    if read.kind != "result":
        return event._replace(tool=read.tool, action=read.action, paths=read.paths, call=None)
    if read.call and (call := archive.by_key(read.call)):
        return event._replace(tool=call.tool, action=call.action, paths=call.paths, call=call.id)
    return event


def _is_poorer(read: RawEvent, old: Event) -> bool:
    """Says whether a secret pattern has since come or gone, or the side file of an output."""
    if read.text.count(_BY_POLICY) > old.text.count(_BY_POLICY):
        return True  # the pattern hides it already, and only the user has it rewritten
    if read.text == MARK or read.text.count(MARK) < old.text.count(MARK):
        return True  # no trace is kept of a forgotten string that could be guessed
    if read.text.count(_REDACTION) < old.text.count(_REDACTION):
        return True
    return read.kind == old.kind == "result" and len(read.text) < len(old.text) // 2


def of_forgotten_records(
    archive: Archive, notes: NoteStore, events: Sequence[RawEvent]
) -> set[int]:
    """Returns the keys of events that would bring a forgotten record back under another key."""
    forgotten = set(notes.tombstones("event"))
    if not forgotten:
        return set()
    keys = set()
    for event in events:
        siblings = (key("", event.record, block) for block in _USUAL_BLOCKS)
        if not forgotten.isdisjoint(siblings) and not archive.by_key(event.key):
            keys.add(event.key)
    return keys


def of_erased_batches(
    archive: Archive, notes: NoteStore, session: str, events: Sequence[RawEvent]
) -> set[int]:
    """Returns the keys of the parts of a batch that was archived whole, and then erased from.

    Older readers kept a Codex script's commands as one call with one result.
    """
    forgotten = set(notes.tombstones("event"))
    has_gaps = notes.has_gaps()
    keys = set()
    for event in events if forgotten or has_gaps else ():
        if not event.call or event.call == key(event.record):
            continue
        for whole in (key(session, event.record, "call"), key(session, key(event.record))):
            is_erased = whole in forgotten or notes.gaps(forgotten_places.of_event(whole))
            if is_erased and not archive.by_key(event.key):
                keys.add(event.key)
    return keys


def settle(listing: Listing, transcript: Transcript, earlier: Cursor, horizon: float) -> None:
    """Ends a re-read. What it did not meet is retired, unless the transcript has lost it.

    `earlier` is the cursor of the read that listed those events. Those up to `horizon` were
    passed over for their age, and stay as they are.
    """
    entries = listing.entries()
    settled = [entry for entry in entries if entry.position < WAITING]
    unmet = entries[len(settled) :]
    present = {entry.record for entry in settled}
    only_grew = False
    if transcript.path.endswith((".jsonl", ".jsonl.zst")):
        only_grew = jsonl.check_place(transcript.path, earlier)
        if doubtful := {entry.record for entry in unmet} - present:
            present |= jsonl.ids_among(transcript.path, doubtful)
    judged: list[Placement] = []
    for entry in unmet:
        if 0 < entry.time <= horizon:
            is_dropped = False
        elif re.fullmatch(_MADE_UP_ID, entry.record) or entry.position >= DETACHED:
            is_dropped = only_grew
        else:
            is_dropped = entry.record in present
        judged.append(entry._replace(state=RETIRED) if is_dropped else entry)
    listing.replace(list(heapq.merge(settled, judged, key=lambda entry: entry.time)), SETTLED)
