"""This module reads what a host gives its agent by itself: rules files and its own memory."""

import re
from contextlib import suppress
from pathlib import Path

from moorline import files
from moorline.errors import Invalid
from moorline.hosts import HOSTS
from moorline.hosts.base import SHARED_RULES, Wiring

_IMPORT = re.compile(r"(?<!\S)@([\w~./-]+\.md)\b")
_FILE_BYTES = 256 * 1024
_MOST_FILES = 200


def read(host: str, folder: Path, root: Path) -> dict[str, str]:
    """Returns the text at each path, which is empty for a folder and for a file that is not there.

    With no host, it is every host's. `folder` is the working tree, and `root` the main one.
    """
    texts: dict[str, str] = {}
    paths = [folder / SHARED_RULES]
    for name in [host] if host else HOSTS:
        paths += _of_host(HOSTS[name], folder, root)
    for path in paths:
        if str(path) not in texts and len(texts) < _MOST_FILES:
            texts[str(path)] = _text_of(path)
            imported = _IMPORT.findall(texts[str(path)])
            paths += [path.parent / Path(name).expanduser() for name in imported]
    return texts


def _of_host(host: Wiring, folder: Path, root: Path) -> list[Path]:
    patterns = [folder / pattern for pattern in host.project_rules]
    patterns += [host.home() / pattern for pattern in host.home_rules]
    with suppress(Invalid, OSError):  # its settings cannot be read
        if memory := host.own_notes(str(root)):
            patterns.append(memory / "*.md")
    paths = []
    for pattern in patterns:
        if "*" in pattern.name:  # the folder's time then shows a file that is added
            paths += [pattern.parent, *sorted(pattern.parent.glob(pattern.name))]
        else:
            paths.append(pattern)
    return paths


def _text_of(path: Path) -> str:
    with suppress(Invalid):
        if path.is_file():
            return files.read_text(path, _FILE_BYTES)
    return ""
