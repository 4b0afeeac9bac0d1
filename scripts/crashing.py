"""Killing a process at a chosen moment, and checking the stores afterwards."""

import multiprocessing
import os
import signal
import sqlite3
import time
from contextlib import closing

FORK = multiprocessing.get_context("fork")


def check_sound(world):
    for path in world.data.rglob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path
            if path.name in ("notes.db", "history.db"):
                database.execute("INSERT INTO words (words) VALUES ('integrity-check')")


def run_until_killed(work, delay):
    """Run `work` in a child, killed after `delay`.

    Return its acknowledgements, whether it died, and its time.
    """
    reader, writer = FORK.Pipe(duplex=False)
    child, started = FORK.Process(target=work, args=(writer.send,)), time.monotonic()
    child.start()
    child.join(delay)
    if child.is_alive():
        os.kill(child.pid, signal.SIGKILL)
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return (
        [reader.recv() for _ in iter(reader.poll, False)],
        bool(child.exitcode),
        time.monotonic() - started,
    )
