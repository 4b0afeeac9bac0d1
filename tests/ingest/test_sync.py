import itertools
import os
import subprocess

from moorline.hosts import jsonl
from moorline.ingest import sync
from moorline.operations import index_process
from moorline.store.index_writer import Indexes
from tests.support.transcripts import Claude, Codex


def test_a_long_sync_indexes_in_a_second_process_and_loses_nothing(world, monkeypatch):
    monkeypatch.setattr(index_process, "_WORTH_IT_SECONDS", -1)
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1]
    )
    for number in range(3):
        Claude(world).user(f"walrus{number}").save()
    with world.open() as memory:

        def wait_for_the_helper(stage, done, total):
            index = Indexes(memory._access.archive)
            while stage == "Reading transcripts" and index.through() < done:
                assert started[0].poll() is None

        assert memory.history.sync(progress=wait_for_the_helper).events == 3
        assert [len(memory.recall.search(f"walrus{number}")) for number in range(3)] == [1, 1, 1]
    assert [process.returncode for process in started] == [0]


def test_a_sync_cut_off_by_its_deadline_goes_on_where_it_stopped(world, session, monkeypatch):
    said = [f"Request {number}" for number in range(9)]
    for text in said:
        session.user(text)
    session.save()
    with world.open() as memory, monkeypatch.context() as patch:
        # A second passes at each look.
        patch.setattr(sync.time, "monotonic", itertools.count().__next__)
        counts = [memory.history.stats().events for _ in range(2)]
    assert 0 < counts[0] < counts[1] < 9
    assert world.texts() == said


def test_sync_all_archives_each_project_into_its_own_store(world, session):
    session.user("Of the shop").save()
    Claude(world, cwd=world.repository("api")).user("Of the api").save()
    Claude(world, cwd="/gone").user("Of nowhere").save()
    assert world.json("sync", "--all", cwd=world.home)["events"] == 2
    assert [project["name"] for project in world.json("project", "list")["projects"]] == [
        "api",
        "shop",
    ]
    assert world.texts() == ["Of the shop"]


def test_another_projects_rollout_is_opened_once_and_its_folder_is_on_no_file(world, monkeypatch):
    other = Codex(world, cwd=world.repository("aardvark")).user("Theirs").save()
    own = Codex(world).user("Ours").save()
    for folder in (world.home / ".codex").rglob("*"):
        os.utime(folder, (1e9, 1e9))
    assert [event.text for event in world.events()] == ["Ours"]
    assert world.files_holding("aardvark") == []

    opened = []
    head = jsonl.head
    monkeypatch.setattr(jsonl, "head", lambda path, count: opened.append(path) or head(path, count))
    own.user("More").save()
    Codex(world).user("New").save()
    assert {event.text for event in world.events()} == {"Ours", "More", "New"}
    assert opened
    assert str(other.path) not in opened

    (world.data / "catalog.db").write_bytes(b"garbage" * 1_000)
    own.user("Still").save()
    assert "Still" in [event.text for event in world.events()]
