"""This module opens, migrates and guards a SQLite file. No table is known here."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from moorline.errors import Busy, Damaged, Refused, StoreError, Unwritable
from moorline.files import private_folder
from moorline.limits import LOCK_SECONDS
from moorline.store import network
from moorline.store.settings import Setting, Value

Migration = Callable[["Database"], None]

_WAL_BYTES = 4 * 1024 * 1024  # about where SQLite would start a checkpoint by itself


class Format(NamedTuple):
    application_id: int
    # The nth takes a file from version n - 1 to n, inside a transaction. Released ones never
    # change.
    migrations: tuple[Migration, ...]
    precious: bool  # fully synced at each commit, and backed up before a migration


class Witness(NamedTuple):
    """A witness is told how a transaction ends. If `committing` raises, it is rolled back."""

    committing: Callable[[], None]
    rolled_back: Callable[[BaseException], None]


def statements(*sql: str) -> Migration:
    def migrate(database: "Database") -> None:
        for statement in sql:
            database.run(statement)

    return migrate


class Database:
    """A database is one connection. Driver errors leave this class as `StoreError`s."""

    def __init__(self, path: Path | None, format: Format, wait: float = LOCK_SECONDS) -> None:
        self.path, self.format, self.wait = path, format, wait
        self._witnesses: list[Witness] = []
        with self._translated():
            self._is_remote = bool(path and network.holds(private_folder(path.parent)))
            if path and not path.exists():
                self._create(path)
            self._connection = _connect(path or ":memory:", wait)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _create(self, path: Path) -> None:
        """Build the file aside and move it into place, so that no process ever sees half of one."""
        draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
        draft.touch(mode=0o600)
        try:
            self._connection = _connect(draft, self.wait)
            with closing(self._connection):
                self.run("PRAGMA journal_mode = OFF")
                self.run("PRAGMA synchronous = OFF")
                with self.transaction():
                    self._migrate_from(0)
                    self.run(f"PRAGMA application_id = {self.format.application_id}")
                self.run("PRAGMA synchronous = FULL")  # so the last write takes all to the disk
                if self._is_remote:
                    self.run("PRAGMA journal_mode = DELETE")
                    self.run(f"PRAGMA application_id = {self.format.application_id}")  # that write
                else:
                    self.run("PRAGMA journal_mode = WAL")
            _put_in_place(draft, path, self.wait)
        finally:
            draft.unlink(missing_ok=True)

    def _migrate_from(self, version: int) -> None:
        for number, migration in enumerate(self.format.migrations[version:], version + 1):
            migration(self)
            self.run(f"PRAGMA user_version = {number}")

    def _migrate(self) -> None:
        known = len(self.format.migrations)
        version = self.value("PRAGMA user_version")
        if self.path and self.value("PRAGMA application_id") != self.format.application_id:
            raise self._damaged("it is not a moorline database of this kind")
        if version > known:
            raise Refused(
                "format",
                f"{self.path} has format {version}, and this moorline knows up to {known}",
                "Restart the agent's session if you just upgraded; otherwise upgrade moorline",
            )
        self.run(f"PRAGMA synchronous = {'FULL' if self.format.precious else 'NORMAL'}")
        self.run(f"PRAGMA fullfsync = {self.format.precious}")  # macOS's fsync stops at the drive
        self.run("PRAGMA secure_delete = ON")
        self.run("PRAGMA temp_store = MEMORY")
        self.run("PRAGMA cache_size = -16000")  # in KiB; a search walks the same lists many times
        self._choose_journal()
        if version < known:
            with self.transaction():
                version = self.value("PRAGMA user_version")  # another process may have been first
                if self.path and self.format.precious and version < known:
                    self._back_up(
                        self.path, self.path.with_name(f"{self.path.name}.v{version}.bak")
                    )
                self._migrate_from(version)

    def _choose_journal(self) -> None:
        """A file never goes back to a WAL, since a share is local to the machine that serves it."""
        self.run("PRAGMA wal_autocheckpoint = 0")  # `_checkpoint` does it
        self.run(f"PRAGMA journal_size_limit = {_WAL_BYTES}")
        if self._is_remote:
            self.run("PRAGMA journal_mode = DELETE")
        if self.value("PRAGMA journal_mode") == "delete":
            self.run("PRAGMA synchronous = FULL")  # with less, a power cut can damage this kind
            self.run("PRAGMA cache_spill = OFF")  # so that readers wait only for the commit itself

    def _checkpoint(self) -> None:
        """Copy a long WAL into the file, while no other connection can write.

        Before SQLite 3.51.3, 3.50.7 and 3.44.6, a checkpoint that runs just as a writer starts the
        WAL afresh can lose pages: https://sqlite.org/wal.html#walresetbug. SQLite's automatic one
        takes no write lock. The one that it runs as the last connection closes locks the file.
        """
        # What was committed is safe in the WAL, so a failure is left for the next commit to mend.
        with suppress(OSError, StoreError, sqlite3.Error):
            if not self.path or os.path.getsize(f"{self.path}-wal") <= _WAL_BYTES:
                return
            with self.waiting(0):
                self.run("BEGIN IMMEDIATE")
            try:
                # A second connection, because one that is in a transaction cannot do it.
                with closing(_connect(self.path, 0)) as copier:
                    copier.execute(f"PRAGMA fullfsync = {self.format.precious}")
                    copier.execute("PRAGMA wal_checkpoint(PASSIVE)")
            finally:
                self._connection.rollback()

    def _back_up(self, path: Path, target: Path) -> None:
        target.unlink(missing_ok=True)
        target.touch(mode=0o600)
        # A second connection, because SQLite will not copy from one that holds the write lock.
        with (
            self._translated(),
            closing(sqlite3.connect(path)) as source,
            closing(sqlite3.connect(target)) as copy,
        ):
            source.backup(copy)

    def copy_to(self, target: Path) -> None:
        """Writes a consistent snapshot, even while other processes write."""
        assert self.path
        self._back_up(self.path, target)

    def load(self, other: "Database") -> None:
        """Replace the whole content under SQLite's own locks, so that connections stay sound."""
        deadline = time.monotonic() + self.wait

        def give_up_when_late(status: int, remaining: int, total: int) -> None:
            if status == sqlite3.SQLITE_BUSY and time.monotonic() > deadline:
                raise self._busy()

        with self._translated():
            other._connection.backup(self._connection, progress=give_up_when_late)
        self._checkpoint()

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        try:  # not `_translated`: this is the hot path
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    def insert(self, table: str, verb: str = "INSERT", /, **row: object) -> None:
        """Adds a row, given by column name. `verb` may be such as "INSERT OR IGNORE"."""
        places = ", ".join("?" * len(row))
        self.run(f"{verb} INTO {table} ({', '.join(row)}) VALUES ({places})", *row.values())

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def many(self, sql: str, rows: Iterable[Sequence[object] | dict[str, object]]) -> None:
        with self._translated():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Take the write lock at once, since a lock upgrade fails without waiting.

        Inner calls join the outer.
        """
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            for witness in self._witnesses:
                witness.committing()
            self.run("COMMIT")
        except BaseException as error:
            self._connection.rollback()
            for witness in self._witnesses:
                witness.rolled_back(error)
            raise
        finally:
            self._witnesses.clear()
        self._checkpoint()

    def tell(self, witness: Witness) -> None:
        """Tell `witness` how the outermost of the open transactions ends."""
        self._witnesses.append(witness)

    @contextmanager
    def waiting(self, seconds: float) -> Iterator[None]:
        """Wait only this long for a lock."""
        before = self.value("PRAGMA busy_timeout")
        self.run(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        try:
            yield
        finally:
            self.run(f"PRAGMA busy_timeout = {before}")

    @contextmanager
    def if_free(self) -> Iterator[None]:
        """Skips bookkeeping that is not worth waiting for, if another process writes."""
        with self.waiting(0), suppress(Busy):
            yield

    def setting(self, setting: Setting[Value]) -> Value:
        stored: Value | None = self.value("SELECT value FROM settings WHERE key = ?", setting.key)
        return setting.default if stored is None else stored

    def set(self, setting: Setting[Value], value: Value) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", setting.key, value)

    def raise_to(self, setting: Setting[Value], value: Value) -> None:
        """Move a high-water mark up, never down."""
        if value > self.setting(setting):
            with self.transaction():
                self.set(setting, max(value, self.setting(setting)))

    def check(self) -> None:
        if (verdict := self.value("PRAGMA integrity_check(1)")) != "ok":
            raise self._damaged(" ".join(verdict.split()))

    def scrub(self) -> None:
        """Leave no deleted byte in the file or its WAL."""
        self.run("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise self._busy()

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._explain(error) from error
        except OSError as error:
            raise unwritable(self.path, error.strerror) from error

    def _explain(self, error: sqlite3.Error) -> StoreError:
        match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_MISUSE) & 0xFF:
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
                return self._busy()
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return self._damaged(str(error))
            case (
                sqlite3.SQLITE_FULL
                | sqlite3.SQLITE_READONLY
                | sqlite3.SQLITE_CANTOPEN
                | sqlite3.SQLITE_IOERR
            ):
                return unwritable(self.path, str(error))
        if isinstance(error, sqlite3.OperationalError) and not hasattr(error, "sqlite_errorcode"):
            return self._damaged(str(error))  # stored text that is not UTF-8
        return StoreError(f"{self.path}: {error}", "Run `moorline doctor`")

    def _busy(self) -> Busy:
        return Busy(f"{self.path} is in use by another process", "Try again in a moment")

    def _damaged(self, detail: str) -> Damaged:
        return Damaged(
            f"{self.path} is damaged: {detail}",
            "Run `moorline doctor --repair`, which sets it aside",
        )


def _connect(path: Path | str, wait: float) -> sqlite3.Connection:
    # `Memory` may be used from any thread; it takes a lock around each operation.
    return sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)


def _put_in_place(draft: Path, path: Path, wait: float) -> None:
    """Rename unless another process has won the race. Not every file system has hard links."""
    lock = path.with_name(".creating")
    lock.touch(mode=0o600)
    with closing(_connect(lock, wait)) as turn:
        turn.execute("BEGIN EXCLUSIVE")
        if not path.exists():
            draft.rename(path)


def unwritable(path: object, detail: str | None) -> Unwritable:
    folder = os.path.dirname(str(path))
    if os.path.isdir(folder) and not os.access(folder, os.W_OK):
        return Unwritable(
            f"{path} cannot be written: its folder is read-only for this process",
            "Even a read is logged, so moorline needs permission to write there",
        )
    return Unwritable(
        f"{path} cannot be written: {detail}",
        "Free some disk space, or check the folder's permissions",
    )


def set_aside(path: Path) -> Path:
    """Rename a damaged database, with its WAL, to a name that nothing else has."""
    target = path.with_name(
        f"{path.name}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    )
    for suffix in ("-wal", "-shm", "-journal", ""):
        if os.path.exists(f"{path}{suffix}"):
            os.rename(f"{path}{suffix}", f"{target}{suffix}")
    return target
