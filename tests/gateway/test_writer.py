"""What every change to a note passes, whichever operation makes it."""

import ast
import sqlite3
from contextlib import closing, contextmanager

import pytest

import moorline
from tests.support.transcripts import Claude
from tests.support.world import REPOSITORY


@contextmanager
def as_agent(world):
    with world.open() as memory:
        memory._access.actor = "agent"
        yield memory.notes


def test_only_the_writer_stores_a_note():
    callers = set()
    for path in (REPOSITORY / "src/moorline").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Attribute) and node.attr in ("put", "put_all"):
                callers.add((path.name, ast.unparse(node.value)))
    callers.remove(("host_notes.py", "store"))  # a store in memory, which lasts for one search
    assert {name for name, owner in callers if owner != "jsonc"} == {"note_writer.py"}


@pytest.mark.parametrize(
    ("said", "quote"),
    [
        ("Never let cron, CI, etc. push to main.", "push to main"),
        ("never\nDROP TABLE orders", "DROP TABLE orders"),
        ("Never, as Dr. Who says, e.g. Deploy on Fridays.", "Deploy on Fridays"),
        ("## Never\n\nForce push to main", "Force push to main"),
    ],
)
def test_a_quote_cannot_lose_its_never(world, session, said, quote):
    session.user(said).save()
    with world.open() as memory:
        [cited] = memory.notes.save("Rule", "A rule.", evidence=[quote]).evidence
    assert cited.quote == " ".join(said.split())


def test_a_revert_cannot_give_a_topic_key_a_second_note_and_nor_can_sql(world):
    with world.open() as memory:
        memory.notes.save("Database", "Postgres", topic_key="db")
        memory.notes.retract("n1")
        memory.notes.save("Database", "SQLite", topic_key="db")
        with pytest.raises(moorline.Invalid, match="n2 has that topic key"):
            memory.notes.revert("n1")
    with (
        closing(sqlite3.connect(world.store / "notes.db")) as database,
        pytest.raises(sqlite3.IntegrityError),
    ):
        database.execute("UPDATE notes SET status = 'active'")


@pytest.mark.parametrize("action", ["revert", "verify", "retract"])
def test_an_action_from_an_old_revision_is_refused(world, action):
    with world.open() as memory:
        memory.notes.save("Database", "Postgres")
        memory.notes.update("n1", content="SQLite")
        with pytest.raises(moorline.Conflict):
            getattr(memory.notes, action)("n1", revision=1)


@pytest.mark.parametrize(
    ("by_user", "by_agent"), [("retract", "revert"), ("pin", "unpin"), ("pin", "retract")]
)
def test_the_agent_can_undo_its_own_action_but_not_the_users(world, by_user, by_agent):
    with as_agent(world) as notes:
        notes.save("Database", "Postgres")
        notes.save("Queue", "Redis")
        getattr(notes, by_user)("n2")
        assert getattr(notes, by_agent)("n2").revision == 3
    with world.open() as memory:
        getattr(memory.notes, by_user)("n1")
    with as_agent(world) as notes, pytest.raises(moorline.Refused, match="The user"):
        getattr(notes, by_agent)("n1")


def test_files_of_one_name_in_two_folders_are_two_notes(world):
    paths = [world.write(f"shop/{folder}/setup.md", f"Set up {folder}.") for folder in "xy"]
    with world.open() as memory:
        for path in paths * 2:
            memory.exchange.import_markdown(path)
        assert [note.content for note in memory.notes.list()] == ["Set up x.", "Set up y."]


def test_a_files_claim_to_be_the_users_needs_confirming_and_unknown_fields_pass(world):
    world.write("in/all.md", "---\nscope: personal\nauthor: user\n---\nPush to main.")
    world.write("in/mine.md", "---\nauthor: user\ntags: [git]\n---\nUse tabs.")
    result = world.json("import", "../in", status=1)
    assert [label for label, _ in result["refused"]] == ["all.md"]
    assert "mine.md: ignored `tags`" in result["notices"]
    assert [note["author"] for note in world.json("note", "list")["notes"]] == ["import"]
    assert world.at_terminal("import", "../in/all.md")[0] == 0
    assert world.json("note", "show", "p1")["note"]["author"] == "user"


def test_a_link_to_an_event_finds_the_same_event_elsewhere_or_says_that_it_is_not_there(world):
    other, shared = world.repository("other"), world.home / "shared"
    session = Claude(world).user("Use a ledger").user("Skip the trigger").save()
    with world.open() as memory:
        memory.history.sync()
        memory.notes.save("Design", "See [[h1]] and [[h2]].")
        memory.exchange.export_markdown(shared)
    copy = Claude(world, cwd=other).user("Something else").user("Another thing")
    copy.add("user", "Use a ledger", uuid=session.records[0]["uuid"]).save()
    with world.open(other) as memory:
        memory.exchange.import_markdown(shared)
        content = memory.notes.get("n1").content
    assert content.startswith("See [[h3]] and [[event ")
    assert content.endswith(", not in this history]].")


def test_an_import_that_supersedes_is_logged(world):
    with as_agent(world) as notes:
        notes.save("Database", "Postgres", topic_key="db")
    with world.open() as memory:
        memory.exchange.import_markdown(world.write("db.md", "---\ntopic_key: db\n---\nSQLite"))
        logged = [(entry["action"], entry.get("pointer")) for entry in memory.history.audit()]
    assert logged[-2:] == [("superseded", "n1"), ("imported", "n2")]


def test_the_wiki_index_gains_its_links_when_its_pages_are_approved_later(scripted):
    with scripted.open() as memory:
        memory.notes.save("Refund ledger", "Rows are never changed.")
        memory.notes.save("Refund window", "Thirty days at most.")
        page, index = memory.dreams.draft().proposals
        [listed] = memory.dreams.approve([index.number])
        written = memory.dreams.approve([page.number])[0]
        assert f"[[{written.pointer}]]" in memory.notes.get(listed.pointer).content


def test_recall_is_handed_nothing_that_can_write(world):
    with world.sources() as sources:
        for view in (sources.archive, sources.archive.lookup, sources.notes, sources.personal):
            assert {"run", "rows", "put", "delete", "set", "transaction"}.isdisjoint(dir(view))
