import json
import shutil
import subprocess
import sys
import time

import pytest

import moorline
from tests.support.transcripts import Claude, Codex

pytestmark = pytest.mark.posix


@pytest.fixture
def beta(scripted):
    """A second folder of the project `shop`."""
    scripted.texts()
    folder = scripted.repository("beta")
    scripted.git("commit", "--allow-empty", "-m", "first", cwd=folder)
    scripted.run("project", "link", "shop", cwd=folder)
    return folder


def save(world, folder, title, content="So it is.", **more):
    with world.open(folder) as memory:
        return memory.notes.save(title, content, **more).pointer


def memory_of(world, folder):
    with world.open(folder) as memory:
        texts = sorted(event.text for event in memory.history.events())
        return texts, sorted(note.title for note in memory.notes.list())


def separate(world, folder, *notes):
    world.run("project", "new", *notes, cwd=folder)


def as_released(world, **added):
    """Rewrite the audit log as a release did that recorded no folder."""
    log = world.store / "audit.log"
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    for entry in entries:
        entry.pop("folder", None)
        entry.update(added.get(entry.get("pointer"), {}))
    log.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def stores_holding(world, text):
    needle = text.encode()
    paths = [path for path in world.data.rglob("*") if path.is_file()]
    return {path.parent for path in paths if needle in path.read_bytes().lower()}


def test_a_folder_takes_its_sessions_and_notes_along_and_leaves_no_byte(scripted, beta):
    world = scripted
    world.git("worktree", "add", world.home / "feature", cwd=beta)
    Claude(world).user("aardvark").save()
    Claude(world, cwd=beta).user("walrus 1").save().subagent("a1").agent("walrus 2").save()
    Codex(world, cwd=world.home / "feature").user("walrus 3").save()
    save(world, world.project, "aardvark note")
    save(world, beta, "walrus note")
    assert len(world.hits("walrus")) == 4
    world.git("worktree", "remove", world.home / "feature", cwd=beta)
    shutil.rmtree(world.home / ".claude")
    Claude(world, cwd=beta).user("walrus 4, not archived yet").save()
    separate(world, beta)
    assert memory_of(world, world.project) == (["aardvark"], ["aardvark note"])
    walruses = ["walrus 1", "walrus 2", "walrus 3", "walrus 4, not archived yet"]
    assert memory_of(world, beta) == (walruses, ["walrus note"])
    assert len(world.hits("walrus", cwd=beta)) == 5
    assert stores_holding(world, "aardvark") == {world.store}
    assert world.store not in stores_holding(world, "walrus")


def test_notes_of_a_release_go_by_their_session_or_their_evidence_or_when_named(scripted, beta):
    world = scripted
    Claude(world).user("Keep the aardvark warm").save()
    session = Claude(world, cwd=beta).user("Feed the walrus daily").save()
    logged = save(world, beta, "Logged")
    save(world, beta, "Quoted", evidence=["Feed the walrus daily"])
    save(world, world.project, "Theirs", evidence=["Keep the aardvark warm"])
    named, unknown = save(world, beta, "Named"), save(world, beta, "Unknown")
    as_released(world, **{logged: {"host": "claude-code", "session": session.id}})
    world.policy("")
    _, shown = world.at_terminal("project", "new", named, cwd=beta, typed="n\n")
    moving, staying = shown.split("they will stay")
    assert "1 session and 3 notes" in moving
    assert session.id[:8] in moving
    assert f"{unknown} 'Unknown'" in staying
    assert len(memory_of(world, world.project)[1]) == 5
    assert world.at_terminal("project", "new", named, cwd=beta)[0] == 0
    assert memory_of(world, beta)[1] == ["Logged", "Named", "Quoted"]
    assert memory_of(world, world.project)[1] == ["Theirs", "Unknown"]


def test_pointers_links_and_evidence_lead_where_they_did_and_never_across(scripted, beta):
    world = scripted
    Claude(world, cwd=beta).user("Feed the walrus daily").save()
    theirs, first = save(world, world.project, "Theirs"), save(world, beta, "First")
    content = f"See [[{first}]] and [[{theirs}]]."
    second = save(world, beta, "Second", content, evidence=["Feed the walrus daily"])
    separate(world, beta)
    with world.open(beta) as memory:
        note = memory.notes.get(second)
        (event,) = memory.history.events()
        assert note.content == f"See [[{first}]] and (link gone)."
        (quote,) = note.evidence
        assert (quote.pointer, quote.project) == (event.pointer, memory.projects.current().id)
    assert save(world, world.project, "Later") not in (first, second)


def test_a_note_that_both_folders_wrote_under_one_topic_leaves_each_its_own_words(scripted, beta):
    world = scripted
    save(world, world.project, "aardvark", "It digs.", topic_key="mascot")
    pointer = save(world, beta, "walrus", topic_key="mascot")
    separate(world, beta)
    assert (memory_of(world, world.project)[1], memory_of(world, beta)[1]) == (
        ["aardvark"],
        ["walrus"],
    )
    assert stores_holding(world, "aardvark") == {world.store}
    assert world.store not in stores_holding(world, "walrus")
    assert save(world, beta, "seal", topic_key="mascot") == pointer


