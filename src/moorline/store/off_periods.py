"""This module records in the registry when the user turned memory off and on."""

from typing import Literal, NamedTuple

from moorline.store.registry import Registry

# "catch up" turns memory on, and lets what was said meanwhile be archived.
State = Literal["off", "on", "catch up"]


class Switch(NamedTuple):
    time: float
    state: State


class Switches:
    def __init__(self, registry: Registry) -> None:
        self._db = registry

    def any_is_off(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM projects WHERE off LIMIT 1"))

    def any_was_used(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM switches LIMIT 1"))

    def of(self, project: str) -> list[Switch]:
        """Returns a project's switches, oldest first."""
        sql = "SELECT time, state FROM switches WHERE project = ? ORDER BY time"
        return [Switch(*row) for row in self._db.rows(sql, project)]

    def add(self, project: str, switch: Switch) -> None:
        self._db.run("INSERT OR REPLACE INTO switches VALUES (?, ?, ?)", project, *switch)
