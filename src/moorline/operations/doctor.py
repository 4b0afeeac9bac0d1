"""This module checks an installation, from the policy to each host, and repairs what it can."""

import json
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Any, Literal, NamedTuple

from moorline import crashes
from moorline.errors import Damaged, MoorlineError, Off, Refused
from moorline.gateway import audit, trust
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter, look_up
from moorline.gateway.projects import identity
from moorline.hosts import HOSTS
from moorline.hosts.base import Host
from moorline.ingest import indexes
from moorline.operations import catch_up, install, session_folders
from moorline.pointer import LOCAL_POINTER, Pointer
from moorline.records import Caller, Fingerprints
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.store.database import Database, set_aside
from moorline.store.index_writer import Indexes
from moorline.store.notes import NoteStore
from moorline.store.registry import Folder, Project, Registry
from moorline.text import dates
from moorline.text.budget import counted

_OLDEST_SQLITE = (3, 37)
_CRASHES_SHOWN = 3
_STRAYS_SHOWN = 10
_AUDIT_ENTRIES = 10**6


class Finding(NamedTuple):
    status: Literal["ok", "warn", "fail"]
    subject: str
    detail: str


def examine(folder: str, *, repair: bool) -> Iterator[Finding]:
    """Yields a finding for each check. It archives nothing and registers no project."""
    if sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
        yield Finding("ok", "sqlite", sqlite3.sqlite_version)
    else:
        yield Finding("fail", "sqlite", f"{sqlite3.sqlite_version}; 3.37 or newer is needed")
    try:
        with Gate("cli") as gate:
            yield _policy(gate)
            yield _trust(gate)
            yield from _registry(gate, repair=repair)
            skips: dict[str, Counter[str]] = {}
            yield from _project(gate, folder, skips, repair=repair)
            yield from _hosts(gate, folder, skips)
            yield from _crashes()
    except MoorlineError as error:
        yield Finding("fail", "gateway", str(error))


def _policy(gate: Gate) -> Finding:
    if gate.home.policy.exists():
        return Finding("ok", "policy", str(gate.home.policy))
    return Finding("ok", "policy", f"the defaults; there is no {gate.home.policy}")


def _crashes() -> Iterator[Finding]:
    for crash in crashes.recent()[-_CRASHES_SHOWN:]:
        place = f" at {crash.frames[-1]}" if crash.frames else ""
        what = f"{crash.time}: {crash.error}{place} ({crash.versions})"
        yield Finding(
            "warn", "crash", f"{what}. Report it with {crashes.path()}, then delete that."
        )


def _hosts(gate: Gate, folder: str, skips: dict[str, Counter[str]]) -> Iterator[Finding]:
    present = install.present()
    if not present:
        advice = "No agent was found. PLUGIN.md says how to connect one by hand."
        yield Finding("warn", "hosts", advice)
    for host in HOSTS.values():
        if host in present or host.name in skips:
            yield from _host(gate, host, folder, skips.get(host.name, Counter()))


def _trust(gate: Gate) -> Finding:
    if changed := trust.drift(gate.home):
        return Finding("fail", "trust", str(trust.refusal(gate.home, changed)))
    if (launched := trust.launched(gate.home)) not in (None, trust.executable()):
        return Finding(
            "warn",
            "trust",
            f"The plugin runs {launched}. For it to run this one, run `moorline trust`.",
        )
    return Finding("ok", "trust", f"{trust.executable()} is as trusted")


def _sound(
    subject: str, path: Path, opener: Callable[[Path], Database], remedy: str, *, repair: bool
) -> Finding:
    if not path.exists():
        return Finding("ok", subject, "nothing stored yet")
    try:
        with opener(path) as database:
            database.check()
    except Damaged as error:
        if not repair:
            return Finding("fail", subject, str(error))
        return Finding("warn", subject, f"It was damaged, and is now {set_aside(path)}. {remedy}")
    except MoorlineError as error:
        return Finding("fail", subject, str(error))
    return Finding("ok", subject, f"{path} is sound")


