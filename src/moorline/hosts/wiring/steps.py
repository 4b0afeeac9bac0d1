"""These kinds of change wire a host. Each can say whether it is done, and can be undone."""

import hashlib
import json
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from moorline import files, platforms
from moorline.errors import Invalid
from moorline.hosts.wiring import jsonc, record
from moorline.limits import FILE_BYTES
from moorline.text.budget import clip, one_line

LEFT_UNTOUCHED = "Correct it; it was left untouched"
_COMMAND_SECONDS = 120
_BLANK, _EMPTY, _WRITTEN = "blank", "empty", "written"  # the facts that `record` keeps of a file

Keys = list[str | int]  # the way to a value in a JSON document
# Given a project's folder, each way in which the user has disabled moorline there, with its remedy.
Disabled = Callable[[Path], list[str]]


class Step(Protocol):
    description: str
    undoing: str  # what `undo` does
    permits: bool  # it lets the tools run unasked, which is offered and not assumed

    def state(self) -> str:
        """Returns "done", "outdated" or "missing".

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
    """Reads a file with its line ends and byte-order mark, which `files.read_text` drops."""
    if not path.exists():
        return ""
    files.read_text(path, FILE_BYTES // 8)
    return path.read_bytes().decode()


def settings(path: Path, *, comments: bool = False) -> dict[str, Any]:
    try:
        document = jsonc.loads(_text(path), comments=comments)
    except (json.JSONDecodeError, RecursionError) as error:
        raise Invalid(f"{path} is not valid JSON: {error}", LEFT_UNTOUCHED) from None
    if not isinstance(document, dict):
        raise Invalid(f"{path} does not hold a JSON object", LEFT_UNTOUCHED)
    return document


class Setting:
    """A setting is one entry of a JSON config.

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
        disabled: Disabled | None = None,
    ) -> None:
        self._disabled = disabled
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

    def _entry(self) -> Any:
        """Returns the value under the keys, or None if it is absent."""
        value: Any = settings(self._path, comments=self._comments)
        for depth, key in enumerate(self._keys, 1):
            if key not in value:
                return None
            value = value[key]
            wanted = dict if depth < len(self._keys) else list if self._item else object
            if not isinstance(value, wanted):
                raise Invalid(f"In {self._path}, {key} has an unexpected form", LEFT_UNTOUCHED)
        return value

    def _found(self) -> tuple[Keys, Any]:
        """Returns the entry's path and value. The value is None if it is absent."""
        if not self._item:
            return list(self._keys), self._entry()
        for index, item in enumerate(self._entry() or []):
            if self._item in json.dumps(item):
                return [*self._keys, index], item
        return [*self._keys, -1], None

    def disabled(self, project: Path) -> list[str]:
        """Most hosts disable a server by a flag in its own entry."""
        found = self._disabled(project) if self._disabled else []
        entry = self._found()[1]
        for flag, means_off in (("enabled", False), ("disabled", True)):
            if isinstance(entry, dict) and entry.get(flag) is means_off:
                found.append(
                    f"moorline is disabled: take `{flag}` out of its entry under "
                    f"{self._keys[0]} in {self._path}"
                )
        return found

    def _changes(self) -> list[tuple[Keys, Any]]:
        path, value = self._found()
        return _differences(path, value, self._value)

    def state(self) -> str:
        if self._found()[1] is None:
            return "missing"
        # A host's own command may leave the type out.
        return "outdated" if any(path[-1] != "type" for path, _ in self._changes()) else "done"

    def apply(self) -> None:
        if self.state() == "missing":
            self._record_what_is_empty()
            if self._command and _suits_a_host(_text(self._path)):
                run(self._command)
                other = self._path.with_suffix(".jsonc")
                if other.exists() and not self._found()[1]:  # the host chose that file
                    self._path = other
        if self.state() != "done":
            text = _text(self._path)
            for path, value in self._changes():
                text = jsonc.put(text, path, value)
            files.replace(self._path, text.encode())

    def _record_what_is_empty(self) -> None:
        """`undo` removes what it leaves empty, unless that was there before moorline came."""
        text = _text(self._path)
        if self._path.exists() and not text.strip("\ufeff \t\r\n{}"):
            record.remember(self._path, _BLANK, text)
        value: Any = settings(self._path, comments=self._comments)
        for depth, key in enumerate(self._keys, 1):
            value = value.get(key)
            if value in ({}, []):
                record.remember(self._path, _emptiness(self._keys[:depth]), True)
            if not isinstance(value, dict):
                return

    def undo(self) -> None:
        self._remove(self._found()[0])

    def _remove(self, path: Keys) -> None:
        def was_there(container: Sequence[str | int]) -> bool:
            found = bool(record.recall(self._path, _emptiness(container)))
            record.drop(self._path, _emptiness(container))
            return found

        text = jsonc.remove(_text(self._path), path, keep=was_there)
        blank = record.recall(self._path, _BLANK)
        if text.strip("\ufeff \t\r\n") != "{}":
            files.replace(self._path, text.encode())
        elif blank is not None:
            files.replace(self._path, blank.encode())
            record.drop(self._path, _BLANK)
        elif self._path.is_symlink():
            files.replace(self._path, text.encode())
        else:
            self._path.unlink()


