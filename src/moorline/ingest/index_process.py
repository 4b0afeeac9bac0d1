"""A second process indexes on another core while a long sync is still reading."""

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
from moorline.store.archive import Archive

_WORTH_IT_SECONDS = 0.25  # a shorter sync is over before a second Python has started


@contextmanager
def indexing_alongside(archive: Archive, progress: Progress) -> Iterator[Progress]:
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
                command = [sys.executable, "-P", "-m", __name__, str(archive.path)]
                with suppress(OSError):
                    process = subprocess.Popen(
                        command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
                    )
                    helpers.append(running.enter_context(process))

        yield reporting


def _index_until_stdin_closes(path: Path) -> None:
    with Archive(path) as archive:
        caught_up = False
        while not platforms.is_readable(sys.stdin.fileno(), 0.05 if caught_up else 0):
            caught_up = indexes.catch_up(archive, time.monotonic() + 0.1)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    _index_until_stdin_closes(Path(sys.argv[1]))
