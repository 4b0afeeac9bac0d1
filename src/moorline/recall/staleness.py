"""Tells whether what a note depends on has changed."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from moorline.errors import Invalid
from moorline.pointer import Pointer
from moorline.recall import links
from moorline.records import Note
from moorline.text import dates
from moorline.text.budget import bare

GONE = "gone"
_LARGEST = 16 * 1024 * 1024  # a startup hook hashes these files


class StalenessCheck:
    """This checks notes against the files under one working tree.

    `linked` looks up a note of the project by its pointer.
    """

    def __init__(self, folder: Path, linked: Callable[[str], Note | None]) -> None:
        self._folder, self._linked = folder, linked

    def digest(self, path: str) -> str:
        file = (self._folder / path).resolve()
        try:
            if not (
                file.is_relative_to(self._folder)
                and file.is_file()
                and file.stat().st_size <= _LARGEST
            ):
                return GONE
            # Git may check the same file out with either line end.
            return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        except OSError:
            return GONE

    def dependency(self, path: str) -> tuple[str, str]:
        """Returns a file's path within the project and its present hash, for a note to keep."""
        if "\0" in path or len(path) > 1_000 or (digest := self.digest(path)) == GONE:
            raise Invalid(
                f"{bare(path)} is not a file in {self._folder} of at most {_LARGEST >> 20} MiB",
                "Give a path relative to that folder",
            )
        return str((self._folder / path).resolve().relative_to(self._folder)), digest

    def flagged(self, note: Note) -> Note:
        """Returns the note with `stale` saying why it may no longer hold."""
        reasons = (
            [f"it was due for review on {note.expires}"]
            if note.expires and note.expires <= dates.today()
            else []
        )
        files = () if note.is_granted else note.files  # a granted note's files are elsewhere
        for path, digest in files:
            if (now := self.digest(path)) != digest:
                reasons.append(f"{bare(path, 80)} {'is gone' if now == GONE else 'has changed'}")
        if note.type == "page" and note.scope == "project" and not note.is_granted:
            reasons += [
                f"{pointer} has changed"
                for pointer in links.targets(note.content)
                if self._outdates(pointer, note)
            ]
        return note._replace(stale="; ".join(reasons[:3]))

    def _outdates(self, pointer: str, page: Note) -> bool:
        """A page repeats what its notes said when it was written."""
        if (
            Pointer.parse(pointer).is_event
            or not (note := self._linked(pointer))
            or note.type == "page"
        ):
            return False
        return (
            note.status != "active" or note.updated > page.updated or bool(self.flagged(note).stale)
        )

    def verified(self, note: Note) -> Note:
        """Returns the note as confirmed today, against the files as they are."""
        files = tuple((path, self.digest(path)) for path, _ in note.files)
        expires = note.expires if note.expires > dates.today() else ""
        return note._replace(verified=dates.today(), files=files, expires=expires)
