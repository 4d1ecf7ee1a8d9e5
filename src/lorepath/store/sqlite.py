"""The default engine: one owner-only SQLite file in WAL mode. A file that is not ours is never changed."""

import os
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from lorepath.core.errors import StoreError
from lorepath.readers.sqlite_address import sqlite_address
from lorepath.store.database import Database

APPLICATION_ID = 0x4C4F5245  # "LORE"
# Filling a large cache costs a one-off read more than it saves; a backfill gains from one.
_READ_CACHE_KB, _WRITE_CACHE_KB = 3000, 32_000
_RETRY_SECONDS = 0.005
# After holding the lock for long, a writer leaves it free until any that waits has looked again.
_LONG_WRITE_SECONDS, _TURN_SECONDS = 0.1, 2 * _RETRY_SECONDS
_UNSCRUBBED = "What was erased cannot be recalled, but is still on disk until `lorepath gc` has run."
_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "is not a Lorepath store. Name another file with --store",
    sqlite3.SQLITE_CORRUPT: "is damaged or cut short. Restore a backup, or try `lorepath doctor --rebuild`",
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full. Free some space and run this again",
    sqlite3.SQLITE_READONLY: "is read-only. Check the permissions of the file and its folder",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check the permissions of the file and its folder",
    sqlite3.SQLITE_BUSY: "is held by another process that has not finished. Try again when it has",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check the disk's free space and health",
}


