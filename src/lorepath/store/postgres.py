"""PostgreSQL, for agents on many machines. It runs the same SQL as SQLite, in the schema `lorepath`.

Writers queue on one advisory lock, so the log's order is the order of their commits. A connection that was
lost between transactions is made again; one lost inside a transaction is an error, never a silent retry.
"""

import re
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lorepath.errors import StoreError
from lorepath.store import schema
from lorepath.store.sqlite import APPLICATION_ID, Sqlite

try:
    import psycopg
except ImportError as error:
    raise StoreError(
        "PostgreSQL needs the `postgres` extra: pip install '.[postgres]' in Lorepath's folder."
    ) from error

_SCHEMA = "lorepath"
_CONNECT_SECONDS = 5
_RECONNECT_SECONDS = 10.0
_COPY_ROWS = 5000
_PLAIN_INSERT = re.compile(r"INSERT INTO (\w+) VALUES \([?, ]+\)")


@lru_cache(maxsize=1024)
def _translated(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")


def _storable(parameters: Sequence[Any]) -> list[Any]:
    """PostgreSQL's text cannot hold NUL, which a name or a query can."""
    return [each.replace("\0", "\ufffd") if type(each) is str and "\0" in each else each for each in parameters]


class Postgres:
    shared = True

    def __init__(self, address: str, wait_seconds: float) -> None:
        scheme, _, rest = address.partition("://")
        credentials, _, place = rest.rpartition("@")
        user, _, password = credentials.partition(":")
        passwords = [password, *re.findall(r"password=([^&]+)", rest)]
        self.location = f"{scheme}://{user + '@' if user and '?' not in user else ''}{place.partition('?')[0]}"
        self.column_types = {
            "key": "BIGINT PRIMARY KEY",
            "int": "BIGINT",
            "text": 'TEXT COLLATE "C"',
            "blob": "BYTEA",
            "clustered": "",
        }
        self._address, self._wait_seconds = address, wait_seconds
        # Its pieces too, because a password that is not escaped is cut up and quoted back as a host or a port.
        pieces = {
            piece
            for each in passwords
            for form in (each, unquote(each))
            for piece in (form, *re.split("[@/:?#%]", form))
        }
        self._secrets = sorted(filter(None, pieces), key=len, reverse=True)
        self._connection: psycopg.Connection[Any] | None = None
        self._was_reached = False

    def exists(self) -> bool:
        return True

    def begin(self, *, write: bool) -> None:
        start = (
            f"BEGIN; SELECT pg_advisory_xact_lock({APPLICATION_ID})"
            if write
            else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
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
                time.sleep(0.1)

    def commit(self) -> None:
        try:
            self._current().execute("COMMIT")
        except psycopg.Error as error:
            raise StoreError(f"{self._explained(error)} It is not known whether the write was stored.") from None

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

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        self.query(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        listed = [_storable(row) for row in rows]
        try:
            with self._current().cursor() as cursor:
                if len(listed) > 20 and (plain := _PLAIN_INSERT.fullmatch(sql)):
                    with cursor.copy(f"COPY {plain[1]} FROM STDIN".encode()) as copy:
                        for row in listed:
                            copy.write_row(row)
                elif listed:
                    cursor.executemany(_translated(sql).encode(), listed)
        except psycopg.Error as error:
            raise self._explained(error) from None

    def has_schema(self) -> bool:
        # The catalogue is read as a table, since a cached name could miss what another writer just created.
        sql = "SELECT 1 FROM pg_class c JOIN pg_namespace s ON s.oid = c.relnamespace WHERE nspname = ? AND relname = 'meta'"
        return bool(self.query(sql, (_SCHEMA,)))

    def claim(self) -> None:
        if not self.query("SELECT 1 FROM pg_namespace WHERE nspname = ?", (_SCHEMA,)):
            self.execute(f"CREATE SCHEMA {_SCHEMA}")

    def size(self) -> int:
        sql = "SELECT sum(pg_total_relation_size(c.oid)) FROM pg_class c WHERE relnamespace = ?::regnamespace AND relkind = 'r'"
        return int(self.query(sql, (_SCHEMA,))[0][0] or 0)

    def problems(self) -> list[str]:
        return []

    def scrub(self) -> None:
        """Rewrites the tables. The server's own WAL, replicas and backups are out of reach."""
        self.begin(write=False)
        tables = self.query("SELECT tablename FROM pg_tables WHERE schemaname = ? ORDER BY 1", (_SCHEMA,))
        self.rollback()
        for (table,) in tables:
            self.execute(f"VACUUM (FULL, ANALYZE) {_SCHEMA}.{table}")

    def backup(self, target: Path) -> None:
        """As an SQLite store, so that it opens anywhere."""
        from lorepath.store.log import replay

        copy = Sqlite(target, 0)
        try:
            self.begin(write=False)
            copy.begin(write=True)
            schema.migrate(copy)
            for table in schema.DURABLE_TABLES:
                copy.execute(f"DELETE FROM {table}")
                self.execute(f"DECLARE copying NO SCROLL CURSOR FOR SELECT * FROM {table}")
                while (
                    rows := self._current()
                    .execute(f"FETCH {_COPY_ROWS} FROM copying".encode(), prepare=False)
                    .fetchall()
                ):
                    copy.execute_many(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
                self.execute("CLOSE copying")
            replay(copy, copy)
            copy.commit()
        except BaseException as error:
            copy.close()
            target.unlink(missing_ok=True)
            raise self._explained(error) if isinstance(error, psycopg.Error) else error from None
        finally:
            copy.close()
            self.rollback()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _open(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            self._connection = psycopg.connect(
                self._address, autocommit=True, connect_timeout=_CONNECT_SECONDS, client_encoding="UTF8"
            )
            # Every statement is written for an index, and statistics lag behind a backfill.
            settings = (
                f"search_path = {_SCHEMA}",
                f"lock_timeout = {max(1, int(self._wait_seconds * 1000))}",
                "enable_seqscan = off",
                "jit = off",
            )
            self._connection.execute("; ".join(f"SET {each}" for each in settings).encode())
            self._was_reached = True
        return self._connection

    def _current(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            raise StoreError(f"The connection to {self.location} was lost. Nothing was written; try again.")
        return self._connection

    def _explained(self, error: psycopg.Error) -> StoreError:
        if isinstance(error, psycopg.errors.LockNotAvailable):
            return StoreError(f"The database {self.location} is held by a writer that has not finished. Try again.")
        cause = " ".join(str(error).partition("\n")[0].split())
        for secret in self._secrets:
            cause = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", cause)
        return StoreError(f"The database {self.location} cannot be used: {cause}.")
