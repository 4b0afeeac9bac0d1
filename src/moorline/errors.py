"""This module defines every failure that a user can meet.

Each names a cause and a remedy, worded once for all ports.
"""


class MoorlineError(Exception):
    """This is the base of every error that moorline raises on purpose."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}."


class Refused(MoorlineError):
    """A rule of the gateway forbids the request. `rule` is its name in governance/POLICY.md."""

    def __init__(self, rule: str, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.rule = rule
        self.logged = False

    def __reduce__(self) -> tuple[type["Refused"], tuple[str, str, str]]:
        return type(self), (self.rule, self.cause, self.remedy)

    def __str__(self) -> str:
        return f"Refused ({self.rule}): {super().__str__()}"


class Off(Refused):
    """The user turned memory off for this folder. Hooks stay silent and nothing is logged."""


class Unsure(Refused):
    """A folder may or may not be a known project's, and the user must say."""


class Invalid(MoorlineError):
    """The request or a file is malformed, or past a limit."""


class NotFound(MoorlineError):
    """A pointer, session or project does not exist."""


class Conflict(MoorlineError):
    """The note has changed since the revision that the caller saw."""

    @classmethod
    def over(cls, pointer: str, current: int | None, seen: int | None) -> "Conflict":
        cause = f"{pointer} is at revision {current}, and this change was made from revision {seen}"
        return cls(cause, "Read it again and repeat the change")


class StoreError(MoorlineError):
    """A database or folder of moorline's cannot be used."""


class Busy(StoreError):
    """Another process held a lock for longer than the caller would wait."""


class Damaged(StoreError):
    """A file is not a sound database of ours."""


class Unwritable(StoreError):
    """The disk is full, or the folder is read-only for this process."""


class ModelError(MoorlineError):
    """A model is not configured, did not answer, or answered out of format."""
