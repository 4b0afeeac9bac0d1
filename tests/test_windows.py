"""What is particular to Windows. tests/wine runs these, with the rest, under Wine."""

import json
import os
import subprocess
import zipfile

import pytest

from moorline import platforms
from tests.support.server import serving
from tests.support.transcripts import Claude, Codex

pytestmark = pytest.mark.skipif(not platforms.IS_WINDOWS, reason="it is not Windows")
CONSTRAINT = "Never run migrations against staging — Größe."


def test_selftest_passes(world):
    printed = world.run("selftest").stdout
    assert printed.count("\nok  ") == 7


def test_the_hook_gives_an_index_and_a_card_whatever_the_case_of_the_path(world):
    shouted = str(world.project).swapcase()
    session = Claude(world, cwd=shouted).user(CONSTRAINT)
    session.tool("Write", {"file_path": str(world.project / "src/ledger.py"), "content": "A = 1"})
    session.tool("PowerShell", {"command": "git.exe status"}, "On branch refunds")
    world.run("note", "add", "Walrus", "It has tusks.")
    assert "Walrus" in world.hook(cwd=shouted)
    card = world.card(session)
    assert CONSTRAINT in card
    assert "edited, newest first: src/ledger.py" in card


def test_codex_names_its_folder_as_a_url_or_with_the_long_path_prefix(world):
    session = Codex(world, cwd=f"\\\\?\\{world.project}").user(CONSTRAINT).save()
    meta = {
        "threadId": session.id,
        "codex/sandbox-state-meta": {"sandboxCwd": world.project.as_uri()},
    }
    with serving(world, "codex-mcp-client", cwd=world.home) as tools:
        assert CONSTRAINT in tools("mem_search", meta=meta, query="migrations")


def test_the_server_knows_its_session_by_the_process_that_ran_the_hook(world):
    for name, words in (("ours", CONSTRAINT), ("theirs", "Tidy the changelog")):
        Claude(world, id=name).user(words).agent("Noted.").compact().save()
    world.hook("resume", "ours", env={"CLAUDE_PID": str(os.getpid())})
    with serving(world, CLAUDE_PROJECT_DIR=str(world.project)) as tools:
        assert CONSTRAINT in tools("mem_context")


def test_a_backup_holds_every_store_and_is_restored(scripted, session):
    session.user(CONSTRAINT).save()
    scripted.run("sync")
    scripted.run("note", "add", "Walrus", "It has tusks.")
    scripted.run("backup", backup := scripted.home / "memory.zip")
    with zipfile.ZipFile(backup) as packed:
        assert {name.rpartition("/")[2] for name in packed.namelist()} == {
            "registry.db",
            "notes.db",
            "history.db",
        }
    scripted.run("note", "edit", "n1", "--content", "It has wings.")
    scripted.run("restore", backup)
    assert "tusks" in scripted.run("search", "walrus").stdout


def test_an_excluded_folder_may_be_given_with_its_drive_in_any_case(world):
    world.policy(f"exclude = ['{str(world.project).swapcase()}']")
    assert world.reply() == {}


def test_nul_is_not_a_terminal_to_confirm_on(world):
    world.run("note", "add", "Walrus", "It has tusks.")
    done = subprocess.run(
        [world.program, "forget", "note", "n1"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=world.project,
        env=world.env,
        check=False,
    )
    assert b"needs the user's confirmation" in done.stderr


def test_the_installed_plugin_and_hooks_run_with_no_sh(world):
    world.run("install", "qwen")
    plugin = world.data / "marketplace/adapters/plugin"
    assert not any("launch.sh" in path.read_text() for path in plugin.glob("c*/*.json"))
    for file in ("claude-code/hooks.json", "codex/hooks.json", world.home / ".qwen/settings.json"):
        hook = json.loads((plugin / file).read_bytes())["hooks"]["SessionStart"][0]["hooks"][0]
        command = [hook["command"], *hook["args"]] if "args" in hook else hook["command"]
        done = subprocess.run(
            command,
            shell="args" not in hook,
            input=b"{}",
            capture_output=True,
            cwd=world.project,
            env=world.env,
            check=True,
        )
        assert b"moorline memory for shop" in done.stdout
    assert str(world.program).lower() in (world.data / "trust/executable").read_text().lower()


def test_a_hook_runs_from_a_folder_with_a_space_in_its_name(world):
    program = world.write("My Tools/moorline.exe", world.program.read_bytes())
    command = platforms.for_a_hook([str(program), "hook", "codex"])
    done = subprocess.run(
        command,
        shell=True,
        input=b"{}",
        capture_output=True,
        cwd=world.project,
        env=world.env,
        check=True,
    )
    assert b"moorline memory for shop" in done.stdout
