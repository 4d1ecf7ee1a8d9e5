"""Access to another program's SQLite database, which may be in use and may hold its credentials.

The database is never written to, no file is made beside it, and SQLite itself refuses to read any table that the
caller did not name.
"""

import sqlite3
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.decoding import cause_of
from lorepath.readers.reader import Probe
from lorepath.readers.sqlite_address import sqlite_address
from lorepath.readers.transcripts.steps import digest

MAGIC = b"SQLite format 3\0"
_WAL_FLAG_OFFSET = 18
_WAL_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24
_AT_REST = "immutable=1"
_WITHOUT_LOCKS = "vfs=win32-none" if sys.platform == "win32" else "vfs=unix-none"
Row = dict[str, Any]
_SESSION_TABLES = ("sessions", "messages")


def is_database(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError as error:
        raise ReadError(cause_of(error)) from error


def with_wal(path: Path) -> list[Path]:
    """Return the files that hold the database's content."""
    wal = _beside(path, "-wal")
    return [path, wal] if wal.exists() else [path]


@contextmanager
def opened(path: Path, readable: Collection[str]) -> Iterator[sqlite3.Connection]:
    """Open a connection that can only select from the `readable` tables. Failures become `ReadError`."""

    def authorise(action: int, table: str | None, *details: str | None) -> int:
        reads = action == sqlite3.SQLITE_READ and (table in readable or table == "sqlite_master")
        allowed = reads or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    try:
        before, access = path.stat(), _access(path)
        uri = f"{sqlite_address(path.absolute())}?mode=ro&{access}"
        # A generator that holds the connection may be finished or closed by another thread.
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as connection:
            if access == _WITHOUT_LOCKS:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # Keeps the WAL's index in memory.
            connection.text_factory = lambda cell: cell.decode(errors="replace")
            connection.set_authorizer(authorise)
            yield connection
        if access in (_AT_REST, _WITHOUT_LOCKS) and path.stat().st_mtime_ns != before.st_mtime_ns:
            raise ReadError("the database changed while it was being read; ingest it again")
    except sqlite3.Error as error:
        raise ReadError(f"the database cannot be read ({error})") from error
    except UnicodeDecodeError as error:  # SQLite's message quoted bytes of a damaged schema.
        raise ReadError("the database cannot be read (its schema is damaged)") from error
    except OSError as error:
        raise ReadError(cause_of(error)) from error


def table_names(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def has_tables(path: Path, names: set[str]) -> bool | None:
    """Say whether the database has these tables, or return None when it is too damaged or too busy to tell."""
    with suppress(ReadError), opened(path, ()) as connection:
        return names <= table_names(connection)
    return None


class Fingerprints:
    """A short hash of each conversation, which tells whether the conversation has changed since a checkpoint."""

    def __init__(self, since: Checkpoint | None) -> None:
        self._before = set(since.state.split()) if since else set()
        self._now: list[bytes] = []

    def changed(self, *facts: object) -> bool:
        self._now.append(digest(*facts).encode())
        return self._now[-1] not in self._before

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(0, 1, b" ".join(self._now))


def _access(path: Path) -> str:
    """Return the URI option under which SQLite sees every commit. `mode=ro` alone creates -wal and -shm files."""
    with path.open("rb") as file:
        in_wal_mode = file.read(_WAL_FLAG_OFFSET + 1)[_WAL_FLAG_OFFSET:] == b"\x02"
    wal = _beside(path, "-wal")
    if not wal.exists():
        return _AT_REST if in_wal_mode else ""
    if _beside(path, "-shm").exists():
        return "readonly_shm=1"
    # A copy or a backup. On closing, SQLite would delete a WAL that holds no commit.
    return _WITHOUT_LOCKS if _holds_a_commit(wal) else _AT_REST


def _holds_a_commit(wal: Path) -> bool:
    """Say whether a WAL holds a commit, which is a frame that has the header's salt and gives the database's size."""
    with wal.open("rb") as file:
        header = file.read(_WAL_HEADER_BYTES)
        page_bytes, salt = int.from_bytes(header[8:12]), header[16:24]
        while (frame := file.read(_FRAME_HEADER_BYTES)) and frame[8:16] == salt:
            if file.seek(page_bytes, 1) <= wal.stat().st_size and any(frame[4:8]):
                return True
    return False


def _beside(path: Path, suffix: str) -> Path:
    real = path.resolve()
    return real.with_name(real.name + suffix)


def has_message_column(probe: Probe, name: str) -> bool:
    """Say whether the file is a database of `sessions` and `messages`, and its messages have this column."""
    if probe.head.startswith(MAGIC):
        with suppress(ReadError), opened(probe.path, _SESSION_TABLES) as connection:
            connection.execute(f"SELECT session_id, role, {name} FROM messages, sessions LIMIT 0")
            return True
    return False


def changed_sessions(
    path: Path, since: Checkpoint | None, read: Callable[[Row, list[Row]], Iterable[TranscriptRecord]]
) -> Iterator[TranscriptRecord]:
    """Yield what `read` makes of each session that is new or has changed, given with its messages in order."""
    fingerprints = Fingerprints(since)
    with opened(path, _SESSION_TABLES) as connection:
        connection.row_factory = sqlite3.Row
        counts = connection.execute("SELECT session_id, count(*), max(rowid) FROM messages GROUP BY session_id")
        sizes = {session: figures for session, *figures in counts}
        for session in map(dict, connection.execute("SELECT * FROM sessions ORDER BY rowid").fetchall()):
            if fingerprints.changed(session, sizes.get(session["id"])):
                messages = connection.execute(
                    "SELECT * FROM messages WHERE session_id = ? ORDER BY rowid", [session["id"]]
                )
                yield from read(session, list(map(dict, messages)))
    yield fingerprints.checkpoint()
