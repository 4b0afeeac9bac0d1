"""Two machines change different fields of one note."""

import itertools

import pytest

from moorline.curate import note_merge
from moorline.records import Evidence, Note
from tests.gateway.test_merge import backup_of, machine, merge

BASE = Note("Port", "8080", uuid="u", pointer="n1", revision=1, updated="1")
CHANGES = {
    "title": "The port",
    "content": "9090",
    "type": "config",
    "topic_key": "port",
    "evidence": (Evidence("use port 9090"),),
    "verified": "2026-05-01",
    "stale_when": "we move",
    "files": (("a.py", "gone"),),
    "expires": "2999-01-01",
    "pinned": True,
    "status": "retracted",
}


def history(*steps, base=BASE):
    """Each step is an actor, a time and the fields that change."""
    made = [(base, "agent")]
    for actor, time, fields in steps:
        last = made[-1][0]
        made.append((last._replace(revision=last.revision + 1, updated=time, **fields), actor))
    return [
        note_merge.Revision(note, actor, note_merge.placeless(note, str)) for note, actor in made
    ]


def merged(one, other):
    """The note and the conflicts, which must be the same on both machines."""
    results = []
    for ours, theirs in ((one, other), (other, one)):
        outcome = note_merge.merge(ours, theirs)
        note = outcome.histories[0][-1][0]
        results.append((note._replace(revision=0, change=""), len(outcome.conflicts)))
    assert results[0] == results[1]
    return results[0]


def test_changes_to_any_two_fields_both_stand():
    for first, second in itertools.permutations(CHANGES, 2):
        early = history(("user", "2", {first: CHANGES[first]}))
        late = history(("user", "3", {second: CHANGES[second]}))
        both = {first: CHANGES[first], second: CHANGES[second]}
        assert merged(early, late) == (BASE._replace(revision=0, updated="3", **both), 0)


def test_a_later_pin_does_not_decide_between_two_corrections():
    newer = history(("user", "3", {"content": "9090"}))
    older = history(("user", "2", {"content": "7070"}), ("user", "4", {"pinned": True}))
    note, conflicts = merged(newer, older)
    assert (note.content, note.pinned, conflicts) == ("9090", True, 1)


@pytest.mark.parametrize("change", [{"title": "Any port"}, {"status": "retracted"}])
def test_an_agent_neither_words_nor_retracts_what_the_user_has_corrected(change):
    base = BASE._replace(author="agent")
    users = history(("user", "2", {"content": "9090", "author": "user"}), base=base)
    note, conflicts = merged(users, history(("agent", "3", change), base=base))
    assert (note.title, note.content, note.author) == ("Port", "9090", "user")
    assert (note.status, conflicts) == ("active", 1)


def test_a_correction_and_a_pin_stand_through_later_merges(tmp_path):
    desk, laptop = machine(tmp_path / "desk"), machine(tmp_path / "laptop")
    with desk.open() as here, laptop.open():
        here.notes.save("Port", "8080")
    merge(laptop, backup_of(desk))
    with desk.open() as memory:
        memory.notes.update("n1", content="9090")
    with laptop.open() as memory:
        memory.notes.pin("n1")
    merge(desk, backup_of(laptop))
    with desk.open() as memory:
        assert memory.notes.get("n1").pinned
        memory.notes.unpin("n1")
    with laptop.open() as memory:
        memory.notes.update("n1", title="The port")
    merge(desk, backup_of(laptop))
    merge(laptop, backup_of(desk))
    for world in (desk, laptop):
        with world.open() as memory:
            note = memory.notes.get("n1")
        assert (note.title, note.content, note.pinned) == ("The port", "9090", False)
    assert not merge(desk, backup_of(laptop)).changes_something
