"""A store and a backup of an earlier release, opened by this one while it is being killed."""

import json
import random
import shutil

from moorline.records import plain
from scripts.crashing import check_sound, run_until_killed
from tests.support import release
from tests.support.transcripts import Claude, Codex
from tests.support.world import World

# In 0.1 the revert gives a topic key two active notes, and later releases refuse it.
_FILL = """
import contextlib, json, moorline
from pathlib import Path
from moorline.{package} import backups
from moorline.records import plain
with moorline.open() as memory:
    memory.notes.save("No staging", "Shared.", type="constraint", evidence=["against staging"])
    memory.notes.save("Database", "Postgres", topic_key="db")
    memory.notes.retract("n2")
    memory.notes.save("Database", "SQLite", topic_key="db")
    with contextlib.suppress(moorline.Invalid):
        memory.notes.revert("n2")
    memory.notes.save("Tabs", "Always.", scope="personal")
    memory.history.sync()
    backups.back_up(memory._access.gate, Path("../backup.zip"))
    print(json.dumps(plain([memory.notes.list(inactive=True), list(memory.history.events())])))
"""


class Upgrade:
    def __init__(self, root, version="0.1"):
        self.world = world = World(root / "world")
        world.policy("allow_scripts = true")
        Claude(world).user("Never run migrations against staging.").run("make", "no", 2).save()
        Codex(world).user("Add refunds").agent("Added.").compact(kept=["Add refunds"]).save()
        script = _FILL.format(package="gateway" if version == "0.1" else "operations")
        stored = release.run_python(world, release.unpack(root / "release", version), script)
        self._expected = _essentials(*json.loads(stored))
        self._as_released = shutil.copytree(world.data, root / "as released")

    def start_over(self):
        shutil.rmtree(self.world.data)
        shutil.copytree(self._as_released, self.world.data)

    def check_whole(self, acknowledge=None):
        with self.world.open() as memory:
            notes, events = memory.notes.list(inactive=True), list(memory.history.events())
            assert _essentials(plain(notes), plain(events)) == self._expected
            active = [note for note in notes if note.status == "active"]
            assert [note.topic_key for note in active].count("db") == 1

    def check_backup(self):
        """Into an empty home, with no transcript to fall back on."""
        shutil.rmtree(self.world.data)
        for host in (".claude", ".codex"):
            shutil.rmtree(self.world.home / host)
        self.world.policy("allow_scripts = true")
        self.world.run("restore", "../backup.zip")
        self.check_whole()

    def kill_during_migration(self, times):
        rng, kills, duration = random.Random(0), 0, None
        while kills < times:
            self.start_over()
            delay = duration and rng.uniform(0, duration)
            _, killed, took = run_until_killed(self.check_whole, delay)
            check_sound(self.world)
            self.check_whole()
            kills += killed
            duration = duration if killed else took
        return kills


def _essentials(notes, events):
    return (
        [(note["pointer"], note["title"], note["content"], note["status"]) for note in notes],
        [(event["id"], event["speaker"], event["text"]) for event in events],
    )