def test_what_was_forgotten_stays_forgotten_in_the_new_project(scripted, beta):
    world = scripted
    Claude(world, cwd=beta).user("walrus").user("Kept").save()
    world.run("forget", "event", world.hits("walrus")[0]["pointer"])
    separate(world, beta)
    for path in world.data.glob("projects/*/history.db*"):
        path.unlink()
    assert memory_of(world, beta)[0] == ["Kept"]
    assert memory_of(world, world.project)[0] == []


def test_a_session_that_moved_between_the_folders_is_divided(scripted, beta):
    world = scripted
    session = Claude(world).user("aardvark")
    world.hook(session=session.id)
    session.move(beta).user("walrus").compact("aardvark and walrus").save()
    assert world.texts() == ["aardvark", "walrus"]
    separate(world, beta)
    session.user("walrus again").save()
    assert memory_of(world, world.project)[0] == ["aardvark"]
    assert {"walrus", "walrus again"} <= set(memory_of(world, beta)[0])
    assert stores_holding(world, "aardvark") == {world.store}


def test_a_fork_in_the_other_folder_keeps_the_past_that_it_shares(scripted, beta):
    world = scripted
    session = Claude(world, cwd=beta).user("Shared").save()
    world.texts()
    fork = session.fork()
    fork.cwd = str(world.project)
    fork.records = [{**record, "cwd": fork.cwd} for record in fork.records]
    fork.user("In the fork").save()
    world.texts()
    shutil.rmtree(world.home / ".claude")
    separate(world, beta)
    assert memory_of(world, world.project)[0] == ["In the fork", "Shared"]
    assert memory_of(world, beta)[0] == ["Shared"]


def test_two_clones_that_took_turns_at_one_path_are_told_apart_by_time(scripted):
    world = scripted
    Claude(world).user("aardvark").save()
    save(world, world.project, "aardvark note")
    world.texts()
    time.sleep(1.05)  # a note's date is in whole seconds
    shutil.rmtree(world.project)
    world.repository("shop")
    world.run("project", "link", "shop")
    Claude(world, start=time.time() + 1).user("walrus").save()
    save(world, world.project, "walrus note")
    assert world.texts() == ["aardvark", "walrus"]
    separate(world, world.project)
    assert memory_of(world, world.project) == (["walrus"], ["walrus note"])


def test_a_folder_that_is_off_stays_off_in_its_new_project(scripted, beta):
    scripted.run("project", "off")
    separate(scripted, beta)
    with pytest.raises(moorline.Off), scripted.open(beta):
        pass


_KILLED_AT = """
import os, sys
from moorline.gateway.projects import split
from moorline.operations.installation import Installation
from moorline.store.registry import Registry
owner, name, call = eval(sys.argv[1]), sys.argv[2], int(sys.argv[3])
real, calls = getattr(owner, name), []
def dying(*arguments):
    result = real(*arguments)
    calls.append(1)
    if len(calls) == call:
        os._exit(9)
    return result
setattr(owner, name, dying)
Installation().separate(".")
"""


@pytest.mark.parametrize(
    ("point", "has_happened"),
    [
        (("Registry", "create", "1"), False),
        (("split", "_give_up", "1"), False),
        (("split.Path", "rename", "1"), False),
        (("split", "_plan_in", "1"), True),
        (("split", "_give_up", "2"), True),
        (("split", "_clear_traces", "2"), True),
    ],
)
def test_after_a_kill_the_next_entry_finds_all_or_none_of_it(scripted, beta, point, has_happened):
    world = scripted
    Claude(world).user("aardvark").save()
    Claude(world, cwd=beta).user("walrus").save()
    save(world, beta, "walrus note")
    world.texts()
    command = [sys.executable, "-c", _KILLED_AT, *point]
    assert subprocess.run(command, cwd=beta, env=world.env, check=False).returncode == 9
    assert ("walrus" not in world.texts()) == has_happened
    assert len(stores_holding(world, "walrus")) == len(stores_holding(world, "aardvark")) == 1
    separate(world, beta)
    assert memory_of(world, world.project) == (["aardvark"], [])
    assert memory_of(world, beta) == (["walrus"], ["walrus note"])


def test_merging_a_backup_from_before_the_split_does_not_mix_the_two_again(scripted, beta):
    world = scripted
    Claude(world).user("aardvark").save()
    Claude(world, cwd=beta).user("walrus").save()
    save(world, beta, "walrus note")
    world.texts()
    world.run("backup", world.home / "mixed.zip")
    separate(world, beta)
    world.run("merge", world.home / "mixed.zip")
    assert memory_of(world, world.project) == (["aardvark"], [])
    assert memory_of(world, beta) == (["walrus"], ["walrus note"])
