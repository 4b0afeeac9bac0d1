from moorline.operations.view import open_view
from moorline.ports.view import page


def test_a_view_is_logged_once_and_reads_no_note(world):
    with world.open() as memory:
        memory.notes.save("Walrus", "First wording")
        memory.notes.update("n1", content="Second wording")
        before = len(memory.history.audit())
        assert "First wording" in page(open_view(memory, lambda *_: None))
        assert [entry["action"] for entry in memory.history.audit()[before:]] == ["view"]
