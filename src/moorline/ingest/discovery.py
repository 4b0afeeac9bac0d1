"""Finding one project's transcripts where a host keeps every project's together.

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
from moorline.hosts.base import Host, is_storable
from moorline.limits import HOOK_LOCK_SECONDS
from moorline.store.catalog import Catalog
from moorline.text.budget import fingerprint

_UNSETTLED = 0
_SETTLED_SECONDS = 2  # within one tick of a coarse clock, a folder can change and keep its time


class Sought(NamedTuple):
    """What ran in or under `folders`, or in a clone of `remotes`."""

    folders: Collection[str]
    remotes: Collection[str]
    mark_of: Callable[[str], str]  # from a remote's URL, as `remotes` have it


def paths(file: Path, host: Host, stamps: dict[str, int], sought: Sought) -> list[str]:
    """A catalog that cannot be used costs only time."""
    try:
        with Catalog(file, HOOK_LOCK_SECONDS) as catalog:
            return _paths(catalog, host, stamps, sought)
    except Damaged:
        file.unlink(missing_ok=True)
    except (StoreError, Refused):
        pass
    with Catalog(None, 0) as catalog:
        return _paths(catalog, host, stamps, sought)


def _paths(catalog: Catalog, host: Host, stamps: dict[str, int], sought: Sought) -> list[str]:
    known = catalog.stamps(host.name)
    shelves = {_hash_of(shelf): shelf for shelf in stamps}
    unreadable = []
    for name, shelf in shelves.items():
        if known.get(name) != stamps[shelf]:
            unreadable += _read(catalog, host, shelf, stamps[shelf], sought)
    found = catalog.labelled(host.name, [*map(_label, sought.folders), *sought.remotes])
    ours = [os.path.join(shelves[shelf], name) for shelf, name in found if shelf in shelves]
    return ours + unreadable


def _read(catalog: Catalog, host: Host, shelf: str, stamp: int, sought: Sought) -> list[str]:
    """Return what cannot be read. It may be any project's, so each is told of it."""
    if time.time() - stamp / 1e9 < _SETTLED_SECONDS:
        stamp = _UNSETTLED
    known = catalog.names(host.name, _hash_of(shelf))
    present = set(filter(is_storable, host.on_shelf(shelf)))
    new, unreadable = {}, []
    for name in present - known:
        origin = None
        try:
            origin = host.origin_on_shelf(os.path.join(shelf, name))
        except OSError:
            unreadable.append(os.path.join(shelf, name))
        if origin and origin.folder:
            new[name] = {*_labels_above(origin.folder), sought.mark_of(origin.remote)} - {""}
        else:
            stamp = _UNSETTLED  # it may say once more is written
    catalog.update(host.name, _hash_of(shelf), stamp, new, known - present)
    return unreadable


def _hash_of(shelf: str) -> str:
    """Cheap, since every request takes it of every shelf; its end tells most apart already."""
    raw = os.fsencode(shelf)
    return f"{zlib.crc32(raw):x}{raw[-12:].hex()}"


def _label(folder: str) -> str:
    return fingerprint(os.path.normcase(folder))


@lru_cache(maxsize=1_024)
def _labels_above(folder: str) -> set[str]:
    spellings = {Path(folder), Path(os.path.realpath(folder))}
    return {_label(str(one)) for path in spellings for one in (path, *path.parents)}
