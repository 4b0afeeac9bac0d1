"""The few kinds of change that wire a host. Each can say whether it is done, and can be undone."""

import json
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from moorline import files, platforms
from moorline.errors import Invalid
from moorline.hosts.wiring import jsonc
from moorline.limits import FILE_BYTES
from moorline.text.budget import clip, one_line

_COMMAND_SECONDS = 120


class Step(Protocol):
    description: str
    undoing: str  # what `undo` does
    permits: bool  # it lets the tools run unasked, which is offered and not assumed

    def state(self) -> str:
        """ "done", "outdated" or "missing".

        Raises `Invalid` if the file in question cannot be edited safely.
        """

    def apply(self) -> None: ...

    def undo(self) -> None: ...


def run(argv: Sequence[str]) -> None:
    if not (program := platforms.which(argv[0])):
        raise Invalid(f"{argv[0]} is not on PATH", "Install it, or follow PLUGIN.md by hand")
    try:
        done = subprocess.run(
            [program, *argv[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Invalid(
            f"`{platforms.to_type(argv)}` did not finish", "Run it yourself to see why"
        ) from None
    if done.returncode:
        said = clip(one_line((done.stderr or done.stdout).decode(errors="replace")), 400)
        raise Invalid(f"`{platforms.to_type(argv)}` failed: {said}", "Mend that and run this again")


def _text(path: Path) -> str:
    """With its own line ends and byte-order mark, which `files.read_text` would drop."""
    if not path.exists():
        return ""
    files.read_text(path, FILE_BYTES // 8)
    return path.read_bytes().decode()


def settings(path: Path, *, comments: bool = False) -> dict[str, Any]:
    try:
        document = jsonc.loads(_text(path), comments=comments)
    except (json.JSONDecodeError, RecursionError) as error:
        raise Invalid(
            f"{path} is not valid JSON: {error}", "Correct it; it was left untouched"
        ) from None
    if not isinstance(document, dict):
        raise Invalid(f"{path} does not hold a JSON object", "Correct it; it was left untouched")
    return document


class Setting:
    """One entry of a JSON config.

    With `item`, an item of the list there, known by `item` occurring in it.

    `command` is the host's own way to add it, used when the host is on PATH.
    """

    def __init__(
        self,
        path: Path,
        keys: str,
        value: Any,
        *,
        comments: bool = False,
        item: str = "",
        command: Sequence[str] = (),
        permits: bool = False,
    ) -> None:
        self._path, self._keys, self._value = path, keys.split("."), value
        self._comments, self._item = comments, item
        self._command = command if command and platforms.which(command[0]) else ()
        self.permits = permits
        if item:
            self.description = f"add to {keys} in {path}"
            self.undoing = f"take moorline out of {keys} in {path}"
        else:
            self.description = f"set {keys} in {path}"
            self.undoing = f"remove {keys} from {path}"
        if self._command:
            self.description = f"run `{platforms.to_type(command)}`"

    def _found(self) -> tuple[list[str | int], Any]:
        """The entry's path and value. The value is None if it is absent."""
        value: Any = settings(self._path, comments=self._comments)
        for depth, key in enumerate(self._keys, 1):
            if key not in value:
                return [*self._keys, -1] if self._item else [*self._keys], None
            value = value[key]
            wanted = dict if depth < len(self._keys) else list if self._item else object
            if not isinstance(value, wanted):
                raise Invalid(
                    f"In {self._path}, {key} has an unexpected form",
                    "Correct it; it was left untouched",
                )
        if not self._item:
            return list(self._keys), value
        index = next(
            (index for index, item in enumerate(value) if self._item in json.dumps(item)), -1
        )
        return [*self._keys, index], value[index] if index >= 0 else None

    def state(self) -> str:
        _, value = self._found()
        if value is None:
            return "missing"
        if isinstance(value, dict) and not self._item:  # the user may have added to our entry
            return (
                "done"
                if all(value.get(key) == part for key, part in self._value.items() if key != "type")
                else "outdated"
            )
        return "done" if value == self._value else "outdated"

    def apply(self) -> None:
        if (
            self._command
            and self.state() == "missing"
            and not _text(self._path).startswith("\ufeff")
        ):
            run(self._command)
            other = self._path.with_suffix(".jsonc")
            if other.exists() and not self._found()[1]:  # the host chose that file
                self._path = other
        if self.state() != "done":
            path, value = self._found()
            merged = {**value, **self._value} if isinstance(value, dict) else self._value
            files.replace(self._path, jsonc.put(_text(self._path), path, merged).encode())

    def undo(self) -> None:
        text = jsonc.remove(_text(self._path), self._found()[0])
        if text.strip() == "{}" and not self._path.is_symlink():
            self._path.unlink()
        else:
            files.replace(self._path, text.encode())


class Switch(Setting):
    """A flag that the user's own entries beside it may rely on.

    It is undone only when it stands alone.
    """

    def undo(self) -> None:
        if len(settings(self._path)[self._keys[0]]) == 1:
            super().undo()


class OwnFile:
    """A file that is moorline's alone."""

    permits = False

    def __init__(self, path: Path, content: str) -> None:
        self._path, self._content = path, content.encode()
        self.description = f"write {path}"
        self.undoing = f"delete {path}"

    def state(self) -> str:
        if not self._path.exists():
            return "missing"
        return "done" if self._path.read_bytes() == self._content else "outdated"

    def apply(self) -> None:
        files.replace(self._path, self._content, 0o644)

    def undo(self) -> None:
        self._path.unlink()
        with suppress(OSError):  # unless something else is in it
            self._path.parent.rmdir()


class Command:
    """A change that only the host's own CLI can make."""

    permits = False

    def __init__(self, state: Callable[[], str], add: list[str], remove: list[str]) -> None:
        self._state, self._add, self._remove = state, add, remove
        self.description = f"run `{platforms.to_type(add)}`"
        self.undoing = f"run `{platforms.to_type(remove)}`"

    def state(self) -> str:
        return self._state()

    def apply(self) -> None:
        if self.state() == "outdated":
            self.undo()
        run(self._add)

    def undo(self) -> None:
        run(self._remove)


def table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    """The table under `keys` in a host's settings; empty if there is none."""
    for key in keys:
        value = document.get(key)
        document = value if isinstance(value, dict) else {}
    return document
