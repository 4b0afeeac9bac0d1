"""This module finds one project's transcripts where a host keeps every project's together.

Each is opened once, to learn where it ran. After that a request looks only at the time of each of
the host's folders, and so pays nothing for other projects' transcripts.
"""

import os
import time
import zlib
from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from moorline.errors import Damaged, Refused, StoreError
from moorline.hosts.base import MixedHistory, is_storable
from moorline.limits import HOOK_LOCK_SECONDS
from moorline.store.catalog import Catalog
from moorline.text.budget import fingerprint

_UNSETTLED = 0
_SETTLED_SECONDS = 2  # within one tick of a coarse clock, a folder can change and keep its time


class Sought(NamedTuple):
    """A search is for what ran in or under `folders`, or in a clone of `remotes`."""

    folders: Collection[str]
    remotes: Collection[str]
    fingerprint_of: Callable[[str], str]  # from a remote's URL, as `remotes` have it


def paths(file: Path, host: MixedHistory, stamps: dict[str, int], sought: Sought) -> list[str]:
    """Returns the paths that are sought. A catalog that cannot be used costs only time."""
    try:
        with Catalog(file, HOOK_LOCK_SECONDS) as catalog:
            return _paths(catalog, host, stamps, sought)
    except Damaged:
        file.unlink(missing_ok=True)
    except (StoreError, Refused):
        pass
    with Catalog(None, 0) as catalog:
        return _paths(catalog, host, stamps, sought)


def _paths(
    catalog: Catalog, host: MixedHistory, stamps: dict[str, int], sought: Sought
) -> list[str]:
    known = catalog.stamps(host.name)
    by_hash = {_hash_of(folder): folder for folder in stamps}
    unreadable = []
    for hashed, folder in by_hash.items():
        if known.get(hashed) != stamps[folder]:
            unreadable += _read(catalog, host, folder, stamps[folder], sought)
    found = catalog.labelled(host.name, [*map(_label, sought.folders), *sought.remotes])
    ours = [os.path.join(by_hash[hashed], name) for hashed, name in found if hashed in by_hash]
    return ours + unreadable


def _read(
    catalog: Catalog, host: MixedHistory, folder: str, stamp: int, sought: Sought
) -> list[str]:
    """Returns what cannot be read. It may be any project's, so each is told of it."""
    if time.time() - stamp / 1e9 < _SETTLED_SECONDS:
        stamp = _UNSETTLED
    known = catalog.names(host.name, _hash_of(folder))
    present = set(filter(is_storable, host.names_in(folder)))
    new, unreadable = {}, []
    for name in present - known:
        origin = None
        try:
            origin = host.origin_at(os.path.join(folder, name))
        except OSError:
            unreadable.append(os.path.join(folder, name))
        if origin and origin.folder:
            new[name] = {*_labels_above(origin.folder), sought.fingerprint_of(origin.remote)} - {""}
            if origin.moved_to:
                new[name] |= _labels_above(origin.moved_to)
        else:
            stamp = _UNSETTLED  # it may say once more is written
    catalog.update(host.name, _hash_of(folder), stamp, new, known - present)
    return unreadable


def _hash_of(folder: str) -> str:
    """The hash is cheap, since every request takes it of every folder."""
    raw = os.fsencode(folder)
    return f"{zlib.crc32(raw):x}{raw[-12:].hex()}"


def _label(folder: str) -> str:
    return fingerprint(os.path.normcase(folder))


@lru_cache(maxsize=1_024)
def _labels_above(folder: str) -> set[str]:
    spellings = {Path(folder), Path(os.path.realpath(folder))}
    return {_label(str(one)) for path in spellings for one in (path, *path.parents)}
