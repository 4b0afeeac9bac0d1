"""A second process indexes and studies on another core while a long sync is still reading."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from moorline import platforms
from moorline.ingest import indexes
from moorline.ingest.progress import Progress
from moorline.store import settings
from moorline.store.archive import Archive
from moorline.store.views import ArchiveView

_WORTH_IT_SECONDS = 0.25  # a shorter sync is over before a second Python has started
_STEP_SECONDS = 0.1  # between looks at whether the sync is over


@contextmanager
def indexing_alongside(
    archive: Archive, progress: Progress, folder: Path | None
) -> Iterator[Progress]:
    """Yields `progress`, made to start the process once the work has gone on for a while.

    Its failure only costs time. Given the project's `folder`, it also studies sessions for the
    brief. It knows no policy, so give none if any of the archive is hidden.
    """
    started, helpers = time.monotonic(), list[object]()
    with ExitStack() as running:

        def reporting(stage: str, done: int, total: int) -> None:
            progress(stage, done, total)
            if (
                not helpers
                and done < total
                and time.monotonic() - started > _WORTH_IT_SECONDS
                and os.cpu_count() != 1
            ):
                # With -P, nothing is imported from the project's folder.
                command = [sys.executable, "-P", "-m", __name__, str(archive.path)]
                if folder:
                    command += [str(folder), archive.setting(settings.FINDINGS_METHOD)]
                with suppress(OSError):
                    process = subprocess.Popen(
                        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
                    )
                    helpers.append(running.enter_context(process))

        yield reporting


def _work_until_stdin_closes(path: str, folder: str = "", method: str = "") -> None:
    """The method of study changes if another process meets a new policy."""
    with Archive(Path(path)) as archive:
        caught_up = False
        while not platforms.is_readable(sys.stdin.fileno(), 0.05 if caught_up else 0):
            caught_up = indexes.catch_up(archive, time.monotonic() + _STEP_SECONDS)
            if caught_up and folder and archive.setting(settings.FINDINGS_METHOD) == method:
                caught_up = _study(archive, Path(folder))


def _study(archive: Archive, folder: Path) -> bool:
    """The session of the newest event is still being read, and would have to be studied again."""
    from moorline.ingest import findings  # late, since the first process may need none of it

    if not (newest := archive.event(archive.span()[1])):
        return True
    deadline = time.monotonic() + _STEP_SECONDS
    return findings.catch_up(archive, ArchiveView(archive), folder, deadline, but=newest.session)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    _work_until_stdin_closes(*sys.argv[1:])
