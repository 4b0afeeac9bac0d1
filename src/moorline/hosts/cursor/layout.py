"""This module finds Cursor's transcripts, which are in `projects/<slug>/agent-transcripts`.

A slug is a path with dashes for all but its letters and digits, so `shop/api` and `shop-api` share
one. It narrows the search, and proves nothing.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from moorline.hosts import jsonl
from moorline.hosts.base import entries, in_files, is_under
from moorline.records import Transcript

_HOST = "cursor"
_TRANSCRIPTS = "agent-transcripts"
_SUBAGENTS = "subagents"
_SUFFIX = ".jsonl"
_RECORDS_TO_IDENTIFY = 3


def transcripts(projects: Path, folders: Sequence[str] | None) -> list[Transcript]:
    chosen = entries(projects)
    if folders is not None:
        slugs = tuple(_letters(folder) for folder in folders)
        # `project adopt` makes one of Cursor's own folders a folder of the project.
        real = os.path.realpath(projects)
        adopted = {Path(one).name for one in folders if is_under(one, [real])}
        chosen = [one for one in chosen if one.name in adopted or _may_be_of(one.name, slugs)]
    files = []
    for project in chosen:
        for entry in entries(os.path.join(project.path, _TRANSCRIPTS)):
            session = entry.name.removesuffix(_SUFFIX)
            is_flat = session != entry.name  # as the CLI of February 2026 wrote it
            path = entry.path if is_flat else os.path.join(entry.path, session + _SUFFIX)
            files.append((session, session, path))
    return in_files(_HOST, files)


def _letters(path: str) -> str:
    """Versions differ in how many dashes they keep, and in the case of a drive's letter."""
    return re.sub("[^a-z0-9]+", "", path.lower())


def _may_be_of(name: str, slugs: tuple[str, ...]) -> bool:
    if _letters(name).startswith(slugs):
        return True
    cut = re.fullmatch("(.+)-[0-9a-f]{6,}", name)  # a long slug is cut, and given a hash
    return cut is not None and any(slug.startswith(_letters(cut[1])) for slug in slugs)


def subagents(transcript: Transcript) -> list[Transcript]:
    files = []
    folder = Path(transcript.path).parent
    for entry in entries(folder / _SUBAGENTS) if folder.name == transcript.session else ():
        if entry.name.endswith(_SUFFIX):
            name = f"{transcript.session}/{entry.name.removesuffix(_SUFFIX)}"
            files.append((name, name, entry.path))
    return in_files(_HOST, files)


def find(projects: Path, session: str) -> Transcript | None:
    """After a move, one session can be under two slugs. The newer file stands."""
    if not re.fullmatch(r"[\w-]+(/[\w-]+)?", session):
        return None
    parent, _, subagent = session.partition("/")
    places = [f"{parent}/{parent}", parent]
    if subagent:
        places = [f"{parent}/{_SUBAGENTS}/{subagent}"]
    files = [
        (session, session, f"{project.path}/{_TRANSCRIPTS}/{place}{_SUFFIX}")
        for project in entries(projects)
        for place in places
    ]
    return next(iter(in_files(_HOST, files)), None)


def identify(path: str) -> list[Transcript]:
    file = Path(path)
    name = file.stem
    if file.parent.name == _SUBAGENTS:
        name = f"{file.parent.parent.name}/{name}"
    records = jsonl.head(path, _RECORDS_TO_IDENTIFY)
    is_ours = any(record.keys() == {"role", "message"} for record in records)
    return in_files(_HOST, [(name, name, path)]) if is_ours else []


def project_folder(path: str) -> str:
    """Returns the slug's folder that holds a transcript, or "" for a copy that is elsewhere."""
    for folder in Path(path).parents:
        if folder.name == _TRANSCRIPTS:
            return str(folder.parent)
    return ""
