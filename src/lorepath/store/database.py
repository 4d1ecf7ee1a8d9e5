"""The narrow surface that an engine provides. Statements use `?` and fail with `StoreError`."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

_IN_LIST = 900

WHO_CAN_READ = "Everyone with access to this database can read all of it, whatever its owner, project or policy."
REACH_OF_ERASURE = (
    "Erasure clears Lorepath's tables in the database. It does not reach the server's write-ahead log, "
    "statistics, replicas or backups, or copies that others have made."
)


class Transaction(Protocol):
    """What a named query runs in: a `Graph`, a `Writer`, a `Log` or a `Snapshot`. Only this folder touches `db`."""

    @property
    def db(self) -> "Database": ...


class Database(Transaction, Protocol):
    """An engine's connection. Within this folder it also serves as its own transaction."""

    location: str
    """The database's path or address, in a form that is safe to print."""
    shared: bool
    """Whether other machines reach the database, so that a path alone does not name a file."""
    column_types: dict[str, str]

    @property
    def db(self) -> "Database":
        return self

    def exists(self) -> bool: ...
    def begin(self, *, write: bool) -> None:
        """Start a snapshot. For a write, take the one write lock first, waiting for it."""

    def commit(self) -> None: ...
    def rollback(self) -> None: ...
    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]: ...
    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        self.query(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None: ...
    def has_schema(self) -> bool: ...
    def claim(self) -> None:
        """Mark a new database as a Lorepath store."""

    def size(self) -> int: ...
    def problems(self) -> list[str]:
        """Return what the engine's own check finds wrong."""

    def scrub(self) -> None:
        """Clear deleted data out of free space and journals. Called outside a transaction."""

    def backup(self, target: Path) -> None: ...
    def close(self) -> None: ...


def placeholders(values: Sequence[Any]) -> str:
    return ",".join("?" * len(values))


def in_chunks(values: Iterable[Any]) -> Iterator[list[Any]]:
    listed = list(values)
    return (listed[start : start + _IN_LIST] for start in range(0, len(listed), _IN_LIST))


def query_in(tx: Transaction, sql: str, values: Iterable[Any], *before: Any) -> list[tuple[Any, ...]]:
    """Run a statement whose last parameter is a list of any length, written `IN ({})`."""
    return [
        row for chunk in in_chunks(values) for row in tx.db.query(sql.format(placeholders(chunk)), (*before, *chunk))
    ]


def execute_in(tx: Transaction, sql: str, values: Iterable[Any], *before: Any) -> None:
    for chunk in in_chunks(values):
        tx.db.execute(sql.format(placeholders(chunk)), (*before, *chunk))