def _registry(gate: Gate, *, repair: bool) -> Iterator[Finding]:
    remedy = "It was rebuilt from the projects' folders; grants must be given again."
    finding = _sound(
        "registry",
        gate.home.registry,
        lambda path: Registry(path, gate.wait),
        remedy,
        repair=repair,
    )
    if finding.status == "warn":
        descriptions = gate.home.data.glob("projects/*/project.json")
        for path in sorted(descriptions, key=os.path.getmtime, reverse=True):
            with suppress(ValueError, TypeError, LookupError):
                _register_again(gate.registry, json.loads(path.read_bytes()))
        gate.audit.log("repair", set_aside="registry")
    yield finding


def _register_again(registry: Registry, description: dict[str, Any]) -> None:
    places = description.pop("places", [])
    project = Project(**description)
    folders = [
        Folder(*place[:-1])._replace(fingerprints=Fingerprints(*place[-1])) for place in places
    ]
    registry.adopt(project, folders or [Folder(path, project.id) for path in project.folders])


def _project(
    gate: Gate, folder: str, skips: dict[str, Counter[str]], *, repair: bool
) -> Iterator[Finding]:
    try:
        found, off = look_up(gate, folder)
    except Off as error:
        off = error
    except Refused as error:
        yield Finding("fail", "project", f"{error.cause}. {error.remedy}.")
        return
    if off:
        yield Finding("warn", "project", f"{off.cause}. {off.remedy}.")
        return
    yield _identity(gate, found)
    if found.project:
        yield from _stores(enter(gate, Caller(folder)), skips, repair=repair)
    if gate.is_the_users:
        yield from _strays(gate)
        yield from _unplaced(gate)


def _identity(gate: Gate, found: identity.Recognition) -> Finding:
    root, registry = found.tree.root, gate.registry
    others = {registry.at(path) for path in found.tree.places()} - {None, found.project}
    moved = identity.moved_from(root, registry.folders())
    old = registry.named(moved.project) if moved else None
    if moved and old and old != found.project:
        detail = f"This looks like {old.name}, moved from {moved.path}"
        return Finding("warn", "project", f"{detail}. Run: moorline project link {old.name}")
    if found.project and len(found.tree.places()) > 1 and (other := next(iter(others), None)):
        detail = f"This repository's memory is split between {found.project.name} and {other.name}"
        return Finding("warn", "project", f"{detail}. `moorline project link NAME` keeps one.")
    if found.project:
        return Finding("ok", "project", f"{found.project.name} at {root}")
    if gate.policy.admits(root):
        return Finding("ok", "project", f"nothing is stored for {root} yet")
    return Finding("fail", "project", f"{root} is not on the policy's allow-list.")


def _strays(gate: Gate) -> Iterator[Finding]:
    strays = session_folders.strays(gate)
    for folder, count in strays.most_common(_STRAYS_SHOWN):
        what = f"{counted(count, 'session')} ran in {folder}, which is gone"
        remedy = f"In the project that it was part of, run: moorline project adopt {quote(folder)}"
        yield Finding("warn", "sessions", f"{what}. {remedy}")
    if len(strays) > _STRAYS_SHOWN:
        more = counted(len(strays) - _STRAYS_SHOWN, "more folder")
        yield Finding("warn", "sessions", f"The same holds for {more}.")


def _unplaced(gate: Gate) -> Iterator[Finding]:
    unplaced = session_folders.unplaced(gate)
    largest_first = sorted(unplaced, key=lambda folder: (-len(unplaced[folder]), folder))
    for folder in largest_first[:_STRAYS_SHOWN]:
        sessions = counted(len(unplaced[folder]), "session")
        what = f"{HOSTS[unplaced[folder][0].host].title} does not say where {sessions} ran"
        remedy = f"In the right project, run: moorline project adopt {quote(folder)}"
        yield Finding("warn", "sessions", f"{what}. {remedy}")
    if len(unplaced) > _STRAYS_SHOWN:
        more = counted(len(unplaced) - _STRAYS_SHOWN, "more folder")
        yield Finding("warn", "sessions", f"The same holds for {more}.")


