"""This module passes on what a host records about a session, such as its branch and title."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TypedDict, cast

from moorline.hosts.events import key
from moorline.records import Cursor, FactName, Item, RawEvent, SessionFact

Stated = Mapping[FactName, str]
_checksum = lru_cache(maxsize=16)(key)  # nearly every record repeats the branch and the folder


class FactsCursor(TypedDict, total=False):
    facts: dict[str, float]  # a checksum for each fact's name, and the last event's "time"


def has_begun(cursor: Cursor) -> bool:
    """Says whether the session has an event yet. Until then it cannot keep a fact."""
    return "facts" in cursor


def with_facts(items: Iterable[Item], stated: Stated, cursor: Cursor) -> Iterator[Item]:
    """Gives one record's items, then those of its facts that have changed."""
    state = cast(FactsCursor, cursor)
    for item in items:
        if isinstance(item, RawEvent) and item.text.strip() and not item.of_subagent:
            state.setdefault("facts", {})["time"] = item.time
        yield item
    if not has_begun(cursor):
        return
    known = state["facts"]
    for name, value in stated.items():
        if value and known.get(name) != (checksum := _checksum(value)):
            known[name] = checksum
            yield SessionFact(name, value, known["time"])
