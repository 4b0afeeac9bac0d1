"""This module holds what every group of operations shares."""

import functools
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from moorline.errors import Invalid
from moorline.gateway.door import Access


class Operations:
    """Each subclass is a group of operations on the bound project."""

    _works_while_off = False

    def __init__(self, access: Access) -> None:
        self._access = access


_Group = TypeVar("_Group", bound=Operations)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def operation(
    method: Callable[Concatenate[_Group, _Arguments], _Result],
) -> Callable[Concatenate[_Group, _Arguments], _Result]:
    """Makes a method check that its memory is open and log refusals, whichever port calls it."""

    @functools.wraps(method)
    def audited(
        self: _Group, /, *arguments: _Arguments.args, **options: _Arguments.kwargs
    ) -> _Result:
        access = self._access
        with access.lock:
            if access.closed:
                raise Invalid("This Memory is closed", "Call `moorline.open` again")
            with access.gate.audited(method.__name__, access.audit):
                if access.gate.port == "api" and not self._works_while_off:
                    access.follow_policy()
                return method(self, *arguments, **options)

    return audited
