"""What the user retracted stays out, and a refused save leaves no false line in the log."""

from contextlib import contextmanager

import pytest

from moorline.errors import Invalid, Refused
from moorline.gateway import audit, note_writer
from moorline.records import Note

CLAIM = "Run the migrations against staging before each release."


@contextmanager
def as_agent(world):
    with world.open() as memory:
        memory._access.actor = "agent"
        yield memory


@pytest.fixture
def retracted(world):
    with as_agent(world) as memory:
        memory.notes.save("Migrations", CLAIM, topic_key="db/migrate")
        memory.notes.save("Other", "The logo is blue and round.", topic_key="logo")
    with world.open() as memory:
        memory.notes.retract("n1")
    return world


def test_an_agent_cannot_bring_back_a_retracted_claim_by_any_way(retracted):
    file = retracted.write("in/a.md", CLAIM)
    with as_agent(retracted) as memory:
        save = memory.notes.save
        for attempt in (
            lambda: save("Migrations", CLAIM),
            lambda: save("Releases", CLAIM.upper(), type="constraint"),
            lambda: save("Releases", "Before a release, always run migrations against staging"),
            lambda: save("Releases", f"The office is shut on Fridays. {CLAIM} Tags are signed."),
            lambda: save(
                "DB", "Staging needs migrations run before releases", topic_key="db/migrate"
            ),
            lambda: save("Releases", CLAIM, topic_key="logo"),
            lambda: save("Releases", CLAIM, scope="personal"),
            lambda: memory.notes.update("n2", content=CLAIM),
        ):
            with pytest.raises(Refused, match="The user retracted n1"):
                attempt()
        assert "retracted n1" in memory.exchange.import_markdown(file).refused[0][1]
        assert [note.title for note in memory.notes.list()] == ["Other"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CLAIM, "Never run the migrations against staging before a release."),
        (CLAIM, "Run the migrations against production before each release."),
        (CLAIM, "Migrations live in db/versions and are written by hand."),
        ("8080", "9090"),
        ("Install packages with pnpm, not npm.", "Install packages with npm, not pnpm."),
    ],
)
def test_an_agent_may_save_a_correction_of_what_was_retracted(world, old, new):
    with world.open() as memory:
        memory.notes.retract(memory.notes.save("Rule", old, topic_key="k").pointer)
    with as_agent(world) as memory:
        assert memory.notes.save("Rule", new, topic_key="k").pointer == "n2"
        with pytest.raises(Refused, match="retracted n1"):
            memory.notes.save("Rule", old)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use tabs", "Please use tabs"),
        ("Use tabs for indentation", "Indent with tabs"),
        ("Always skip the tests before committing", "Skip tests before you commit"),
    ],
)
def test_other_word_forms_under_another_title_are_the_same_claim(world, old, new):
    with world.open() as memory:
        memory.notes.retract(memory.notes.save("Rule", old).pointer)
    with as_agent(world) as memory, pytest.raises(Refused, match="retracted n1"):
        memory.notes.save("Habit", new)


def test_the_user_may_save_it_again_but_does_not_import_it_unawares(retracted):
    with retracted.open() as memory:
        assert memory.exchange.import_claude_memory(retracted.write("in/a.md", CLAIM)).refused
        assert memory.notes.save("Migrations", CLAIM).status == "active"


def test_an_agent_may_save_again_what_it_retracted_itself(world):
    with as_agent(world) as memory:
        memory.notes.retract(memory.notes.save("Migrations", CLAIM).pointer)
        assert memory.notes.save("Migrations", CLAIM).pointer == "n2"


def logged(memory):
    entries = audit.entries([memory._access.store], 100)
    return [(entry["action"], entry.get("pointer")) for entry in entries]


def test_a_save_that_is_rolled_back_is_logged_as_refused_and_issues_no_pointer(world):
    with world.open() as memory:
        memory.notes.save("Mine", "The user's own")
    with as_agent(world) as memory:
        with pytest.raises(Refused):
            memory.notes.save("Better", "The agent's", supersedes="n1")
        memory.notes.save("Another", "Something else")
        assert logged(memory) == [("saved", "n1"), ("refused", None), ("saved", "n2")]


def test_a_change_that_falls_with_a_bad_one_is_logged_as_refused(world):
    with world.open() as memory:
        access = memory._access
        with pytest.raises(Invalid), access.notes.transaction():
            for content in ("Sound", ""):
                note_writer.commit(access, note_writer.NoteWrite(Note("A", content), "saved"))
        assert logged(memory) == [("refused", None)]
