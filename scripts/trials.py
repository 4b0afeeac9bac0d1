"""Crowds and crashes. The tests run these small; this runs them at full size.

uv run python -m scripts.trials
"""

import random
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from moorline.ingest import batches, indexes
from moorline.store import notes
from moorline.store.database import statements
from scripts.crashing import FORK, check_sound, run_until_killed
from scripts.upgrade_trial import Upgrade
from tests.support.transcripts import Claude
from tests.support.world import World


def _crowd_member(world, number, saves):
    session, acknowledged = Claude(world), {}
    for save in range(saves):
        with world.open() as memory:
            note = memory.notes.save(f"Writer {number}", f"Fact {number}.{save}")
            acknowledged[note.pointer] = note.content
            if save % 10 == 0:
                with session.save().path.open("ab") as file:
                    file.write(
                        session.user(f"Prompt {number}.{save}")
                        .bytes()
                        .splitlines(keepends=True)[-1]
                    )
                memory.history.sync()
        if save % 30 == 0:
            reply = world.reply("compact", session.id)
            assert "after compaction" in reply["hookSpecificOutput"]["additionalContext"], reply
    return acknowledged, len(session.records)


def crowd(root, processes, saves):
    """Processes that save, sync and inject at once, on a new store.

    Any error in one of them fails the trial.
    """
    world = World(root)
    with FORK.Pool(processes) as pool:
        results = pool.starmap(
            _crowd_member, [(world, number, -(-saves // processes)) for number in range(processes)]
        )
    with world.open() as memory:
        stored = {note.pointer: note.content for note in memory.notes.list()}
    assert sorted(stored.items()) == sorted(
        item for acknowledged, _ in results for item in acknowledged.items()
    )
    assert len(set(world.texts())) == len(world.texts()) == sum(prompts for _, prompts in results)
    check_sound(world)
    return len(stored)


@contextmanager
def _save(world):
    def work(acknowledge):
        for number in range(12):
            with world.open() as memory:
                acknowledge(memory.notes.save("Fact", str(number)).content)

    acknowledged = []
    yield work, acknowledged
    with world.open() as memory:
        assert [note.content for note in memory.notes.list()][: len(acknowledged)] == acknowledged


@contextmanager
def _sync(world):
    session, said = Claude(world), [f"word{number}" for number in range(300)]
    for text in said:
        session.user(text)
    session.save()

    def work(acknowledge):
        # Many commits to be killed between.
        batches._BATCH_CHARS, indexes._BATCH_EVENTS = (
            2_000,
            20,
        )
        with world.open() as memory:
            memory.history.sync()

    yield work, []
    assert world.texts() == said
    with world.open() as memory:
        assert all(len(memory.recall.search(word)) == 1 for word in said[::37])


@contextmanager
def _migration(world):
    with world.open() as memory:
        before = [memory.notes.save("Fact", str(number)) for number in range(5)]
    rows = (
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + "
        "1 FROM n WHERE i < 50000) SELECT i FROM n"
    )
    later = notes.FORMAT._replace(
        migrations=(
            *notes.FORMAT.migrations,
            statements(f"CREATE TABLE later AS {rows}", "ALTER TABLE notes ADD more"),
        )
    )

    def work(acknowledge):
        with world.open() as memory:
            assert memory.notes.list() == before

    with mock.patch.object(notes, "FORMAT", later):
        yield work, []
        work(None)


@contextmanager
def _approval(world):
    with world.open() as memory:
        for number in range(30):
            memory.notes.save(str(number), f"{number} [[n999]]", type=f"t{number}")
        memory.dreams.draft()

    def work(acknowledge):
        with world.open() as memory:
            acknowledge(len(memory.dreams.approve()))

    acknowledged = []
    yield work, acknowledged
    with world.open() as memory:
        outcome = (
            {note.revision for note in memory.notes.list()},
            len(memory.dreams.pending().proposals),
        )
    assert outcome == ({2}, 0) or (outcome == ({1}, 30) and not acknowledged)


@contextmanager
def _forget(world):
    session = Claude(world)
    for number in range(100):
        session.user(f"xylophonist {number}")
    session.save()
    with world.open() as memory:
        memory.notes.save("Kept", "The xylophonist plays.")
        memory.history.sync()

    def work(acknowledge):
        with world.open() as memory:
            acknowledge(memory.forget.literal("xylophonist").events)

    acknowledged = []
    yield work, acknowledged
    if not acknowledged:
        work(lambda result: None)
    assert world.texts() == [f"[forgotten] {number}" for number in range(100)]
    assert world.files_holding("xylophon") == []


def crashes(root, kills_each):
    """Kill each operation at random points of its measured duration.

    A run that finishes first does not count.
    """
    rng, kills = random.Random(0), Counter()
    for operation in (_save, _sync, _migration, _approval, _forget):
        duration = None
        while kills[operation.__name__[1:]] < kills_each:
            with tempfile.TemporaryDirectory(dir=root) as scratch:
                world = World(scratch)
                world.policy("allow_scripts = true")
                with operation(world) as (work, acknowledged):
                    acknowledged[:], killed, took = run_until_killed(
                        work, duration and rng.uniform(0, duration)
                    )
                    check_sound(world)
                check_sound(world)
            duration = duration if killed else took
            kills[operation.__name__[1:]] += killed
    return dict(kills)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(
            "16 processes, notes acknowledged and found:",
            crowd(Path(folder), 16, 5_000),
            flush=True,
        )
        print("kill -9s survived:", crashes(Path(folder), 60))
    with tempfile.TemporaryDirectory() as folder:
        kills = Upgrade(Path(folder)).kill_during_migration(60)
        print("Kills while upgrading the first release's store:", kills)