def _stores(access: Access, skips: dict[str, Counter[str]], *, repair: bool) -> Iterator[Finding]:
    gate = access.gate
    restore = "`moorline restore` brings notes back from a backup."
    stores = [
        _sound("notes", access.store / "notes.db", NoteStore, restore, repair=repair),
        _sound("personal notes", gate.home.personal, NoteStore, restore, repair=repair),
        _sound(
            "history",
            access.store / "history.db",
            Archive,
            "What the hosts still hold is archived again.",
            repair=repair,
        ),
    ]
    yield from stores
    if any(finding.status == "fail" for finding in stores):
        return
    if stores[0].status == "warn":
        _recover_pointer_marks(access)
    yield _indexes(access, repair=repair)
    if repair:
        set_aside_now = [finding.subject for finding in stores if finding.status == "warn"]
        access.audit.log("repair", set_aside=", ".join(set_aside_now))
    for problem in catch_up.listed(access)[1]:
        yield Finding("warn", "history", f"It is incomplete: {problem}")
    skips.update(Intake(access.archive).skips())


def _recover_pointer_marks(access: Access) -> None:
    """Recovers the highest pointers issued, which were lost with the damaged notes."""
    for entry in audit.entries([access.store], _AUDIT_ENTRIES):
        logged = entry.get("pointer", "")
        if re.fullmatch(LOCAL_POINTER, logged) and Pointer.parse(logged).is_own_note:
            access.notes.raise_to(settings.LAST_NOTE, Pointer.parse(logged).number)
    access.notes.reserve_pointers(access.archive.span()[1])


def _indexes(access: Access, *, repair: bool) -> Finding:
    index = Indexes(access.archive)
    if repair:
        with access.archive.transaction():
            index.clear()
        indexes.catch_up(access.archive)
        access.notes.reindex()
        access.personal.reindex()
        return Finding("ok", "indexes", "rebuilt")
    try:
        index.check()
    except Damaged:
        return Finding(
            "fail", "indexes", "The search index is damaged. Run `moorline doctor --repair`."
        )
    return Finding("ok", "indexes", "sound")


def _host(gate: Gate, host: Host, folder: str, skips: Counter[str]) -> Iterator[Finding]:
    plan = install.plan(gate, host)
    remedy = f"Run `moorline install {host.name}`."
    obstacles = install.obstacles(gate, plan, folder)
    if plan.problem:
        yield Finding("fail", host.name, plan.problem)
    elif not plan.wired:
        yield Finding("warn", host.name, f"Not wired. {remedy}")
    elif plan.pending(permits=False) and not install.is_wired_by_hand(gate, host):
        yield Finding(
            "warn",
            host.name,
            f"Its plugin or settings are out of step with this version. {remedy}",
        )
    elif not obstacles:
        when = dates.iso(gate.registry.last_delivery(host.name))
        asks = "; it asks before each tool call" if plan.pending(permits=True) else ""
        yield Finding(
            "ok",
            host.name,
            f"wired and in step{asks}; memory "
            f"{f'last delivered {when}' if when else 'not delivered yet'}",
        )
    yield from (Finding("warn", host.name, f"{obstacle}.") for obstacle in obstacles)
    if plan.wired:
        yield from (Finding("warn", host.name, f"{advice}.") for advice in host.left_to_user())
    if skips:
        reasons = ", ".join(f"{reason} ({count})" for reason, count in skips.most_common(8))
        newer = f" {host.title} may be newer than this moorline." if "unknown" in reasons else ""
        yield Finding(
            "warn", host.name, f"{counted(skips.total(), 'record')} skipped: {reasons}.{newer}"
        )
