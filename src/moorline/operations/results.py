"""Results carry their own remarks, so that threads can share one `Memory`."""

from collections.abc import Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


class Results(list[_Item]):
    """`gap` says why history was incomplete for this read, if it was.

    After a search, `remarks` says what was respelled or relaxed, and `unmatched` lists the words
    that nothing holds.
    """

    def __init__(
        self,
        items: Iterable[_Item] = (),
        gap: str = "",
        remarks: tuple[str, ...] = (),
        unmatched: tuple[str, ...] = (),
    ) -> None:
        super().__init__(items)
        self.gap = gap
        self.remarks = remarks
        self.unmatched = unmatched
