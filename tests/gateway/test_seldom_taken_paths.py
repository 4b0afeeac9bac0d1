"""The gateway keeps its promises on paths that its other tests do not take."""

import os
import shutil
import subprocess
import sys

import pytest

from moorline import processes
from moorline.gateway.projects.creation_time import creation_time
from tests.gateway.test_agents import hook, in_host
from tests.gateway.test_same_work import remember, titles


def test_forgetting_reaches_the_transient_history_of_a_handle_that_is_open(scripted, session):
    scripted.policy('allow_scripts = true\nhistory = "transient"')
    session.user("The word is quokkamuffin").agent("I will keep it.").save()
    with scripted.open() as memory:
        assert memory.recall.search("quokkamuffin")
        memory.forget.literal("quokkamuffin")
        assert not any("quokkamuffin" in event.text for event in memory.history.events())


def test_the_audit_log_keeps_a_busy_days_entries(world):
    with world.open() as memory:
        memory.notes.save("The walrus", "It sleeps.")
        for _ in range(200):
            memory.notes.get("n1")
        assert sum(entry["action"] == "read" for entry in memory.history.audit(limit=999)) == 200


@pytest.mark.posix
@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
def test_a_repository_that_is_restored_from_a_copy_keeps_its_memory(world, hashes):
    folder = world.home / "api"
    world.git("init", f"--object-format={hashes}", folder)
    world.git("commit", "--allow-empty", "-m", "Start", cwd=folder)
    remember(world, folder, "Of the api")
    copy = shutil.copytree(folder, world.home / "copy", copy_function=shutil.copy)
    shutil.rmtree(folder)
    copy.rename(folder)
    assert titles(world, folder) == ["Of the api"]


@pytest.mark.skipif(sys.platform != "linux", reason="it compares with GNU stat")
def test_a_folders_creation_time_is_the_one_that_the_system_reports(tmp_path):
    reported = subprocess.check_output(["stat", "--format=%W", tmp_path])
    assert creation_time(str(tmp_path)) // 10**9 == int(reported)


@pytest.mark.posix
def test_a_host_becomes_the_model_only_if_it_is_installed_and_only_until_it_changes(
    scripted, session
):
    session.user("The walrus sleeps on ice").agent("Noted.").save()
    question = ("ask", "Where does the walrus sleep?")
    assert (
        "claude is not on PATH"
        in scripted.run(*question, "--model", "claude-code", status=1).stderr
    )
    stand_in = scripted.write(scripted.root / "bin/claude", "#!/bin/sh\necho On ice\n")
    stand_in.chmod(0o755)
    scripted.run(*question, "--model", "claude-code", status=None)
    stand_in.write_text(f"#!/bin/sh\n: > {scripted.home}/ran\n")
    assert "has changed since it was trusted" in scripted.run(*question, status=1).stderr
    assert not (scripted.home / "ran").exists()


def test_trusting_a_model_command_that_is_missing_names_it_and_the_remedy(scripted):
    missing = (scripted.home / "no-such-model").as_posix()
    scripted.policy(f'allow_scripts = true\n[model]\ncommand = ["{missing}"]')
    error = scripted.run("trust", "--model", status=1).stderr
    assert "no-such-model" in error and "model.command" in error


def test_a_changed_note_has_the_date_of_the_change(world, monkeypatch):
    with world.open() as memory:
        monkeypatch.setattr("moorline.text.dates.now", lambda: "2025-01-01T00:00:00Z")
        memory.notes.save("The walrus", "It sleeps.")
        monkeypatch.setattr("moorline.text.dates.now", lambda: "2025-02-02T00:00:00Z")
        memory.notes.update("n1", content="It swims.")
        note = memory.notes.get("n1")
    assert (note.created, note.updated) == ("2025-01-01T00:00:00Z", "2025-02-02T00:00:00Z")


@pytest.mark.posix
def test_an_agent_is_still_known_after_days_and_one_that_has_ended_is_dropped(world):
    living = processes.find(os.getppid()).name
    ended = living + "0"  # an earlier process that had the same id
    records = [world.write(world.data / f"agents/{name}.agent.old", "") for name in (living, ended)]
    for record in records:
        os.utime(record, (0, 0))
    in_host(world, "true", served=[hook(world.project, "zcode")])
    assert [record.exists() for record in records] == [True, False]
