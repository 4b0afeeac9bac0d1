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
from moorline.gateway.door import Access, Gate
from moorline.gateway.entry import enter_by_name
from moorline.ingest import indexes
from moorline.ingest.progress import Progress
from moorline.operations import brief_cache

_WORTH_IT_SECONDS = 0.25  # a shorter sync is over before a second Python has started
_STEP_SECONDS = 0.1  # between looks at whether the sync is over


@contextmanager
def indexing_alongside(access: Access, progress: Progress) -> Iterator[Progress]:
    """Yields `progress`, made to start the process once the work has gone on for a while.

    Its failure only costs time.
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
                command = [sys.executable, "-P", "-m", __name__, access.project.id]
                command.append(str(access.folder))
                with suppress(OSError):
                    process = subprocess.Popen(
                        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
                    )
                    helpers.append(running.enter_context(process))

        yield reporting


def _work_until_stdin_closes(project_id: str, folder: str) -> None:
    with Gate("cli") as gate:
        project = gate.registry.named(project_id)
        if not project or not (access := enter_by_name(gate, project, shows_nothing=True)):
            return
        access.folder = Path(folder)  # the first process may be in another working tree
        caught_up = False
        while not platforms.is_readable(sys.stdin.fileno(), 0.05 if caught_up else 0):
            caught_up = indexes.catch_up(access.archive, time.monotonic() + _STEP_SECONDS)
            if caught_up and access.policy.brief:
                caught_up = _study(access)


def _study(access: Access) -> bool:
    """The session of the newest event is still being read, and would have to be studied again."""
    shown = access.history_view()
    if not (newest := shown.event(shown.span()[1])):
        return True
    return brief_cache.study(access, shown, _STEP_SECONDS, but=newest.session)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    _work_until_stdin_closes(*sys.argv[1:])
