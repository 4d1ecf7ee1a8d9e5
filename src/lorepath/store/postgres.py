"""PostgreSQL, for agents on many machines. It runs the same SQL as SQLite, in the schema `lorepath`.

Writers queue on one advisory lock, so the log's order is the order of their commits. A connection that was
lost between transactions is made again; one lost inside a transaction is an error, never a silent retry.
"""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from lorepath.core.errors import StoreError
from lorepath.store import schema
from lorepath.store.database import Database, placeholders
from lorepath.store.log import replay
from lorepath.store.sqlite import APPLICATION_ID, Sqlite

try:
    import psycopg

    from lorepath.store import postgres_address
except ImportError as error:
    raise StoreError(
        "PostgreSQL needs the `postgres` extra: pip install '.[postgres]' in Lorepath's folder."
    ) from error

_SCHEMA = "lorepath"
_RECONNECT_SECONDS = 10.0
_RETRY_SECONDS = 0.1
_FETCH_ROWS = 5000
_WORTH_A_COPY = 20
# The address can override these. With keepalives, a server that has vanished is noticed within a minute.
_DEFAULTS = {
    "application_name": "lorepath",
    "connect_timeout": "5",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
}
_SESSION = f"""
SET search_path = {_SCHEMA};
-- Every statement is written for an index, and statistics lag behind a backfill.
SET enable_seqscan = off; SET jit = off;
-- A client that has vanished must not keep the write lock for hours.
SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
-- A write is acknowledged only once it is on the server's disk.
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
# Under a stricter level, which a server may have as its default, the snapshot would be older than the lock.
_BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({APPLICATION_ID})"
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_TABLES = f"FROM pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace WHERE nspname = '{_SCHEMA}' AND relkind = 'r'"
_UNSCRUBBED = "What was erased cannot be recalled, but is still on the server's disk until `lorepath gc` has run"
_PLAIN_INSERT = re.compile(r"INSERT INTO (\w+) VALUES \([?, ]+\)")


@lru_cache(maxsize=1024)
def _translated(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")


def _storable(parameters: Sequence[Any]) -> list[Any]:
    """Return the parameters with NUL replaced, which a name or a query can hold and PostgreSQL's text cannot."""
    return [each.replace("\0", "\ufffd") if type(each) is str and "\0" in each else each for each in parameters]


