"""This module gives the brief for one host, and the open ends for the handoff.

Both are kept in the archive, and made anew only when their sources change.
"""

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from moorline import checkouts
from moorline.errors import Busy
from moorline.gateway.door import Access
from moorline.limits import HOOK_LOCK_SECONDS, STUDY_SECONDS
from moorline.recall.injected.brief.line import Brief, Line, Quote
from moorline.recall.sources import Sources
from moorline.records import Session
from moorline.store import settings
from moorline.store.findings import Findings
from moorline.store.views import ArchiveView
from moorline.text import secrets
from moorline.text.budget import fingerprint

VERSION = 1  # raise it when sessions are studied, or lines are chosen, in another way
# They are kept beside the hosts' briefs, so that an erasure drops them too.
_OPEN_ENDS = "open ends"


def for_agent(access: Access, sources: Sources, *, mid_session: bool = False) -> Sources:
    """Returns `sources` with the brief for the caller's host, if the policy gives one.

    In `mid_session` the agent is waiting, so nothing new is studied.
    """
    if not access.policy.brief:
        return sources
    seconds = None if mid_session else STUDY_SECONDS
    return sources._replace(brief=current(access, sources, access.caller.host, seconds))


def current(access: Access, sources: Sources, host: str, seconds: float | None) -> Brief:
    """`seconds` is how long new sessions may be studied."""
    if sources.archive.is_stand_in or not access.archive.path or not sources.archive.span()[1]:
        return Brief()
    index, inputs = Findings(access.archive), _inputs(access)
    kept = json.loads(index.kept_brief(host) or "{}")
    is_sound = kept.get("inputs") == inputs and kept["files"] == _times_of(kept["files"])
    if is_sound and (seconds is None or kept["history"] == index.stamp()):
        lines = [_with_quotes(Line(*fields)) for fields in kept["lines"]]
        return Brief(lines, kept["sessions"])
    if seconds is None and not index.has_studied():
        return Brief()
    with access.archive.waiting(HOOK_LOCK_SECONDS):
        return _made_anew(access, sources, host, seconds)


def open_ends(access: Access, sources: Sources, past: Sequence[Session]) -> list[str]:
    """Returns a line for each of this branch's open ends among the sessions of `past`."""
    if not past:
        return []
    archive, index = access.archive, Findings(access.archive)
    branch = checkouts.branch_at(sources.folder)
    inputs = fingerprint(repr((_inputs(access), index.stamp(), branch, past)))
    kept = json.loads(index.kept_brief(_OPEN_ENDS) or "{}")
    if kept.get("inputs") == inputs:
        return list(kept["lines"])
    from moorline.recall.open_ends import handoff  # a hook with nothing new is spared the patterns

    erasures = archive.setting(settings.ERASURES)
    lines = handoff.lines(sources, past, branch)
    _keep(access, _OPEN_ENDS, {"inputs": inputs, "lines": lines}, erasures)
    return lines


def _keep(access: Access, name: str, content: dict[str, object], erasures: int) -> None:
    """Keeps `content`, unless the archive is busy or something was erased while it was made."""
    archive = access.archive
    with archive.if_free(), archive.transaction():
        if erasures == archive.setting(settings.ERASURES):
            Findings(archive).keep_brief(name, json.dumps(content, ensure_ascii=False))


def _with_quotes(line: Line) -> Line:
    return line._replace(quotes=[Quote(*quote) for quote in line.quotes])


def _inputs(access: Access) -> str:
    """Returns a fingerprint of what the brief depends on, but for history and rules files."""
    notes = access.notes.stamp(), access.personal.stamp()
    return fingerprint(repr((_method(access), access.policy.exclude, str(access.folder), notes)))


def _method(access: Access) -> str:
    return fingerprint(repr((VERSION, secrets.VERSION, access.policy.secret_patterns)))


def _times_of(paths: Iterable[str]) -> dict[str, int]:
    times = dict.fromkeys(paths, 0)
    for path in times:
        with suppress(OSError):
            times[path] = os.stat(path).st_mtime_ns
    return times


def study(access: Access, shown: ArchiveView, seconds: float, *, but: str = "") -> bool:
    """Brings the findings up to date. Returns whether every session is now studied."""
    from moorline.ingest import findings  # a hook with nothing new is spared all the patterns

    _renew_if_outdated(access)
    return findings.catch_up(
        access.archive, shown, access.folder, time.monotonic() + seconds, but=but
    )


def _renew_if_outdated(access: Access) -> None:
    archive = access.archive
    if archive.setting(settings.FINDINGS_METHOD) != _method(access):
        with archive.transaction():  # they may hold text that a new pattern hides
            Findings(archive).clear()
            archive.set(settings.FINDINGS_METHOD, _method(access))


def _made_anew(access: Access, sources: Sources, host: str, seconds: float | None) -> Brief:
    from moorline.hosts import rules_files
    from moorline.recall.injected.brief import selection

    archive, index = access.archive, Findings(access.archive)
    inputs, stamp, erasures = _inputs(access), index.stamp(), archive.setting(settings.ERASURES)
    is_complete = False
    with suppress(Busy):
        is_complete = study(access, sources.archive, -1 if seconds is None else seconds)
    if archive.setting(settings.FINDINGS_METHOD) != _method(access):
        return Brief()
    texts = rules_files.read(host, access.folder, sources.root)
    brief = selection.brief(sources, host, texts.values(), access.notes.dropped_from_brief())
    kept = {"inputs": inputs, "history": is_complete and stamp, "files": _times_of(texts)}
    _keep(access, host, {**kept, **brief._asdict()}, erasures)
    return brief


def record_shown(access: Access, brief: Brief, text: str) -> None:
    """Records the lines that were shown, so that they stay and the user can be told of a repeat."""
    if not brief.lines:
        return
    index = Findings(access.archive)
    given = {line.id for line in brief.lines if line.text in text}
    if new := given - index.first_shown().keys():
        with access.archive.if_free(), access.archive.transaction():
            index.mark_shown(new, time.time())
