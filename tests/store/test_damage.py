import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.needs import UNSHARE, require_namespace
from tests.support.server import serving
from tests.support.transcripts import Claude


@pytest.fixture
def stored(scripted, session):
    scripted.run("note", "add", "Precious", "A walrus note")
    session.user("A walrus event").save()
    scripted.run("sync")
    return scripted


def one_clear_line(reply, cause):
    assert cause in reply["systemMessage"]
    assert "\n" not in reply["systemMessage"]
    assert "unavailable" in reply["hookSpecificOutput"]["additionalContext"]


DAMAGE = {
    "empty": lambda raw: b"",
    "truncated": lambda raw: raw[:6_000],
    "overwritten": lambda raw: b"garbage!" * 999,
    "holed": lambda raw: raw[:8_192] + b"\xff" * (len(raw) - 20_480) + raw[-12_288:],
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_archive_never_takes_the_notes_down_and_is_set_aside(stored, damage):
    world, path = stored, stored.store / "history.db"
    path.write_bytes(damaged := damage(path.read_bytes()))
    text = world.hook()
    assert "Precious" in text
    assert "History is incomplete" in text
    assert [hit["pointer"] for hit in world.hits("walrus")] == ["n1"]
    world.run("note", "add", "Still", "possible")
    assert "is damaged" in world.run("doctor", status=1).stdout
    assert path.read_bytes() == damaged
    world.run("doctor", "--repair")
    assert [aside.read_bytes() for aside in world.store.glob("history.db.damaged-*[0-9a-f]")] == [
        damaged
    ]
    assert world.hits("event")[0]["pointer"] != "h1"


def test_damaged_notes_close_the_gateway_until_repaired_and_no_pointer_is_reused(stored):
    path = stored.store / "notes.db"
    path.write_bytes(damaged := path.read_bytes()[:6_000])
    one_clear_line(stored.reply(), "is damaged")
    assert path.read_bytes() == damaged
    assert "moorline restore" in stored.run("doctor", "--repair").stdout
    assert stored.run("note", "add", "New", "x").stdout == "Saved n2.\n"


def test_a_damaged_registry_is_rebuilt_from_the_projects_folders(stored):
    (stored.data / "registry.db").write_bytes(b"garbage!" * 999)
    one_clear_line(stored.reply(), "is damaged")
    stored.run("doctor", "--repair")
    assert "Precious" in stored.hook()


def test_indexes_are_rebuilt_without_changing_a_pointer(stored):
    before = stored.hits("walrus")
    for name, sql in (
        ("history.db", "INSERT INTO words (words) VALUES ('delete-all')"),
        ("history.db", "INSERT INTO passages (passages) VALUES ('delete-all')"),
        ("notes.db", "DELETE FROM words"),
    ):
        with closing(sqlite3.connect(stored.store / name)) as database, database:
            database.execute(sql)
    assert len(stored.hits("walrus")) < len(before)  # the loose scan still finds the event
    stored.run("doctor", "--repair")
    assert stored.hits("walrus") == before


@pytest.mark.parametrize("name", ["notes.db", "history.db", "../../registry.db"])
def test_a_newer_format_is_refused_untouched(stored, name):
    path = stored.store / name
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    one_clear_line(stored.reply(), "has format 99")
    stored.run("doctor", "--repair", status=1)
    assert path.read_bytes() == before


@pytest.mark.posix
@pytest.mark.parametrize("fault", ["read-only", "full"])
def test_a_store_that_cannot_be_written_gives_one_line_and_names_the_tool(stored, fault):
    require_namespace("--mount")
    data, copy = shlex.quote(str(stored.data)), shlex.quote(str(stored.root / "copy"))
    setup = {
        "read-only": f"mount --bind {data} {data} && mount -o remount,ro,bind {data}",
        "full": f"cp -a {data} {copy}; mount -t tmpfs -o size=1m tmpfs {data} "
        f"&& cp -a {copy}/. {data} && ! cat /dev/zero >{data}/fill",
    }[fault]
    script = f"""{setup} || exit 9
        echo '{{}}' | moorline hook claude-code || exit 8
        moorline note add New x
        rm -f {data}/fill; ! test -w {data} || moorline note list"""
    env = {**stored.env, "PATH": f"{stored.env['PATH']}:/usr/bin:/bin"}
    done = subprocess.run(
        [*UNSHARE, "--mount", "sh", "-c", script],
        cwd=stored.project,
        env=env,
        capture_output=True,
        text=True,
        check=True,
    )
    reply, *afterwards = done.stdout.splitlines()
    one_clear_line(json.loads(reply), "cannot be written")
    assert "use the MCP tool mem_save" in done.stderr
    assert afterwards == ['n1 (note): "Precious"'] * (fault == "full")


def test_backup_and_restore_while_a_server_runs_keep_forgotten_things_forgotten(stored):
    world, backup = stored, stored.home / "backup.zip"
    world.run("note", "add", "Regretted", "xylophonist")
    with serving(world) as tools:
        tools("mem_stats")
        world.run("backup", backup)
        assert "exists already" in world.run("backup", backup, status=1).stderr
        world.run("note", "edit", "n1", "--title", "Spoilt")
        world.run("forget", "note", "n2")
        world.run("forget", "event", "h1")
        tools("mem_save", title="Later", content="x")
        assert "before-restore" in world.run("restore", backup).stdout
        assert 'Notes\n  n1 note: "Precious", "A walrus note"\n## Compact' in tools("mem_context")
        assert tools("mem_save", title="Next", content="x") == "Saved n4."
    assert world.files_holding("xylophonist") == world.files_holding("walrus event") == []


def test_a_backup_restores_into_an_empty_home_and_a_bad_one_changes_nothing(stored, session):
    world, backup = stored, stored.home / "backup.zip"
    world.run("backup", backup)
    session.path.unlink()
    world.data = world.home / "fresh"
    world.env["MOORLINE_HOME"] = str(world.data)
    world.policy("allow_scripts = true")
    world.run("stats")
    assert (
        "not a sound moorline backup"
        in world.run("restore", world.write("cut.zip", backup.read_bytes()[:-99]), status=1).stderr
    )
    world.run("restore", backup)
    assert [hit["pointer"] for hit in world.hits("walrus")] == ["n1", "h1"]


CAPPED = [
    sys.executable,
    "-c",
    "import os, resource, sys; resource.setrlimit(resource.RLIMIT_AS, (400 << "
    "20,) * 2); os.execvp(sys.argv[1], sys.argv[1:])",
]


@pytest.mark.posix
@pytest.mark.parametrize(
    "arguments",
    [
        "note add T",
        "search -",
        "check -",
        "check HUGE",
        "forget literal",
        "import engram HUGE",
        "import HUGE",
        "hook codex",
        "install kimi",
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(scripted, arguments):
    huge = scripted.write(".kimi-code/mcp.json", "")
    with huge.open("r+b") as file:
        file.truncate(20 << 30)
        command = [*CAPPED, "moorline", *arguments.replace("HUGE", str(huge)).split()]
        done = subprocess.run(
            command,
            stdin=file,
            cwd=scripted.project,
            env=scripted.env,
            capture_output=True,
            text=True,
            check=False,
        )
    huge.unlink()
    assert done.returncode == (0 if "hook" in arguments else 1)
    assert "the limit of" in done.stdout + done.stderr


@pytest.mark.posix
def test_a_huge_transcript_is_read_in_bounded_memory(world):
    session = (
        Claude(world)
        .user(
            [
                {"type": "image", "source": {"data": "QUJD" * 2_500_000}},
                {"type": "text", "text": "Before"},
            ]
        )
        .save()
    )
    with session.path.open("r+b") as file:
        file.seek(1 << 30)
        file.write(b"\n" + Claude(world).user("After").bytes())
    assert world.json("sync", prefix=CAPPED)["events"] == 2
    assert "line over 32 MiB (1)" in world.run("doctor").stdout
    session.path.unlink()


def test_a_backup_brings_back_a_project_that_was_forgotten_whole_only_by_name(stored):
    stored.run("backup", stored.home / "backup.zip")
    stored.run("forget", "project")
    stored.run("restore", stored.home / "backup.zip")
    assert stored.files_holding("walrus") == []
    refusal = stored.run("restore", stored.home / "backup.zip", "--bring-back", "api", status=1)
    assert "holds no project" in refusal.stderr
    stored.run("restore", stored.home / "backup.zip", "--bring-back", "shop")
    assert [hit["pointer"] for hit in stored.hits("walrus")] == ["n1", "h1"]
