"""An outline lists a session's live events in order, without their text."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from moorline.records import Kind, Speaker


class Heading(NamedTuple):
    id: int
    speaker: Speaker
    kind: Kind
    size: int


class Outline:
    def __init__(self, headings: Iterable[Heading] = ()) -> None:
        self._headings = list(headings)

    def __iter__(self) -> Iterator[Heading]:
        return iter(self._headings)

    def __len__(self) -> int:
        return len(self._headings)

    def __getitem__(self, part: slice) -> "Outline":
        return Outline(self._headings[part])

    def ids(self) -> list[int]:
        return [heading.id for heading in self]

    def of_kind(self, *kinds: Kind) -> "Outline":
        return Outline(heading for heading in self if heading.kind in kinds)

    def by(self, *speakers: Speaker) -> "Outline":
        return Outline(heading for heading in self if heading.speaker in speakers)

    def prompts(self) -> "Outline":
        return self.of_kind("message").by("user")

    def compactions(self) -> "Outline":
        return self.of_kind("compaction")

    def ends_with(self, kind: Kind) -> bool:
        return bool(self._headings) and self._headings[-1].kind == kind

    def through_summary(self, position: int) -> "Outline":
        """Returns the outline up to the compaction at `position`, with its summary."""
        end = position + 1
        while self[end : end + 1].ends_with("summary"):
            end += 1
        return self[:end]
