"""Record a small store in the current format as a test fixture.

Run it once, after adding a migration.

uv run python -m scripts.record_store
"""

import json
import re
import sqlite3
import tempfile
from contextlib import closing

from moorline.records import plain
from moorline.store import archive, notes, registry
from tests.support.transcripts import Claude, Codex
from tests.support.world import REPOSITORY, World


def fill(world):
    world.policy("allow_scripts = true")
    world.run("note", "add", "Granted", "From another project.", cwd=world.repository("api"))
    world.write("shop/ledger.py", "class RefundLedger: ...")
    session = Claude(world).user("Never run migrations against staging. 请运行 the xylophonist.")
    leaf = (
        session.create("ledger.py", "class RefundLedger: ...").run("make", "error: no rule", 2).leaf
    )
    session.user("A rewound request").leaf = leaf
    session.user("Go on").compact("A summary.").save().subagent("a1").user("A task").save()
    Codex(world).user("Kept by Codex").compact(kept=["Kept by Codex"]).save()
    with world.open() as memory:
        memory.projects.grant("api")
        memory.notes.save(
            "No staging", "Shared.", type="constraint", evidence=["against staging"], pinned=True
        )
        memory.notes.save(
            "Rows",
            "One.",
            topic_key="db/rows",
            files=["ledger.py"],
            expires="2999-01-01",
            stale_when="Never.",
        )
        memory.notes.save("Rows", "Two.", topic_key="db/rows")
        memory.notes.save("Newer", "Three.", supersedes="n2")
        memory.notes.save("Tabs", "Always.", scope="personal")
        memory.forget.note(memory.notes.save("Gone", "Soon.").pointer)
        memory.forget.literal("xylophonist")
        memory.history.sync()
        revisions = [
            memory.notes.revisions(note.pointer) for note in memory.notes.list(inactive=True)
        ]
        return {
            "revisions": plain(revisions),
            "events": plain(list(memory.history.events())),
            "next pointer": "n5",
        }


def dump(path):
    """Python's `iterdump` cannot write FTS5 tables back, so they are made anew and their shadow
    tables refilled.
    """
    with closing(sqlite3.connect(path)) as database:
        lines = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version", "journal_mode")
        ]
        for name, sql in database.execute(
            "SELECT name, sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY rowid"
        ).fetchall():
            lines += (
                [] if name.startswith(("words_", "passages_")) else [re.sub(r"\s+", " ", sql) + ";"]
            )
        for (name,) in database.execute(
            "SELECT name FROM sqlite_schema WHERE type = 'table' "
            "AND name NOT IN ('words', 'passages')"
        ).fetchall():
            values = " || ', ' || ".join(
                f'quote("{column[1]}")' for column in database.execute(f"PRAGMA table_info({name})")
            )
            lines += [
                f"REPLACE INTO {name} VALUES ({row});"
                for (row,) in database.execute(f"SELECT {values} FROM {name}")
            ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    versions = [len(module.FORMAT.migrations) for module in (registry, notes, archive)]
    folder = REPOSITORY / "tests/fixtures/stores" / "registry{}-notes{}-history{}".format(*versions)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        made = World(scratch)
        texts = {"expected.json": json.dumps(fill(made), indent=1, ensure_ascii=False) + "\n"}
        texts |= {
            path.relative_to(made.data).with_suffix(".sql"): dump(path)
            for path in made.data.rglob("*.db")
        }
        for name, text in texts.items():
            made.write(folder / name, text.replace(str(made.home), "/home/user"))
