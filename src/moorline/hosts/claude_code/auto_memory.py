"""This module finds and reads the memory that Claude Code keeps by itself for a project."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moorline import files
from moorline.errors import Invalid
from moorline.hosts import memory_files
from moorline.hosts.base import entries, field, in_files, inside
from moorline.hosts.claude_code import folders
from moorline.hosts.memory_files import HostMemory
from moorline.hosts.wiring import jsonc

_SETTING = "autoMemoryDirectory"
_LOCAL_SETTINGS = "settings.local.json"
_SAMPLED_SESSIONS = 10  # of the newest in a folder, to see whether another project shares it
_PLAIN_INDEXES = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")  # git's version 4 abbreviates the paths


def folder(home: Path, root: str) -> Path:
    """Returns the folder of a project's memory. `home` is Claude Code's."""
    for name in (_LOCAL_SETTINGS, "settings.json"):
        chosen = _chosen_in(Path(root, ".claude", name))
        if chosen and _may_choose(home, root, name, chosen):
            return chosen
    return _chosen_in(home / "settings.json") or _usual(home, root)


def read(home: Path, root: str) -> Iterator[HostMemory]:
    top = folder(home, root)
    found = list(memory_files.under(top))
    users = [root]
    if found and top == _usual(home, root):
        users += _launch_folders(top.parent)
    for memory in found:
        yield memory._replace(folders=tuple(users))


def _usual(home: Path, root: str) -> Path:
    return home / "projects" / (folders.chosen_name() or folders.whole_name(root)) / "memory"


def _launch_folders(history: Path) -> set[str]:
    """Projects such as a/b-c and a/b/c get the same folder, and then their memory is mixed."""
    paths = [entry.path for entry in entries(history) if entry.name.endswith(".jsonl")]
    transcripts = in_files("", [(path, path, path) for path in paths])
    transcripts.sort(key=lambda transcript: -transcript.modified)
    launched = set()
    for transcript in transcripts[:_SAMPLED_SESSIONS]:
        start = field(folders.first_record(transcript.path), "cwd")
        if folders.is_named_after(transcript.path, start):
            launched.add(start)
    return launched


def _settings(path: Path) -> dict[str, Any]:
    """Settings that cannot be read choose nothing."""
    try:
        document = jsonc.loads(files.read_text(path), comments=True) if path.is_file() else {}
    except (Invalid, OSError, ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def _chosen_in(settings: Path) -> Path | None:
    chosen = os.path.expanduser(field(_settings(settings), _SETTING))
    return Path(chosen) if os.path.isabs(chosen) else None


def _may_choose(home: Path, root: str, name: str, chosen: Path) -> bool:
    """Anyone can ship settings in a repository, so a folder outside it needs the user's word."""
    if inside(str(chosen), [root]):
        return True
    if name == _LOCAL_SETTINGS and _local_settings_are_untracked(root):
        return True
    if inside(str(chosen), [os.path.realpath(home / "projects")]):
        return False
    return os.path.isfile(chosen / "MEMORY.md") and _is_trusted(home, root)


def _local_settings_are_untracked(root: str) -> bool:
    """This answers no whenever git's index does not plainly show it."""
    git = Path(root, ".git")
    if not git.is_dir() or any(git.glob("sharedindex.*")):
        return False
    try:
        index = (git / "index").read_bytes()
    except OSError as error:
        return isinstance(error, FileNotFoundError)  # nothing was ever added
    # `.claude` is an entry itself when it is a link or a submodule.
    shipped = (f".claude/{_LOCAL_SETTINGS}\0".encode(), b".claude\0")
    return index.startswith(_PLAIN_INDEXES) and not any(map(index.lower().__contains__, shipped))


def _is_trusted(home: Path, root: str) -> bool:
    """Claude Code names this setting when it asks the user whether to trust a folder."""
    for path in (home / ".claude.json", home.parent / ".claude.json"):
        projects = _settings(path).get("projects")
        if isinstance(projects, dict):
            project = projects.get(Path(root).as_posix())
            return isinstance(project, dict) and project.get("hasTrustDialogAccepted") is True
    return False
