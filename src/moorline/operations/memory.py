"""This module defines one project's memory, which every port but the hook works through."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter
from moorline.operations.history import History
from moorline.operations.notes import Notes
from moorline.operations.projects import Projects
from moorline.operations.recall import Recall
from moorline.records import Caller

if TYPE_CHECKING:
    from moorline.operations.ask import Ask
    from moorline.operations.brief import Briefs
    from moorline.operations.dreams import Dreams
    from moorline.operations.erasing.forget import Forget
    from moorline.operations.erasing.sweep import Upkeep
    from moorline.operations.exchange import Exchange


class Memory:
    """`moorline.open` makes a memory, and its caller closes it.

    Threads may share it. A change to the policy takes effect at the next call.
    """

    def __init__(self, access: Access) -> None:
        self._access = access
        self.notes = Notes(access)
        self.recall = Recall(access)
        self.history = History(access)
        self.projects = Projects(access)

    # The groups below are imported when first used, to keep the common commands quick.

    @cached_property
    def forget(self) -> "Forget":
        from moorline.operations.erasing.forget import Forget

        return Forget(self._access)

    @cached_property
    def ask(self) -> "Ask":
        from moorline.operations.ask import Ask

        return Ask(self._access)

    @cached_property
    def brief(self) -> "Briefs":
        from moorline.operations.brief import Briefs

        return Briefs(self._access)

    @cached_property
    def dreams(self) -> "Dreams":
        from moorline.operations.dreams import Dreams

        return Dreams(self._access)

    @cached_property
    def exchange(self) -> "Exchange":
        from moorline.operations.exchange import Exchange

        return Exchange(self._access)

    @cached_property
    def upkeep(self) -> "Upkeep":
        from moorline.operations.erasing.sweep import Upkeep

        return Upkeep(self._access)

    def close(self) -> None:
        with self._access.lock:
            self._access.closed = True
            self._access.gate.opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open(folder: str | Path = ".") -> Memory:
    """Opens the memory of the project that `folder` is in."""
    with ExitStack() as on_failure:
        gate = on_failure.enter_context(Gate("api"))
        memory = Memory(enter(gate, Caller(str(Path(folder).expanduser()))))
        on_failure.pop_all()
    return memory
