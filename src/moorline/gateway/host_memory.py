"""This module applies the gateway's rules to the memory that hosts keep by themselves.

It is read anew for each request, and nothing of it is written to disk.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from moorline.gateway.door import Access
from moorline.hosts import HOSTS
from moorline.hosts.memory_files import HostMemory
from moorline.ingest.redaction import Cleaner
from moorline.store import settings
from moorline.text import literals
from moorline.text.budget import fingerprint

_MOST_CHARS = 500_000  # of one host's, newest first; each search redacts and indexes them all
WITHHELD = "host memory"  # a kind of tombstone


class Shown(NamedTuple):
    """This is a part of a host's memory, redacted. Its `key` outlasts changes to its text."""

    host: str
    key: str
    memory: HostMemory


def shown(access: Access) -> list[Shown]:
    """Returns what is this project's or is about the user, less what was forgotten."""
    distinct = {one.key: one for one in _admitted(access)}  # clones may share one folder
    found = [one for one in distinct.values() if not _is_forgotten(access, one)]
    if not found:
        return []
    cleaner = Cleaner(access.gate.redact, [*access.notes.traces(), *access.personal.traces()])
    room, cleaned = dict.fromkeys(HOSTS, _MOST_CHARS), []
    for host, key, memory in sorted(found, key=lambda one: -one.memory.modified):
        if room[host] > 0:
            path, title = cleaner.field(memory.path), cleaner.field(memory.title)
            memory = memory._replace(path=path, title=title, text=cleaner.text(memory.text))
            cleaned.append(Shown(host, key, memory))
            room[host] -= len(memory.text)
    return cleaned


def last_change(access: Access) -> float:
    return max((one.memory.modified for one in _admitted(access) if one.memory.folders), default=0)


def holding(access: Access, traces: Sequence[literals.Trace]) -> dict[str, str]:
    """Returns the file of each part that holds one of the strings, by the part's key."""
    paths = {}
    for _, key, memory in _admitted(access):
        text = f"{os.path.basename(memory.path)}\n{memory.text}"
        if literals.erase(text, traces) != text:
            paths[key] = memory.path
    return paths


def _admitted(access: Access) -> Iterator[Shown]:
    is_ours = cache(access.binding.holds)
    for host in HOSTS.values():
        with suppress(OSError):  # a host's memory that cannot be read must not cost the search
            for memory in host.own_memory(access.project.folders, is_ours):
                if all(map(is_ours, memory.folders)) and not access.excludes(memory.path):
                    yield Shown(host.name, fingerprint(f"{memory.path} {memory.title}"), memory)


def _is_forgotten(access: Access, one: Shown) -> bool:
    """What was written before the project took over its path is another project's."""
    notes, memory = access.notes, one.memory
    sessions = [f"{one.host} {session}" for session in memory.sessions]
    if notes.with_tombstones(WITHHELD, [one.key]) or notes.with_tombstones("session", sessions):
        return True
    if not memory.folders:
        return False
    place = access.gate.registry.folder(access.binding.root_of(memory.folders[0]))
    since = max(notes.setting(settings.FORGOTTEN_UNTIL), place.since if place else 0)
    return memory.modified <= since
