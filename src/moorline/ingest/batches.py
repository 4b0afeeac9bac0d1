"""This module cleans a reader's items and cuts them into batches, one for each transaction."""

import json
import time
from collections.abc import Iterator
from typing import NamedTuple, TypedDict, cast

from moorline.hosts import HISTORIES, READER_VERSION
from moorline.ingest import moves
from moorline.ingest.redaction import Cleaner
from moorline.ingest.seen_credentials import Credentials
from moorline.records import Claim, Cursor, RawEvent, Rewind, SessionFact, Skip, Transcript

_BATCH_CHARS = 1_000_000  # keeps memory flat, and the write lock short enough for a hook's turn
_ITEM_CHARS = 200  # what an item weighs beside its text
_OPEN_CALLS = 200
_SKIP_REASONS = 30

Storable = RawEvent | Rewind | SessionFact


class IngestCursor(TypedDict, total=False):
    reader: int  # the `READER_VERSION` that wrote the cursor
    skips: dict[str, int]  # how many records could not be read, by reason
    last: int  # the key of the session's last event
    calls: dict[str, int]  # for each open call, its event's key
    detached: bool  # it reads ahead, with unread lines behind it


def decoded(stored: str) -> IngestCursor:
    cursor: IngestCursor = json.loads(stored)
    return cursor


class Batch(NamedTuple):
    items: list[Storable]
    cursor: str  # follows the items
    is_last: bool


def batches(
    transcript: Transcript,
    cursor: Cursor,
    claim: Claim,
    cleaner: Cleaner,
    credentials: Credentials,
    deadline: float,
) -> Iterator[Batch]:
    """Reads on from `cursor` until the end or the monotonic `deadline`. No lock is held.

    `cleaner` redacts with the redactor of `credentials`.
    """
    known = credentials.redact.kinds
    known_at_start = len(known)
    batch: list[Storable] = []
    weight = 0
    for items in HISTORIES[transcript.host].read(transcript, cursor):
        for item in moves.within(claim, items, cursor):
            known_before = len(known)
            kept = _admit(item, cast(IngestCursor, cursor), cleaner)
            if len(known) > known_before:
                credentials.seen_at(cursor, item)
                cleaner.field.cache_clear()
            if kept:
                batch.append(kept)
                weight += _ITEM_CHARS + len(getattr(kept, "text", ""))
        if (late := time.monotonic() > deadline) or weight > _BATCH_CHARS:
            yield Batch(_swept(batch, credentials, known_at_start), _saved(cursor), is_last=False)
            if late:
                return
            batch, weight, known_at_start = [], 0, len(known)
    yield Batch(_swept(batch, credentials, known_at_start), _saved(cursor), is_last=True)


def _swept(batch: list[Storable], credentials: Credentials, known_at_start: int) -> list[Storable]:
    """A value that was recognised late in a batch goes from its earlier items too."""
    if len(credentials.redact.kinds) == known_at_start:
        return batch
    clean = credentials.redact.without_known
    swept: list[Storable] = []
    for item in batch:
        if isinstance(item, RawEvent):
            item = item._replace(text=clean(item.text), paths=tuple(map(clean, item.paths)))
        elif isinstance(item, SessionFact):
            item = item._replace(value=clean(item.value))
        swept.append(item)
    return swept


def _saved(cursor: Cursor) -> str:
    return json.dumps({**cursor, "reader": READER_VERSION})


def _admit(item: Storable | Skip, cursor: IngestCursor, cleaner: Cleaner) -> Storable | None:
    """Returns an item as it will be stored, if it will be.

    A result's `call` becomes the key of its call's event.
    """
    if isinstance(item, Skip):
        skips = cursor.setdefault("skips", {})
        reason = cleaner.field(item.reason)[:60]
        reason = reason if reason in skips or len(skips) < _SKIP_REASONS else "other"
        skips[reason] = skips.get(reason, 0) + 1
        return None
    if isinstance(item, SessionFact):
        return item._replace(value=cleaner.field(item.value))
    if isinstance(item, Rewind):
        return item._replace(last=cursor.get("last", 0))
    if item.call:
        calls, call = cursor.setdefault("calls", {}), str(item.call)
        if item.kind == "result":
            answers = calls.get(call)
            if answers == 0:
                return None
            item = item._replace(call=answers or 0)
        else:
            # 0 has the result dropped: moorline's own replies, and a host's "plan updated".
            calls.pop(call, None)
            calls[call] = 0 if item.action == "memory" or item.kind == "plan" else item.key
            if len(calls) > _OPEN_CALLS:
                del calls[next(iter(calls))]
            item = item._replace(call=0)
    if item.action == "memory":
        return None
    item = cleaner.raw(item)
    if not item.text.strip() and item.status is None:
        return None
    if not item.of_subagent:
        cursor["last"] = item.key
    return item
