"""This module adds lines to a project's rules file, and changes no byte that the user wrote."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from moorline import files
from moorline.errors import Invalid
from moorline.hosts import HOSTS
from moorline.hosts.base import SHARED_RULES

_BULLET = re.compile(r"[-*+] ")
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_OTHERWISE = "Add the line by hand, or keep it as a note alone"


def path_for(hosts: Collection[str], folder: Path) -> Path:
    """Returns a file that exists and that these hosts read, or else the one to create."""
    own = [name for host in sorted(HOSTS.keys() & hosts) for name in HOSTS[host].rules_to_edit]
    names = [SHARED_RULES, *own]
    if own and len(hosts) == 1:
        names = [*own, SHARED_RULES]
    paths = [folder / name for name in names]
    return next(filter(Path.exists, paths), paths[0])


def add(path: Path, rules: Sequence[str], folder: Path) -> None:
    """Adds each rule that the file lacks, as an item of a list at its end."""
    if not path.resolve().is_relative_to(folder.resolve()):  # a clone may bring any link
        raise Invalid(f"{path} is a link to a file outside the project", _OTHERWISE)
    text, before = "", b""
    if path.exists():
        text, before = files.read_text(path), path.read_bytes()
        if not os.access(path, os.W_OK):
            raise Invalid(f"{path} is read-only", _OTHERWISE)
    if "\0" in text:
        raise Invalid(f"{path} is not UTF-8", "Save it as UTF-8")
    if not (added := _addition(text, rules)):
        return
    line_end = re.search(rb"\r\n|\n|\r", before)
    after = before + added.encode().replace(b"\n", line_end[0] if line_end else b"\n")
    try:
        files.replace(path, after, 0o644)
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}", _OTHERWISE) from None


def _addition(text: str, rules: Sequence[str]) -> str:
    lines = text.splitlines()
    present = {line.strip().lstrip("-*+ ") for line in lines}
    if not (new := [rule for rule in rules if rule not in present]):
        return ""
    opening, bullet = "", "- "
    last = lines[-1] if lines else ""
    if text and not text.endswith("\n"):
        opening = "\n"
    if fence := _open_fence(lines):  # or the rules would read as code
        opening += f"{fence}\n\n"
    elif in_a_list := _BULLET.match(last):
        bullet = in_a_list[0]
    elif last.strip():
        opening += "\n"
    return opening + "".join(f"{bullet}{rule}\n" for rule in new)


def _open_fence(lines: list[str]) -> str:
    opened = ""
    for fence in filter(None, map(_FENCE.match, lines)):
        if not opened:
            opened = fence[1]
        elif fence[1].startswith(opened):
            opened = ""
    return opened
