"""This module finds which names an event explains, and how well."""

import re
from collections.abc import Iterator

from moorline.records import WITH, Event
from moorline.text import names, shell
from moorline.text.budget import error_lines
from moorline.text.strength import (
    ASSIGNED,
    DEFINED,
    DESCRIBED,
    IN_A_TEST,
    SECOND_HAND,
    SEEN,
    TOUCHED,
)

_COMMAND_CHARS = 200
_PROSE_CHARS = 8_000
_TEST_FILE = r"(?:(?:^|/)test_[^/]*|[._](?:test|spec)\.\w+|Tests?\.\w+)$"


def name_rows(event: Event) -> list[tuple[str, int, int, int]]:
    """Returns rows for the index: each name, its strength, its rank in time and the event."""
    found: dict[str, int] = {}
    for name, strength in _candidates(event):
        found[name] = max(strength, found.get(name, 0))
    # The newest definition is the current one, but a bare mention says most where it first occurs.
    time = int(event.time)
    return [
        (name, strength, -time if strength == SEEN else time, event.id)
        for name, strength in found.items()
    ]


def _candidates(event: Event) -> Iterator[tuple[str, int]]:
    text = event.text
    second_hand = event.action == "search" or event.kind not in ("call", "result")
    in_a_test = any(re.search(_TEST_FILE, path) for path in event.paths[:1])
    new_from = text.find(WITH) if event.action == "edit" and event.kind == "call" else 0
    for name, position, strength in names.definitions(text):
        if strength == DEFINED or names.is_symbol(name) or names.is_label(name):
            heads_a_hunk = text.endswith("@@ ", 0, position)
            glimpsed = second_hand or position < new_from or heads_a_hunk
            yield name, strength - SECOND_HAND * glimpsed - IN_A_TEST * in_a_test
    if (
        event.paths
        and event.action != "search"
        and (event.kind == "call") == (event.action in ("create", "edit"))
    ):
        strength = DEFINED if event.action == "create" else TOUCHED + (event.kind == "result")
        for path in event.paths if not event.status else ():
            name = path.rpartition("/")[2]
            yield name, strength
            if names.is_label(stem := name.partition(".")[0]) or names.is_symbol(stem):
                yield stem, min(strength, ASSIGNED)
    if (
        event.action == "run"
        and event.kind == "call"
        and len(command := shell.core(text)) <= _COMMAND_CHARS
    ):
        yield command, SEEN
    if event.kind == "result" and event.status:
        yield from (
            (code, TOUCHED)
            for code in names.error_codes("\n".join(error_lines(text[:_PROSE_CHARS])))
        )
    if event.kind in ("message", "plan"):
        prose = text[:_PROSE_CHARS]
        for name in filter(names.is_label, names.mentions(prose)):
            yield name, DESCRIBED if names.explains(name, prose) >= 0 else SEEN
