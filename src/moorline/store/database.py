"""Opening, migrating and guarding a SQLite file. No table is known here."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from moorline.errors import Busy, Damaged, Refused, StoreError, Unwritable
from moorline.files import private_folder
from moorline.limits import LOCK_SECONDS


class Format(NamedTuple):
    application_id: int
    migrations: tuple[
        str, ...
    ]  # the nth script takes a file from version n - 1 to n; released ones never change
    precious: bool  # fully synced at each commit, and backed up before a migration


class Database:
    """One connection. Driver errors leave this class as `StoreError`s."""

    def __init__(self, path: Path | None, format: Format, wait: float = LOCK_SECONDS) -> None:
        self.path, self.format, self.wait = path, format, wait
        with self._translated():
            if path and not path.exists():
                private_folder(path.parent)
                self._create(path)
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=wait, isolation_level=None
            )
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def _create(self, path: Path) -> None:
        """Build the file aside and link it into place, so that no process ever sees half of one."""
        draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
        draft.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
                connection.executescript(
                    f"PRAGMA journal_mode = OFF; BEGIN; {';'.join(self.format.migrations)};"
                    f"PRAGMA application_id = {self.format.application_id};"
                    f"PRAGMA user_version = {len(self.format.migrations)}; COMMIT; PRAGMA journal_mode = WAL"
                )
            os.link(draft, path)
        except FileExistsError:
            pass  # another process won the race
        finally:
            draft.unlink()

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
        self.run("PRAGMA secure_delete = ON")
        self.run("PRAGMA temp_store = MEMORY")
        if version < known:
            with self.transaction():
                version = self.value("PRAGMA user_version")  # another process may have been first
                if self.path and self.format.precious and version < known:
                    self._back_up(
                        self.path, self.path.with_name(f"{self.path.name}.v{version}.bak")
                    )
                for script in self.format.migrations[version:]:
                    for statement in script.split(";"):  # executescript would commit
                        self.run(statement)
                self.run(f"PRAGMA user_version = {max(version, known)}")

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
        """A consistent snapshot, safe while other processes write."""
        assert self.path
        self._back_up(self.path, target)

    def load(self, other: "Database") -> None:
        """Replace the whole content under SQLite's own locks, so that open connections stay sound."""
        deadline = time.monotonic() + self.wait

        def give_up_when_late(status: int, remaining: int, total: int) -> None:
            if status == sqlite3.SQLITE_BUSY and time.monotonic() > deadline:
                raise self._busy()

        with self._translated():
            other._connection.backup(self._connection, progress=give_up_when_late)

    def rows(self, sql: str, *parameters: object) -> list[Any]:
        try:  # not `_translated`: this is the hot path
            return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def run(self, sql: str, *parameters: object) -> None:
        self.rows(sql, *parameters)

    def value(self, sql: str, *parameters: object) -> Any:
        rows = self.rows(sql, *parameters)
        return rows[0][0] if rows else None

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._translated():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Take the write lock at once, since a lock upgrade fails without waiting. Inner calls join the outer."""
        if self._connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise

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
        """For bookkeeping that is not worth waiting for: skipped when another process is writing."""
        with self.waiting(0), suppress(Busy):
            yield

    def setting(self, key: str, default: Any = 0) -> Any:
        value = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if value is None else value

    def set(self, key: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value)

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
        match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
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
        return StoreError(f"{self.path}: {error}", "Run `moorline doctor`")

    def _busy(self) -> Busy:
        return Busy(f"{self.path} is in use by another process", "Try again in a moment")

    def _damaged(self, detail: str) -> Damaged:
        return Damaged(
            f"{self.path} is damaged: {detail}",
            "Run `moorline doctor --repair`, which sets it aside",
        )


def unwritable(path: object, detail: str | None) -> Unwritable:
    return Unwritable(
        f"{path} cannot be written: {detail}",
        "Free some disk space, or check the folder's permissions",
    )


def set_aside(path: Path) -> Path:
    """Rename a damaged database, with its WAL, to a name that nothing else has."""
    target = path.with_name(
        f"{path.name}.damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    )
    for suffix in ("-wal", "-shm", ""):
        if os.path.exists(f"{path}{suffix}"):
            os.rename(f"{path}{suffix}", f"{target}{suffix}")
    return target