class Postgres(Database):
    """The PostgreSQL engine."""

    shared = True

    def __init__(self, url: str, wait_seconds: float) -> None:
        given = postgres_address.parse(url)
        self.location = postgres_address.location(given)
        self.column_types = {
            "key": "BIGINT PRIMARY KEY",
            "int": "BIGINT",
            "text": 'TEXT COLLATE "C"',
            "blob": "BYTEA",
            "clustered": "",
        }
        self._parameters: dict[str, Any] = _DEFAULTS | given | {"client_encoding": "UTF8"}
        self._wait_seconds = wait_seconds
        self._connection: psycopg.Connection[Any] | None = None
        self._was_reached = False

    def exists(self) -> bool:
        return True

    def begin(self, *, write: bool) -> None:
        start = _BEGIN_WRITE if write else _BEGIN_READ
        deadline = time.monotonic() + min(self._wait_seconds, _RECONNECT_SECONDS)
        while True:
            try:
                self._open().execute(start.encode())
                return
            except psycopg.Error as error:
                lost = self._connection is None or self._connection.closed
                self.close()
                # Nothing has been done yet, so trying again is safe. A server that restarts is soon back.
                if not (lost and self._was_reached and time.monotonic() < deadline):
                    raise self._explained(error) from None
                time.sleep(_RETRY_SECONDS)

    def commit(self) -> None:
        try:
            outcome = self._current().execute("COMMIT").statusmessage
        except psycopg.Error as error:
            raise StoreError(
                f"The database {self.location} did not confirm the write: {_cause(error)}. "
                "It may or may not be stored, so look before you repeat it."
            ) from None
        if outcome != "COMMIT":  # After a failed statement, the server answers COMMIT by rolling back.
            raise StoreError(f"The database {self.location} refused part of the write, so none of it was stored.")

    def rollback(self) -> None:
        try:
            if self._connection:
                self._connection.execute("ROLLBACK")
        except psycopg.Error:
            self.close()  # The server rolls back when the connection goes.

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        try:
            cursor = self._current().execute(_translated(sql).encode(), _storable(parameters), binary=True)
            return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            raise self._explained(error) from None

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        listed = [_storable(row) for row in rows]
        try:
            with self._current().cursor() as cursor:
                if len(listed) > _WORTH_A_COPY and (plain := _PLAIN_INSERT.fullmatch(sql)):
                    with cursor.copy(f"COPY {plain[1]} FROM STDIN".encode()) as copy:
                        for row in listed:
                            copy.write_row(row)
                elif listed:
                    cursor.executemany(_translated(sql).encode(), listed)
        except psycopg.Error as error:
            raise self._explained(error) from None

    def has_schema(self) -> bool:
        # The catalogue is read as a table, since a cached name could miss what another writer just created.
        return bool(self.query(f"SELECT 1 {_TABLES} AND relname = 'meta'"))

    def claim(self) -> None:
        if not self.query("SELECT 1 FROM pg_namespace WHERE nspname = ?", (_SCHEMA,)):
            self.execute(f"CREATE SCHEMA {_SCHEMA}")

    def size(self) -> int:
        return int(self.query(f"SELECT sum(pg_total_relation_size(c.oid)) {_TABLES}")[0][0] or 0)

    def problems(self) -> list[str]:
        return []

    def scrub(self) -> None:
        """Rewrite the tables to clear deleted data. The server's own WAL, replicas and backups are out of reach."""
        self.begin(write=False)
        try:
            tables = dict(self.query(f"SELECT relname, pg_has_role(relowner, 'USAGE') {_TABLES}"))
        finally:
            self.rollback()
        ours = [name for name in (*schema.DURABLE_TABLES, *schema.PROJECTED_TABLES, "file_words") if name in tables]
        if not all(tables[name] for name in ours):  # VACUUM would pass over them with a mere warning.
            raise StoreError(f"{_UNSCRUBBED} as the role that owns the tables in {self.location}.")
        try:
            for name in ours:
                self.execute(f"VACUUM (FULL, ANALYZE) {name}")
        except StoreError as error:
            raise StoreError(f"{error} {_UNSCRUBBED}.") from None

    def backup(self, target: Path) -> None:
        """Write a backup as an SQLite store, so that it opens anywhere. It appears under its name only when whole."""
        partial = target.with_name(f"{target.name}.partial")
        try:
            partial.unlink(missing_ok=True)
            self.begin(write=False)
            with closing(Sqlite(partial, 0)) as copy:
                self._copy_into(copy)
            partial.replace(target)
        except OSError as error:
            raise StoreError(f"The backup {target} could not be written: {error.strerror}.") from error
        finally:
            self.rollback()
            with suppress(OSError):
                partial.unlink()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _copy_into(self, copy: Sqlite) -> None:
        copy.begin(write=True)
        schema.migrate(copy)
        for table in schema.DURABLE_TABLES:
            copy.execute(f"DELETE FROM {table}")
            for rows in self._pages_of(table):
                copy.execute_many(f"INSERT INTO {table} VALUES ({placeholders(rows[0])})", rows)
        replay(copy, copy)
        copy.commit()

    def _pages_of(self, table: str) -> Iterator[list[tuple[Any, ...]]]:
        try:
            with self._current().cursor("copying", binary=True) as cursor:
                cursor.execute(f"SELECT * FROM {table}".encode())
                while rows := cursor.fetchmany(_FETCH_ROWS):
                    yield rows
        except psycopg.Error as error:
            raise self._explained(error) from None

    def _open(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            self._connection = psycopg.connect(autocommit=True, **self._parameters)
            patience = max(1, int(self._wait_seconds * 1000))
            self._connection.execute(f"SET lock_timeout = {patience}; {_SESSION}".encode())
            self._was_reached = True
        return self._connection

    def _current(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            raise StoreError(f"The connection to {self.location} was lost. Nothing was written; try again.")
        return self._connection

    def _explained(self, error: psycopg.Error) -> StoreError:
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return StoreError(f"The database {self.location} is held by a client that has not finished. Try again.")
        # To a role without rights on the schema, its tables seem not to exist.
        if isinstance(error, psycopg.errors.InsufficientPrivilege | psycopg.errors.UndefinedTable):
            remedy = "Use the role that made the store, or one with its rights. If this is one, run `lorepath doctor`."
        elif self._was_reached:
            remedy = "Check the server, and try again."
        else:
            remedy = "Check the address and the password, and that the server is running."
        return StoreError(f"The database {self.location} cannot be used: {_cause(error)}. {remedy}")


def _cause(error: psycopg.Error) -> str:
    """Return only the first line of the error, since the details can quote stored text."""
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")
