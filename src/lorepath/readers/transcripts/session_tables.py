"""An agent's database that has a table of `sessions` and one of their `messages`, as Goose's and Crush's do."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorepath.errors import ReadError
from lorepath.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.reader import Probe
from lorepath.readers.transcripts import foreign_database

Row = dict[str, Any]
_TABLES = ("sessions", "messages")


def has_column(probe: Probe, name: str) -> bool:
    """Whether the file is such a database, and its messages have this column."""
    if probe.head.startswith(foreign_database.MAGIC):
        with suppress(ReadError), foreign_database.opened(probe.path, _TABLES) as connection:
            connection.execute(f"SELECT session_id, role, {name} FROM messages, sessions LIMIT 0")
            return True
    return False


def changed_sessions(
    path: Path, since: Checkpoint | None, read: Callable[[Row, list[Row]], Iterable[TranscriptRecord]]
) -> Iterator[TranscriptRecord]:
    """What `read` makes of each session that is new or has changed, given with its messages in order."""
    fingerprints = foreign_database.Fingerprints(since)
    with foreign_database.opened(path, _TABLES) as connection:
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
