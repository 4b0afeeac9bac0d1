"""What every group of operations shares."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from moorline.gateway.door import Access


class Operations:
    """A group of operations on the bound project."""

    def __init__(self, access: Access) -> None:
        self._access = access


_Group = TypeVar("_Group", bound=Operations)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def operation(
    method: Callable[Concatenate[_Group, _Arguments], _Result],
) -> Callable[Concatenate[_Group, _Arguments], _Result]:
    """Logs a method's refusals, whichever port called it."""

    @functools.wraps(method)
    def audited(
        self: _Group, /, *arguments: _Arguments.args, **options: _Arguments.kwargs
    ) -> _Result:
        with self._access.gate.audited(method.__name__, self._access.audit):
            return method(self, *arguments, **options)

    return audited
