"""Long work reports its progress through a callback of this shape."""

from collections.abc import Callable

# The arguments are what is being done, how much is done, and how much there is.
Progress = Callable[[str, int, int], None]


def unreported(stage: str, done: int, total: int) -> None:
    pass