class Sqlite(Database):
    """The SQLite engine."""

    shared = False

    def __init__(self, path: Path | None, wait_seconds: float) -> None:
        """Set up the engine for a file or, with no path, for a database in memory."""
        self.location = str(path or ":memory:")
        self.column_types = {
            "key": "INTEGER PRIMARY KEY",
            "int": "INTEGER",
            "text": "TEXT",
            "blob": "BLOB",
            "clustered": "WITHOUT ROWID",
        }
        self._path = path
        self._wait_seconds = wait_seconds
        self._connection: sqlite3.Connection | None = None
        self._writable = False
        self._frozen = False
        self._locked_at = self._next_turn = 0.0

    def exists(self) -> bool:
        if self._path is None or self._connection is not None:
            return True
        try:
            self._path.lstat()
        except OSError as error:
            # A store in a folder that cannot be entered must not pass for an empty one.
            return isinstance(error, PermissionError)
        return True

    def begin(self, *, write: bool) -> None:
        try:
            if self._frozen:
                self.close()
            connection = self._connection or self._connect(create=write)
            if write and not self._writable:
                self._execute_when_free(connection, "PRAGMA journal_mode = WAL")
                connection.execute(f"PRAGMA cache_size = -{_WRITE_CACHE_KB}")
                self._writable = True
            if write:
                self._take_lock(connection)
            else:
                self._execute_when_free(connection, "BEGIN")
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def commit(self) -> None:
        self.execute("COMMIT")
        if (now := time.monotonic()) - self._locked_at > _LONG_WRITE_SECONDS:
            self._next_turn = now + _TURN_SECONDS

    def rollback(self) -> None:
        if self._connection and self._connection.in_transaction:
            self.execute("ROLLBACK")

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        try:
            return self._open().execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            self._open().executemany(sql, rows)
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def has_schema(self) -> bool:
        return bool(self.query("PRAGMA application_id")[0][0] == APPLICATION_ID)

    def claim(self) -> None:
        self.execute(f"PRAGMA application_id = {APPLICATION_ID}")

    def size(self) -> int:
        return int(self.query("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0])

    def problems(self) -> list[str]:
        return [message for (message,) in self.query("PRAGMA integrity_check(10)") if message != "ok"]

    def scrub(self) -> None:
        try:
            self._execute_when_free(self._open(), "VACUUM")
        except sqlite3.Error as error:
            raise StoreError(f"{self._explained(error)} {_UNSCRUBBED}") from error
        # SQLite waits for readers here, but not for another process's checkpoint.
        deadline = time.monotonic() + self._wait_seconds
        while self.query("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() > deadline:
                raise StoreError(f"Another process is still reading {self.location}. {_UNSCRUBBED}")
            time.sleep(_RETRY_SECONDS)

    def backup(self, target: Path) -> None:
        """Copy the store to `target`. The copy appears under its name only when it is whole."""
        partial = target.with_name(f"{target.name}.partial")
        try:
            partial.unlink(missing_ok=True)
            _create_private(partial)
            with closing(sqlite3.connect(partial)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                self._open().backup(copy)
            partial.replace(target)
        except (sqlite3.Error, OSError) as error:
            with suppress(OSError):
                partial.unlink()
            cause = getattr(error, "strerror", error)
            raise StoreError(f"The backup {target} could not be written: {cause}.") from error

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._writable, self._frozen = None, False, False

    def _open(self) -> sqlite3.Connection:
        return self._connection or self._connect(create=False)

    def _connect(self, *, create: bool) -> sqlite3.Connection:
        if self._path is None:
            self._connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            return self._connection
        if os.path.isdir(self._path):
            raise StoreError(f"The store {self.location} is a folder. Name a file with --store.")
        if create and not os.path.exists(self._path):
            try:
                _create_private(self._path)
            except OSError as error:
                raise StoreError(f"The store {self.location} cannot be created: {error.strerror}.") from error
        address = sqlite_address(self._path.absolute())
        try:
            self._connection = self._connect_checked(f"{address}?mode=rw")
        except sqlite3.OperationalError as error:
            unwritable = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
            if create or not unwritable or os.path.exists(f"{self._path}-wal"):
                raise
            # In a read-only folder there can be no WAL index. Without a WAL, the file alone is the store.
            self._connection, self._frozen = self._connect_checked(f"{address}?immutable=1"), True
        return self._connection

    def _connect_checked(self, address: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            address, uri=True, timeout=self._wait_seconds, isolation_level=None, check_same_thread=False
        )
        try:
            whose = "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
            application, tables = self._execute_when_free(connection, whose).fetchone()
            # SQLite takes a file of one byte for an empty database, and would write over it.
            stub = self._path is not None and 0 < self._path.stat().st_size < 512
            if application != APPLICATION_ID and (application or tables or stub):
                raise StoreError(f"The file {self.location} {_REMEDIES[sqlite3.SQLITE_NOTADB]}.")
            for setting in ("synchronous = FULL", "secure_delete = ON", f"cache_size = -{_READ_CACHE_KB}"):
                connection.execute(f"PRAGMA {setting}")
            connection.execute("PRAGMA journal_size_limit = 16000000")
        except BaseException:
            connection.close()
            raise
        return connection

    def _take_lock(self, connection: sqlite3.Connection) -> None:
        """Take the write lock by polling.

        SQLite's own wait comes to look only ten times a second, and would miss the gaps in a backfill.
        """
        if (pause := self._next_turn - time.monotonic()) > 0:
            time.sleep(pause)
        connection.execute("PRAGMA busy_timeout = 0")
        try:
            self._execute_when_free(connection, "BEGIN IMMEDIATE")
            self._locked_at = time.monotonic()
        finally:
            connection.execute(f"PRAGMA busy_timeout = {int(min(self._wait_seconds, 86400) * 1000)}")

    def _execute_when_free(self, connection: sqlite3.Connection, sql: str) -> sqlite3.Cursor:
        """Run a statement, retrying while the database is busy.

        SQLite skips its own wait where that could deadlock, as when two processes create one store.
        """
        deadline = time.monotonic() + self._wait_seconds
        while True:
            try:
                return connection.execute(sql)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _explained(self, error: sqlite3.Error) -> StoreError:
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        return StoreError(f"The file {self.location} {remedy or f'cannot be used: {error}'}.")


def _create_private(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
