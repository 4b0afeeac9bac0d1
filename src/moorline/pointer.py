"""A pointer names an event or a note: h412, n7, the personal p3, or another project's api:n7.

One such as m5203117 names a passage of a host's own memory, and lasts only while that is there.
Records, the stores and the public API hold pointers as strings. This module reads and writes them.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

HOST_MEMORY = "m"

# These patterns are strings, so that the hook compiles only those that it uses.
_NUMBER = "[0-9]{1,18}"  # any longer would overflow SQLite's integers
EVENT_POINTER = f"h{_NUMBER}"
LINKABLE_POINTER = f"[hn]{_NUMBER}"
LOCAL_POINTER = f"[hnp]{_NUMBER}"
ANY_POINTER = rf"(?:[\w.-]+:)?[hnpm]{_NUMBER}"
POINTER_IN_PROSE = rf"(?<![\w/.-])({LOCAL_POINTER})\b"  # as in "see n7", but not in "src/n7"
_AS_TYPED = rf"(?i)(?:(?P<project>[^:]{{1,200}}):)?#?(?P<letter>[nhpm]?)(?P<number>{_NUMBER})"


class Pointer(NamedTuple):
    """A pointer is a letter and a number. Only a granted note's has a `project`."""

    project: str
    letter: str
    number: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads a pointer that moorline wrote."""
        project, _, local = text.rpartition(":")
        return cls(project, local[0], int(local[1:]))

    @classmethod
    def from_input(cls, text: str) -> Self | None:
        """Reads what a person or an agent typed. A bare number is a note, as it is in engram."""
        match = re.fullmatch(_AS_TYPED, text.strip())
        if not match:
            return None
        return cls(match["project"] or "", match["letter"].lower() or "n", int(match["number"]))

    @property
    def is_event(self) -> bool:
        return self.letter == "h"

    @property
    def is_personal(self) -> bool:
        return self.letter == "p"

    @property
    def is_host_memory(self) -> bool:
        return self.letter == HOST_MEMORY

    @property
    def is_own_note(self) -> bool:
        """Tells whether this is a note of the bound project, and neither personal nor granted."""
        return self.letter == "n" and not self.project

    def __str__(self) -> str:
        local = f"{self.letter}{self.number}"
        return f"{self.project}:{local}" if self.project else local


def event_pointer(id: int) -> str:
    return f"h{id}"


def event_ids(pointers: Iterable[str]) -> list[int]:
    """Returns the ids of the events among `pointers`, in order."""
    return [Pointer.parse(text).number for text in pointers if re.fullmatch(EVENT_POINTER, text)]
