"""A WAL is used only where, and as, it is safe."""

import os
import sqlite3
from contextlib import closing

import pytest

from moorline.store import database, network
from moorline.store.database import Database, Format, statements

FORMAT = Format(1, (statements("CREATE TABLE t (x)"),), precious=False)
MEGABYTE = 2**20


def write(store, megabytes):
    with store.transaction():
        store.run("INSERT INTO t VALUES (zeroblob(?))", megabytes * MEGABYTE)


def mount(monkeypatch, folder, kind):
    device = folder.stat().st_dev
    table = folder / "mountinfo"
    table.write_text(f"36 25 {os.major(device)}:{os.minor(device)} / /a\\040b rw - {kind} s:/ rw\n")
    monkeypatch.setattr(network, "_MOUNTS", table)


@pytest.mark.posix
@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(
    ("kind", "mode"), [("nfs4", "delete"), ("fuse.sshfs", "delete"), ("btrfs", "wal")]
)
def test_a_store_on_a_network_folder_has_no_wal(tmp_path, monkeypatch, kind, mode, is_new):
    path = tmp_path / "a.db"
    if not is_new:
        Database(path, FORMAT).close()
    mount(monkeypatch, tmp_path, kind)
    with Database(path, FORMAT) as writer, writer.transaction():
        write(writer, 20)  # more than its cache holds
        with Database(path, FORMAT, wait=0) as reader:
            assert reader.value("PRAGMA journal_mode") == mode
            assert reader.value("SELECT count(*) FROM t") == 0


def test_every_checkpoint_shuts_writers_out_and_the_wal_stays_short(tmp_path, monkeypatch):
    path, connect, could_write = tmp_path / "a.db", database._connect, []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(connect(path, 0)) as rival:
                try:
                    could_write.append(bool(rival.execute("BEGIN IMMEDIATE")))
                except sqlite3.OperationalError:
                    could_write.append(False)

    def watched(*arguments):
        connection = connect(*arguments)
        connection.set_trace_callback(try_to_write)
        return connection

    monkeypatch.setattr(database, "_connect", watched)
    with Database(path, FORMAT) as store:
        assert store.value("PRAGMA wal_autocheckpoint") == 0
        for _ in range(13):
            write(store, 1)
            assert os.path.getsize(f"{path}-wal") < 6 * MEGABYTE
    assert could_write == [False] * 3
