"""This module erases history that is past the policy's retention period, unasked."""

import time
from typing import NamedTuple

from moorline.gateway.door import Access
from moorline.gateway.erasing import reach
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.archive_writer import Intake
from moorline.text import dates
from moorline.text.dates import DAY

# A clock further than this past the last sign of life may be wrong, and an erasure is for good.
_LONGEST_SILENCE = 90 * DAY
# An erasure rewrites the whole archive, so hooks and reads let a day's worth gather.
_INTERVAL = DAY
_MOST_EVENTS_IN_A_HOOK = 2_000


class OldEvents(NamedTuple):
    keys: list[int]
    spared: int  # as old, but cited by a note


def horizon(access: Access) -> float:
    """Returns the time before which events are past retention, or 0 if they never are."""
    days = access.policy.retention_history_days
    if not days:
        return 0.0
    return max(_trusted_time(access) - days * DAY, 1.0)


def clock_problem(access: Access) -> str:
    """Says why retention does not go by the clock, if it does not."""
    if not access.policy.retention_history_days:
        return ""
    trusted = _trusted_time(access)
    if time.time() - trusted < _LONGEST_SILENCE:
        return ""
    return (
        f"The clock says {dates.today()}, long after the last activity here, so retention was "
        f"counted from {dates.iso(trusted)[:10]}. If the clock is right, run `moorline sweep`"
    )


def _trusted_time(access: Access) -> float:
    now = time.time()
    last_activity = access.gate.home.policy.stat().st_mtime
    if now - last_activity >= _LONGEST_SILENCE and (archive := reach.stored_history(access)):
        last_activity = max(last_activity, Intake(archive).newest_time())
    if now - last_activity >= _LONGEST_SILENCE:
        return last_activity
    return now


def apply_if_due(access: Access) -> None:
    """Erases what is due. Hooks and reads call it, and it is cheap when nothing is."""
    before = horizon(access)
    archive = reach.stored_history(access) if before else None
    if archive and _is_due(access, archive, before):
        apply(access)


def _is_due(access: Access, archive: Archive, before: float) -> bool:
    if access.gate.port != "hook" and archive.setting(settings.UNSCRUBBED):
        return True
    return abs(before - archive.setting(settings.RETENTION_APPLIED)) >= _INTERVAL


def apply(access: Access) -> None:
    before = horizon(access)
    if not before:
        return
    within = reach.of_project(access)
    keys = old_events(within, before).keys
    hurried = access.gate.port == "hook"
    chosen = keys[:_MOST_EVENTS_IN_A_HOOK] if hurried else keys
    erase_expired(within, chosen, before, hurried=hurried)
    if len(chosen) == len(keys) and (archive := reach.stored_history(access)):
        archive.set(settings.RETENTION_APPLIED, before)


def erase_expired(
    within: reach.Reach, keys: list[int], before: float, *, hurried: bool = False
) -> None:
    from moorline.gateway.erasing import (
        eraser,  # late: it brings the indexes, which a hook seldom needs
    )

    erasure = eraser.Erasure("sweep", expired=keys, expired_before=before, hurried=hurried)
    eraser.erase(within, erasure)


def old_events(within: reach.Reach, before: float) -> OldEvents:
    from moorline.curate import expired

    old: set[int] = set()
    for place in within.places:
        if place.archive:
            intake = Intake(place.archive)
            old.update(intake.keys(intake.older_than(before)))
    cited: set[int] = set()
    for place in within.places:
        if old and place.notes:
            # A personal note's links are read in the project at hand, which is the first place.
            archive = within.places[0].archive if place.personal else place.archive
            cited |= expired.cited_events(place.notes, archive)
    return OldEvents(sorted(old - cited), len(old & cited))
