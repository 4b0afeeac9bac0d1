"""This module finds where the hosts' sessions ran, across every project."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from moorline.errors import Refused, Unsure
from moorline.gateway.door import Gate
from moorline.gateway.entry import look_up
from moorline.gateway.projects import binding, fingerprints, off_runs
from moorline.gateway.projects.off import from_above
from moorline.hosts import HOSTS
from moorline.records import Origin, Transcript


def _origins(problems: list[str]) -> Iterator[tuple[Transcript, Origin]]:
    for host in HOSTS.values():
        try:
            transcripts = host.transcripts(None)
        except OSError as error:
            problems.append(f"{host.title}'s history was not read: {error}")
            continue
        for transcript in transcripts:
            try:
                origin = host.origin(transcript)
            except OSError as error:
                problems.append(f"{transcript.path} was not read: {error.strerror or error}")
                continue
            if origin and not origin.parent:
                yield transcript, origin


def with_history(gate: Gate) -> tuple[dict[str, int], list[str]]:
    """Counts the sessions for each project's main folder, and lists any problems."""
    problems: list[str] = []

    @cache
    def root_of(folder: str) -> str:
        try:
            found, off = look_up(gate, folder)
        except Unsure as doubt:
            problems.append(str(doubt).removesuffix("."))
            return ""
        except Refused:  # it is off, or its folder is gone
            return ""
        return "" if off or not gate.policy.admits(found.tree.root) else found.tree.root

    counts = Counter[str]()
    for _, origin in _origins(problems):
        counts.update({root_of(origin.folder), root_of(origin.latest)} - {""})
    return dict(sorted(counts.items())), problems


def strays(gate: Gate) -> Counter[str]:
    """Counts the sessions of each folder that is gone and that no project claims."""
    registry = gate.registry
    remotes = {folder.fingerprints.remote for folder in registry.folders()} - {""}

    @cache
    def is_stray(folder: str) -> bool:
        if not os.path.isabs(folder) or gate.policy.excludes(folder):
            return False
        root = binding.root_of(folder, registry)
        if os.path.exists(root) or registry.folder(root):
            return False
        return not from_above(folder, None, registry)

    counts = Counter[str]()
    for transcript, origin in _origins([]):
        is_placed = fingerprints.of_remote(origin.remote) in remotes
        if is_placed or registry.owner(transcript.host, transcript.session):
            continue
        if is_stray(origin.folder):
            counts[origin.folder] += 1
    return counts


def unplaced(gate: Gate) -> dict[str, list[Transcript]]:
    """Returns the sessions that nothing ties to a folder, by where their host keeps them."""
    found: dict[str, list[Transcript]] = {}
    for host in HOSTS.values():
        with suppress(OSError):  # a history that cannot be read is reported by itself
            for transcript in host.transcripts(None):
                if (folder := host.kept_in(transcript)) and _is_unplaced(gate, transcript):
                    found.setdefault(os.path.realpath(folder), []).append(transcript)
    return found


def _is_unplaced(gate: Gate, transcript: Transcript) -> bool:
    host, session = transcript.host, transcript.session
    if gate.registry.owner(host, session) or gate.registry.first_start(host, session):
        return False
    origin = HOSTS[host].origin(transcript)
    if not origin or origin.folder:
        return False
    return not off_runs.covers(gate.home, transcript, origin)
