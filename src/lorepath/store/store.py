"""A store: transactions over one database, safe to share between threads.

Reading never creates or changes the store, and a write is reported only after its commit.
"""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from lorepath.core.errors import InputError, StoreError
from lorepath.store import schema
from lorepath.store.database import Database, Transaction
from lorepath.store.log import Log
from lorepath.store.sqlite import Sqlite

WAIT_SECONDS = 120.0
_P = ParamSpec("_P")
_T = TypeVar("_T")
# Taken for a path, one of these would become a file named after its password.
_MEANT_AS_AN_ADDRESS = re.compile(r"://|^postgres(ql)?:|\b(password|dbname) *=|^[^/\\:]+:[^/\\]*@", re.IGNORECASE)


def connect(address: str | Path | None, wait_seconds: float = WAIT_SECONDS) -> Database:
    if address is None or address == ":memory:":
        return Sqlite(None, wait_seconds)
    text = str(address)
    if text.startswith(("postgresql://", "postgres://")):
        from lorepath.store.postgres import Postgres

        return Postgres(text, wait_seconds)
    if scheme := re.match(r"([\w+.-]+)://", text):
        raise StoreError(f"A store is a file or a postgresql:// address, and not {scheme[1]}://.")
    if _MEANT_AS_AN_ADDRESS.search(text):
        raise StoreError("A store is a file or a postgresql:// address. This is neither, and may hold a password.")
    return Sqlite(Path(address).expanduser().absolute(), wait_seconds)


def refuse_address(path: Path) -> None:
    """Raise `InputError` if a database's address was given as a file's name, since that name would be printed."""
    if re.search(r"postgres(ql)?:[/\\]", str(path)):
        raise InputError("This needs a file, and was given a database's address. Name the database with --store.")


def location_of(tx: Transaction) -> str:
    return tx.db.location


def migration_backups(tx: Transaction) -> list[Path]:
    """Return the copies that Lorepath made unasked before it changed this store's format, whole or cut short."""
    if tx.db.shared:
        return []
    formats, endings = range(1, len(schema.MIGRATIONS)), ("", ".partial", "-wal", "-shm")
    names = (Path(_backup_name(tx.db, number) + ending) for number in formats for ending in endings)
    return [each for each in names if each.exists()]


def _backup_name(db: Database, stored: int) -> str:
    return f"{db.location}.format-{stored}.backup"


class Snapshot(NamedTuple):
    """A read with no view over it, for named queries that show no remembered text."""

    db: Database


class Store:
    """One database, with its transactions and the caches that follow its log."""

    def __init__(self, db: Database, address: str = "") -> None:
        self.db, self.location, self.shared, self.exists = db, db.location, db.shared, db.exists
        self.address = address if db.shared else db.location
        """What `connect` takes to open the store again. Unlike `location`, it may hold a password."""
        self.cache: dict[Any, Any] = {}
        """A cache for what readers work out from the store. It is emptied whenever the log has moved."""
        self.lasting_cache: dict[Any, Any] = {}
        """A cache for values that carry their own version. It is emptied when the projections are rebuilt."""
        self._lock = threading.RLock()
        self._active: Database | None = None
        self._log: Log | None = None
        self._state: dict[str, str] = {}
        self._empty: Store | None = None
        self._condition: Callable[[], None] | None = None
        self._closed = False

    def ask(self, query: Callable[Concatenate[Transaction, _P], _T], *values: _P.args, **named: _P.kwargs) -> _T:
        """Run one named query in a snapshot."""
        with self.reading() as snapshot:
            return query(snapshot, *values, **named)

    def size(self) -> int:
        return self.ask(lambda tx: tx.db.size() if tx.db is self.db else 0)

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        """Open one snapshot. Inside a write, the snapshot sees what that has written so far."""
        with self._lock:
            if self._active:
                if self._log and self._log.flush():
                    self.cache.clear()
                yield Snapshot(self._active)
                return
            db = self._active = self._begin_read()
            try:
                yield Snapshot(db)
            finally:
                self._active = None
                db.rollback()

    @contextmanager
    def writing(self) -> Iterator[Log]:
        """Open one write transaction, which is all or nothing. A nested one joins it."""
        with self._lock:
            if self._log:
                yield self._log
                return
            assert self._active is None, "a write cannot start inside a read"
            try:
                self._begin_write()
                self._active, self._log = self.db, Log(self.db)
                if condition := self._condition:
                    self._condition = None
                    condition()
                yield self._log
                self._log.flush()
                self.db.commit()
            except BaseException:
                self.lasting_cache.clear()
                self.db.rollback()
                raise
            finally:
                self._active = self._log = None
                self.cache.clear()

    @contextmanager
    def with_precondition(self, condition: Callable[[], None]) -> Iterator[None]:
        """Make the first write in this block call `condition`, which may raise, once it holds the write lock."""
        with self._lock:
            self._condition = condition
            try:
                yield
            finally:
                self._condition = None

    def scrub(self) -> None:
        with self._lock:
            self.db.scrub()

    def backup(self, target: Path) -> None:
        with self._lock:
            self.db.backup(target)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.db.close()
            if self._empty:
                self._empty.close()

    def _begin_read(self) -> Database:
        self._refuse_if_closed()
        if self.db.exists():
            self.db.begin(write=False)
            try:
                if schema.format_of(self.db):
                    self._drop_outdated_caches()
                    return self.db
            except BaseException:
                self.db.rollback()
                raise
            self.db.rollback()
        if self._empty is None:
            self._empty = Store(connect(None))
            with self._empty.writing():
                pass
        return self._empty.db

    def _begin_write(self) -> None:
        self._refuse_if_closed()
        self.db.begin(write=True)
        stored = schema.format_of(self.db)
        if stored < len(schema.MIGRATIONS):
            if stored and not self.db.shared:
                self._back_up_before_migrating(stored)
            schema.migrate(self.db)
        self._drop_outdated_caches()

    def _back_up_before_migrating(self, stored: int) -> None:
        # Another connection makes the copy, while this one's lock keeps the store still.
        target = Path(_backup_name(self.db, stored))
        reader = connect(self.db.location)
        try:
            reader.backup(target)
        finally:
            reader.close()
        schema.set_meta(self.db, f"backup:{target}", schema.get_meta(self.db, "seq", "0"))

    def _drop_outdated_caches(self) -> None:
        state = dict(self.db.query("SELECT name, value FROM meta WHERE name IN ('seq', 'epoch', 'vectors')"))
        if state != self._state:
            self.cache.clear()
            if state.get("epoch") != self._state.get("epoch"):
                self.lasting_cache.clear()
            self._state = state

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise StoreError("This memory has been closed. Open it again with lorepath.open().")
