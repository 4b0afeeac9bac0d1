"""Only checking or rewording a note clears its stale flag."""

import pytest

from tests.support.server import serving


@pytest.fixture
def notes(world):
    (world.project / "ledger.py").write_text("one")
    with world.open() as memory:
        memory.notes.save("Rows", "Refunds are rows.", files=["ledger.py"])
        (world.project / "ledger.py").write_text("two")
        yield memory.notes


@pytest.mark.parametrize(
    "change",
    [
        {"topic_key": "refunds"},
        {"type": "decision"},
        {"stale_when": "x"},
        {"expires": "2999-01-01"},
    ],
)
def test_filing_a_note_differently_leaves_it_stale(notes, change):
    assert notes.update("n1", **change).stale == "ledger.py has changed"


def test_a_new_topic_key_at_the_command_line_leaves_it_stale(world, notes):
    world.run("note", "edit", "n1", "--topic-key", "refunds")
    assert (notes.get("n1").topic_key, notes.get("n1").stale) == (
        "refunds",
        "ledger.py has changed",
    )


def test_a_new_topic_key_from_an_agent_leaves_it_stale(world):
    (world.project / "ledger.py").write_text("one")
    with serving(world) as tools:
        tools("mem_save", title="Rows", content="Refunds are rows.", files=["ledger.py"])
        (world.project / "ledger.py").write_text("two")
        tools("mem_update", id="n1", topic_key="refunds")
        assert "ledger.py has changed" in tools("mem_get_observation", id="n1")


@pytest.mark.parametrize("change", [{"content": "Refunds are columns."}, {"files": ["ledger.py"]}])
def test_new_wording_or_naming_its_files_again_clears_the_flag(notes, change):
    assert notes.update("n1", **change).stale == ""
