"""A store of each released format, kept as SQL text, must open whole.

These fixtures are never regenerated.
"""

import json
import sqlite3
from contextlib import closing

import pytest

from moorline.records import plain
from moorline.store import archive, notes, registry
from moorline.store.registry import Registry
from tests.support.world import REPOSITORY

STORES = sorted((REPOSITORY / "tests/fixtures/stores").iterdir())
BEFORE_THE_BRIEF = [path for path in STORES if path.name.endswith(("history1", "history2"))]


def holds(actual, expected):
    """Equal, but for fields that a later release has added."""
    if isinstance(expected, dict):
        return all(holds(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(holds, actual, expected))
    return actual == expected


def unpack(world, fixture):
    for script in fixture.rglob("*.sql"):
        target = world.write(world.data / script.relative_to(fixture).with_suffix(".db"), "")
        with closing(sqlite3.connect(target)) as database:
            database.executescript(
                script.read_text(encoding="utf-8").replace("/home/user", str(world.home))
            )
    with Registry(world.data / "registry.db") as registry:  # they are of the recorded repositories
        registry.run("UPDATE folders SET birth = '', remote = '', commits = ''")


@pytest.mark.posix  # the stores were recorded with Unix paths
@pytest.mark.parametrize("fixture", STORES, ids=lambda path: path.name)
def test_a_released_store_opens_whole(world, fixture):
    unpack(world, fixture)
    expected = json.loads(
        (fixture / "expected.json")
        .read_text(encoding="utf-8")
        .replace("/home/user", str(world.home))
    )
    with world.open() as memory:
        revisions = [
            memory.notes.revisions(note.pointer) for note in memory.notes.list(inactive=True)
        ]
        assert holds(plain(revisions), expected["revisions"])
        assert holds(plain(list(memory.history.events())), expected["events"])
        assert memory.recall.search("staging")[0].pointer == "n1"
        assert memory.recall.resolve(["RefundLedger"])[0].hits[0].rung == "index"
        assert memory.notes.get("api:n1").title == "Granted"
        saved = memory.notes.save("New", "The xylophonist is back.")
        assert (saved.pointer, saved.content) == (
            expected["next pointer"],
            "The [forgotten] is back.",
        )
    world.run("doctor")


@pytest.mark.posix
@pytest.mark.parametrize("fixture", BEFORE_THE_BRIEF, ids=lambda path: path.name)
def test_a_released_store_gains_its_brief_at_the_first_start(world, fixture):
    """No transcript exists, so the rule can come only from the archive."""
    unpack(world, fixture)
    (history,) = world.data.glob("projects/*/history.db")
    rules = [("Use pnpm, never npm.", "Kept by Codex"), ("Go on. Use pnpm, not npm.", "Go on")]
    with closing(sqlite3.connect(history)) as database, database:
        assert database.executemany("UPDATE bodies SET text = ? WHERE text = ?", rules).rowcount
    (line,) = [line for line in world.hook().splitlines() if "The user, " in line]
    assert "in 2 sessions" in line and "Use pnpm, n" in line


def test_the_current_format_has_a_fixture():
    versions = [len(module.FORMAT.migrations) for module in (registry, notes, archive)]
    assert "registry{}-notes{}-history{}".format(*versions) in [path.name for path in STORES]
