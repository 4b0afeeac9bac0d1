"""Unpacked copies last as long as the process that made them, and no longer than the next run."""

import os
import subprocess
import sys

import pytest

from moorline.store import scratch

OWNER = """
import sys
from pathlib import Path
from moorline.store import scratch

data, target = map(Path, sys.argv[1:])
with scratch.folder(data, "merge") as inside, scratch.folder_beside(data, target) as beside:
    (inside / "copy.db").write_text("walrus")
    (beside / "copy.db").write_text("walrus")
    print("ready", flush=True)
    sys.stdin.read()
"""


def test_copies_stay_while_their_owner_lives_and_go_once_it_is_killed(tmp_path):
    data = tmp_path / "data"
    command = [sys.executable, "-c", OWNER, data, tmp_path / "backup.zip"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        assert owner.stdout.readline().strip() == b"ready"
        scratch.remove_strays(data)
        assert len(list(tmp_path.rglob("copy.db"))) == 2
        owner.kill()
        owner.wait()
    scratch.remove_strays(data)
    assert list(tmp_path.rglob("copy.db")) == []


@pytest.mark.posix
@pytest.mark.parametrize("command", ["merge", "restore"])
def test_any_command_removes_what_was_unpacked_for_a_question_never_answered(world, command):
    backup = world.home / "backup.zip"
    world.run("note", "add", "Walrus", "x")
    world.run("backup", backup)
    world.data = world.home / "fresh"
    world.env["MOORLINE_HOME"] = str(world.data)
    ours, theirs = os.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    arguments = [world.program, command, backup]
    with subprocess.Popen(arguments, cwd=world.project, env=world.env, **streams) as asking:
        os.close(theirs)
        shown = b""
        while b"y/N" not in shown:
            shown += os.read(ours, 4096)
        asking.kill()
    os.close(ours)
    assert world.files_holding("walrus")
    world.run("project", "list")
    assert world.files_holding("walrus") == []


def test_a_folder_is_no_stray_to_its_own_process(tmp_path):
    with scratch.folder(tmp_path, "restore") as folder:
        scratch.remove_strays(tmp_path)
        assert folder.is_dir()
    assert not folder.exists()


@pytest.mark.parametrize("name", [".merge-ab12cd34", ".restore-ab12cd34"])
def test_forgetting_removes_what_an_earlier_release_left(scripted, name):
    scripted.run("note", "add", "Walrus", "x")
    scripted.write(scripted.data / name / "theirs/notes.db", "walrus")
    scripted.run("forget", "note", "n1")
    assert scripted.files_holding("walrus") == []
