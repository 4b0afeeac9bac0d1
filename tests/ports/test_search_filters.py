"""Each filter of `mem_search` and `mem_sessions` reaches the search behind the tool."""

from tests.support.server import serving
from tests.support.transcripts import Claude, Codex

JUNE_2025 = 1_750_000_000


def test_each_filter_of_the_tools_keeps_one_thing_and_drops_another(world):
    old = Claude(world, start=JUNE_2025).user("The walrus sleeps").agent("A walrus dives")
    old.edit("zoo.py", "x", "walrus = 1").save()
    Codex(world).user("That walrus barks").save()
    with world.open() as memory:
        memory.notes.save("One walrus grunts", "It is loud.", type="decision")
        memory.notes.save("My walrus hums", "It is quiet.", scope="personal")
    periods = [
        ({"until": "2025-07-01"}, "sleeps", "barks"),
        ({"since": "2025-07-01"}, "barks", "sleeps"),
        ({"host": "codex"}, "barks", "sleeps"),
    ]
    others = [
        ({"session_id": old.id}, "dives", "barks"),
        ({"speaker": "agent"}, "dives", "barks"),
        ({"kind": "note"}, "grunts", "barks"),
        ({"path": "zoo.py"}, "zoo.py", "barks"),
        ({"type": "decision"}, "grunts", "hums"),
        ({"scope": "personal"}, "hums", "grunts"),
    ]
    with serving(world) as tools:
        for tool, cases in (("mem_search", periods + others), ("mem_sessions", periods)):
            for filters, kept, dropped in cases:
                reply = tools(tool, query="walrus", **filters)
                assert kept in reply and dropped not in reply, (tool, filters)
