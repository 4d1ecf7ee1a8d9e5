"""The sessions in opencode's database, which has the tables of version 1, of version 2 or, after an upgrade, both.

Only the session tables can be read. The database also holds the user's credentials.
"""

import heapq
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts import foreign_database
from lorepath.readers.transcripts.opencode import session as opencode_session
from lorepath.readers.transcripts.opencode import version_2
from lorepath.readers.transcripts.opencode.session import Message
from lorepath.readers.transcripts.session_files import Problems

_SESSION_TABLES = ("session", "session_v2")
_CONTENT_TABLES = ("message", "part", "session_message", "session_part")
_LAYOUTS = ({"session", "message", "part"}, {"session", "session_message"}, {"session_v2", "session_message"})
_SESSION_FIELDS = {"id": "id", "parent_id": "parentID", "directory": "directory", "title": "title"}


def recognises(path: Path) -> bool:
    with suppress(ReadError), foreign_database.opened(path, ()) as connection:
        tables = foreign_database.table_names(connection)
        return any(layout <= tables for layout in _LAYOUTS)
    return path.match("opencode*.db")


def session_ids(path: Path) -> list[str]:
    with suppress(ReadError), foreign_database.opened(path, _SESSION_TABLES) as connection:
        return list(_sessions(connection, foreign_database.table_names(connection)))
    return []


def read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems, fingerprints = Problems(), foreign_database.Fingerprints(since)
    with foreign_database.opened(path, (*_SESSION_TABLES, *_CONTENT_TABLES)) as connection:
        tables = foreign_database.table_names(connection)
        changes = {table: _changes(connection, table) for table in _CONTENT_TABLES if table in tables}
        for ref, session in _sessions(connection, tables).items():
            figures = {table: each[ref] for table, each in changes.items() if ref in each}
            if fingerprints.changed(session, figures):
                older = list(_older_messages(connection, ref, problems)) if "message" in figures else []
                # Late releases of version 1 could write a session to both tables, under different ids.
                has_newer = "session_message" in figures and ("session_v2" in tables or not older)
                newer = _newer_messages(connection, ref, figures, problems) if has_newer else ()
                yield from opencode_session.records(session, _merged(older, newer), problems)
                yield from problems.take()
        for table in sorted(tables.difference(_SESSION_TABLES)):
            if table.removeprefix("session_v").isdigit():
                problems.add(
                    f"the sessions in its table '{table}' are in a form that this version of Lorepath does not know"
                )
    yield from problems.take()
    yield fingerprints.checkpoint()


def _changes(connection: sqlite3.Connection, table: str) -> dict[str, list[float]]:
    query = f"SELECT session_id, count(*), total(time_updated) FROM {table} GROUP BY session_id"
    return {ref: figures for ref, *figures in connection.execute(query)}


def _sessions(connection: sqlite3.Connection, tables: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Return every session by its id, in the shape of an export. The tables' columns differ between versions."""
    found = {}
    for table in [each for each in _SESSION_TABLES if each in tables] or _SESSION_TABLES:
        cursor = connection.execute(f"SELECT * FROM {table} ORDER BY time_created, id")
        columns = [column[0] for column in cursor.description]
        for values in cursor.fetchall():
            row = dict(zip(columns, values, strict=True))
            session = {field: as_text(row, column) for column, field in _SESSION_FIELDS.items()}
            rest = {"revert": parse_or_none(row.get("revert")), "time": {"created": row["time_created"]}}
            found[session["id"]] = session | rest
    return found


def _rows(
    connection: sqlite3.Connection, session: str, problems: Problems, table: str, columns: str, order: str
) -> Iterator[dict[str, Any]]:
    """Yield the JSON object of each of a session's rows, with these columns among its fields."""
    query = f"SELECT CAST(data AS TEXT), {columns} FROM {table} WHERE session_id = ? ORDER BY {order}"
    for data, *values in connection.execute(query, (session,)):
        if isinstance(fields := parse_or_none(data), dict):
            yield fields | dict(zip(columns.split(", "), values, strict=True))
        else:
            problems.add(f"a {table.removeprefix('session_')} of session {session} is not a JSON object")


def _older_messages(connection: sqlite3.Connection, session: str, problems: Problems) -> Iterator[Message]:
    parts = _by_message(_rows(connection, session, problems, "part", "message_id, id", "id"))
    for info in _rows(connection, session, problems, "message", "id", "time_created, id"):
        yield Message(info, parts[info["id"]])


def _newer_messages(
    connection: sqlite3.Connection, session: str, tables: Iterable[str], problems: Problems
) -> Iterator[Message]:
    """Return the messages of version 2. A reply's content is in a table of its own while the reply is written."""
    apart = _rows(connection, session, problems, "session_part", "message_id", "ordinal")
    parts = _by_message(apart if "session_part" in tables else ())
    rows = _rows(connection, session, problems, "session_message", "id, type", "seq")
    return version_2.converted(row | {"content": parts[row["id"]]} if row["id"] in parts else row for row in rows)


def _by_message(parts: Iterable[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    found = defaultdict(list)
    for part in parts:
        found[part["message_id"]].append(part)
    return found


def _merged(older: list[Message], newer: Iterable[Message]) -> Iterator[Message]:
    """Return a session's messages, each once. The upgrade copies them without the ids of parts, which keys hold."""
    known = {mark for each in older for mark in (each.info["id"], (as_text(each.info, "role"), each.created))}
    later = (each for each in newer if known.isdisjoint((each.info["id"], (as_text(each.info, "role"), each.created))))
    return iter(heapq.merge(older, later, key=lambda each: each.created or 0))
