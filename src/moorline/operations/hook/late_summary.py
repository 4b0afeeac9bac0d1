"""This module waits for a summary that the host writes only after its blocking hooks end.

Both parts of a card start at once. The second runs in the background, so when it first looks, the
newest summary in the transcript may be this compaction's or an earlier one's. The first part always
runs before the summary is written, so it saves how long the transcript was. No timestamp
in the transcript is relied on, and no lock is held.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from moorline import files
from moorline.hosts.base import Host, entries
from moorline.limits import SUMMARY_WAIT_SECONDS
from moorline.records import HookRequest, LoggedSummary, Transcript
from moorline.text.budget import fingerprint

POLL_SECONDS = 0.02
_FIRST_PART_SECONDS = 1.5  # by now a first part that started with the second has saved the length
_SAVED_SECONDS = 120  # an older length was saved for a second part that the host ended early


def length(transcript: Transcript) -> int:
    """Returns its bytes, or 0 if it has moved or gone, which catching up reports."""
    try:
        return os.path.getsize(transcript.path)
    except OSError:
        return 0


class SavedLength:
    """This keeps a transcript's length before one compaction in a file of the project's store."""

    def __init__(self, store: Path, request: HookRequest) -> None:
        caller = request.caller
        compaction = (caller.host, caller.session, caller.process, request.subagent, request.turn)
        self._path = store / "compacting" / fingerprint(repr(compaction))

    def leave(self, transcript: Transcript) -> None:
        with suppress(OSError):  # the second part can do without, and the first must not fail
            files.replace(self._path, str(length(transcript)).encode())
            for entry in entries(self._path.parent):
                if _expired(entry.path):
                    os.unlink(entry.path)

    def read(self) -> int | None:
        with suppress(OSError, ValueError):
            if not _expired(self._path):
                return int(self._path.read_bytes())
        return None

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _expired(path: str | Path) -> bool:
    return time.time() - os.path.getmtime(path) > _SAVED_SECONDS


def wait(
    host: Host, transcript: Transcript, saved: SavedLength, first_length: int
) -> LoggedSummary | None:
    """Returns this compaction's summary, or None if none comes.

    `first_length` is the length of the transcript when the caller first saw it.
    """
    started = time.monotonic()
    summary, searched_length = None, 0
    try:
        while (waited := time.monotonic() - started) < SUMMARY_WAIT_SECONDS:
            if (current_length := length(transcript)) != searched_length:
                summary, searched_length = host.newest_summary(transcript), current_length
            if summary and (summary.end > first_length or _came_early(summary, saved, waited)):
                return summary
            time.sleep(POLL_SECONDS)
    except OSError:
        return None  # catching up meets the same failure, and reports it
    finally:
        saved.remove()
    return None


def _came_early(summary: LoggedSummary, saved: SavedLength, waited: float) -> bool:
    """Returns whether a summary from before the second part started is this compaction's."""
    saved_length = saved.read()
    first_part_has_run = waited > _FIRST_PART_SECONDS
    if saved_length is None:
        return first_part_has_run and not summary.work_follows
    if summary.end <= saved_length:
        return False
    # With work after the summary, the length may be an earlier compaction's, about to be replaced.
    return first_part_has_run or not summary.work_follows
