"""This module looks for a name in the working tree, under its ignore files and a deadline."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from moorline.limits import FILE_SCAN_SECONDS

_LARGEST = 1024 * 1024
_CACHE_BYTES = 32 * 1024 * 1024
_IGNORE_FILES = (".gitignore", ".ignore", ".git/info/exclude")
# Hidden files and key files are where credentials live, and are not read whether ignored or not.
_NEVER = GitIgnoreSpec.from_lines(
    [".*", "node_modules/", "__pycache__/", "*.pem", "*.key", "*.env", "id_*sa"]
)


class ProjectFiles:
    """One scan serves all the names of a call.

    `complete` is False if the deadline or the memory bound cut it.
    """

    def __init__(self, folder: Path, excludes: Callable[[str], bool]) -> None:
        self.texts: dict[str, str] = {}
        self.complete = False
        deadline, room = time.monotonic() + FILE_SCAN_SECONDS, _CACHE_BYTES
        for path in _walk(folder, excludes, deadline):
            if path is None or room < 0:
                return
            self.texts[path] = _text(folder / path, _LARGEST)
            room -= len(self.texts[path])
        self.complete = True


def _text(path: Path, limit: int) -> str:
    try:
        raw = (
            path.read_bytes()
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= limit
            else b""
        )
    except OSError:
        return ""
    return "" if b"\0" in raw else raw.decode("utf-8-sig", errors="replace")


def _rules(folder: Path) -> GitIgnoreSpec | None:
    lines = [line for name in _IGNORE_FILES for line in _text(folder / name, _LARGEST).splitlines()]
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:
        return None


def _walk(root: Path, excludes: Callable[[str], bool], deadline: float) -> Iterator[str | None]:
    """Yields relative paths, the shallowest first; then None if time ran out."""
    queue: deque[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = deque([("", [])])
    while queue:
        base, rules = queue.popleft()
        # A nested repository is another project, and rules that cannot be read cannot be honoured.
        if (base and os.path.lexists(root / base / ".git")) or (own := _rules(root / base)) is None:
            continue
        rules = [(base, own), *rules]
        try:
            children = sorted(os.scandir(root / base), key=lambda entry: entry.name)
        except OSError:
            continue
        for child in children:
            if time.monotonic() > deadline:
                yield None
            path = base + child.name + ("/" if child.is_dir(follow_symlinks=False) else "")
            verdicts = (spec.check_file(path[len(start) :]).include for start, spec in rules)
            if (
                child.is_symlink()
                or _NEVER.match_file(path)
                or next((v for v in verdicts if v is not None), False)
            ):
                continue
            if not path.endswith("/"):
                yield path
            elif not excludes(child.path):
                queue.append((path, rules))
