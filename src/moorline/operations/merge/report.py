"""This module describes what a merge does, or would do."""

from typing import NamedTuple

from moorline.curate.note_merge import Conflict


class ProjectMerge(NamedTuple):
    """`project` is empty for the personal notes."""

    project: str
    theirs: str = ""  # its name on the other machine
    is_new: bool = False  # no project here is the same repository
    off: bool = False  # on either side, so nothing is added
    turned_off: bool = False
    sessions: int = 0
    events: int = 0
    notes: int = 0
    revisions: int = 0
    erased_notes: int = 0  # here, because the other side forgot them or part of them
    erased_events: int = 0
    conflicts: tuple[Conflict, ...] = ()

    @property
    def changes_something(self) -> bool:
        added = self.events or self.revisions or self.conflicts
        erased = self.erased_notes or self.erased_events
        return bool(added or erased or self.is_new or self.turned_off)


class Merged(NamedTuple):
    projects: tuple[ProjectMerge, ...]
    applied: bool = False

    @property
    def changes_something(self) -> bool:
        return any(project.changes_something for project in self.projects)
