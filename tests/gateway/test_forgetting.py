import pytest

from tests.support.transcripts import Claude

WORD = "xylophonist"


@pytest.fixture
def stored(scripted, session):
    session.user(f"The {WORD} plays at noon").agent("Noted, thanks").save()
    session.subagent("a1").agent("A subagent's finding").save()
    Claude(scripted).user("Another session").save()
    scripted.run("sync")
    scripted.run("note", "add", "Concert", "It is at noon.", "--evidence", f"The {WORD} plays")
    assert {"history.db", "notes.db"} <= set(scripted.files_holding(WORD))
    return scripted


@pytest.mark.parametrize(
    ("kind", "left"), [("event", 3), ("session", 1), ("project", 0), ("literal", 4)]
)
def test_forgotten_bytes_are_gone_and_do_not_come_back(stored, session, kind, left):
    world = stored
    target = {"event": ["h1"], "session": [session.id[:8]]}.get(kind, [])
    world.run("view")
    with (
        world.open() as memory
    ):  # another process has the stores open, so closing does not empty the WAL
        memory.recall.search("noon")
        assert str(session.path) in world.run("forget", kind, *target, stdin=f"{WORD}\r\n").stdout
        assert world.files_holding(WORD[:8]) == []
    (world.store / "history.db").unlink()
    world.run("sync")
    assert world.files_holding(WORD[:8]) == []
    assert len(world.events()) == left
    world.run("doctor")


def test_a_fork_does_not_bring_back_a_forgotten_session(stored, session):
    stored.run("forget", "session", session.id)
    session.fork().user("The fork's own").save()
    assert stored.texts() == ["Another session", "The fork's own"]


def test_a_forgotten_literal_is_erased_from_later_history_too(stored, session):
    stored.run("forget", "literal", stdin=WORD)
    Claude(stored).user(f"Again the {WORD}s").save()
    assert stored.texts()[-1] == "Again the [forgotten]s"


def test_a_forgotten_note_loses_every_revision_and_its_pointer_is_not_reused(scripted):
    scripted.run("note", "add", "A", WORD)
    scripted.run("note", "edit", "n1", "--content", "harmless")
    scripted.run("forget", "note", "n1")
    assert scripted.files_holding(WORD[:8]) == []
    assert scripted.run("note", "add", "B", "b").stdout == "Saved n2.\n"


def test_sweep_only_reports_until_applied_and_spares_what_is_pinned_read_or_cited(scripted):
    world = scripted
    Claude(world, start=1_600_000_000).user("An old cited message").user("An old walrus").save()
    Claude(world).user("A recent message").save()
    for name, extra in {
        "unused": "",
        "read": "",
        "pinned": "pinned: true",
        "cites": "pinned: true\nevidence: old cited message",
    }.items():
        world.write(f"old/{name}.md", f"---\nupdated: 2020-01-01\n{extra}\n---\n{name}")
    world.run("import", world.home / "old")
    world.run("read", world.hits("read")[0]["pointer"])
    assert "kept for ever" in world.run("sweep").stdout
    world.policy("allow_scripts = true\n[retention]\nnote_days = 30\nhistory_days = 30")
    report = world.json("sweep")
    assert (
        [note["title"] for note in report["notes"]],
        report["events"],
        report["cited_events"],
    ) == (["unused"], 1, 1)
    assert world.files_holding("walrus")
    world.run("sweep", "--apply")
    assert world.files_holding("walrus") == []
    assert [note["title"] for note in world.json("note", "list")["notes"]] == [
        "cites",
        "pinned",
        "read",
    ]
    assert sorted(world.texts()) == ["A recent message", "An old cited message"]


def test_sync_applies_the_retention_period(world):
    Claude(world, start=1_600_000_000).user("Old").save()
    assert world.texts() == ["Old"]
    world.policy("[retention]\nhistory_days = 30")
    world.run("sync")
    assert world.texts() == []


def test_an_excluded_project_can_still_be_forgotten_and_nothing_is_read_meanwhile(stored, session):
    stored.policy("allow_scripts = true\nenabled = false")
    Claude(stored).user("A wombat").save()
    stored.run("forget", "session", session.id)
    assert stored.files_holding(WORD) == stored.files_holding("wombat") == []