def _suits_a_host(text: str) -> bool:
    """Says whether a host's own command can be left to edit this config.

    It may fail on a byte-order mark or on blank text, or write the file again without comments.
    """
    return not text or (text.lstrip().startswith("{") and not jsonc.has_comments(text))


def _emptiness(container: Sequence[str | int]) -> str:
    return f"{_EMPTY} {'.'.join(map(str, container))}"


def _differences(path: Keys, found: Any, wanted: Any) -> list[tuple[Keys, Any]]:
    """Returns the values to set so that `found` holds `wanted`, beside what the user added."""
    if not (isinstance(found, dict) and isinstance(wanted, dict)):
        return [] if found == wanted else [(path, wanted)]
    differences = []
    for key, value in wanted.items():
        differences += _differences([*path, key], found.get(key), value)
    return differences


class Switch(Setting):
    """A switch is a flag that the user may have set, or that their own entries may rely on.

    It goes back to what it was. If it was absent, it is removed only when it stands alone.
    """

    def apply(self) -> None:
        record.remember(self._path, ".".join(self._keys), {"was_off": self._entry() is False})
        super().apply()

    def undo(self) -> None:
        fact = ".".join(self._keys)
        if not (before := record.recall(self._path, fact)):
            return
        if before["was_off"]:
            files.replace(self._path, jsonc.put(_text(self._path), self._keys, False).encode())
        elif len(settings(self._path)[self._keys[0]]) == 1:
            super().undo()
        record.drop(self._path, fact)


class OwnFile:
    """This file is moorline's alone. If the user wrote in it, their version is kept beside it."""

    permits = False

    def __init__(self, path: Path, content: str) -> None:
        self._path, self._content = path, content.encode()
        self.description = f"write {path}"
        self.undoing = f"delete {path}"
        if self._is_edited():
            keeping = f", and keep the present one as {self._spare().name}"
            self.description += keeping
            self.undoing += keeping

    def _is_edited(self) -> bool:
        if self.state() != "outdated":
            return False
        return bool(_digest(self._path.read_bytes()) != record.recall(self._path, _WRITTEN))

    def _spare(self) -> Path:
        """Returns a free name, with an ending that no host loads."""
        spare = self._path.with_name(f"{self._path.name}.bak")
        while spare.exists():
            spare = spare.with_name(f"{spare.name}.bak")
        return spare

    def state(self) -> str:
        if not self._path.exists():
            return "missing"
        return "done" if self._path.read_bytes() == self._content else "outdated"

    def apply(self) -> None:
        if self._is_edited():
            self._path.rename(self._spare())
        files.replace(self._path, self._content, 0o644)
        record.remember(self._path, _WRITTEN, _digest(self._content))

    def undo(self) -> None:
        if self._is_edited():
            self._path.rename(self._spare())
        else:
            self._path.unlink()
        record.drop(self._path, _WRITTEN)
        with suppress(OSError):  # unless something else is in it
            self._path.parent.rmdir()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Command:
    """This is a change that only the host's own CLI can make."""

    permits = False

    def __init__(
        self,
        state: Callable[[], str],
        add: list[str],
        remove: list[str],
        disabled: Disabled | None = None,
    ) -> None:
        self._disabled = disabled
        self._state, self._add, self._remove = state, add, remove
        self.description = f"run `{platforms.to_type(add)}`"
        self.undoing = f"run `{platforms.to_type(remove)}`"

    def state(self) -> str:
        return self._state()

    def disabled(self, project: Path) -> list[str]:
        return self._disabled(project) if self._disabled else []

    def apply(self) -> None:
        if self.state() == "outdated":
            self.undo()
        run(self._add)

    def undo(self) -> None:
        run(self._remove)


def table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    """Returns the table under `keys` in a host's settings, or an empty one."""
    for key in keys:
        value = document.get(key)
        document = value if isinstance(value, dict) else {}
    return document
