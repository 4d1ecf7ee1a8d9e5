"""The reader of the conversations in Cursor's state.vscdb.

The file can reach tens of gigabytes, so rows are fetched by key. Its `ItemTable` holds the sign-in tokens
and cannot be read. In a workspace's own database, one key of that table is: the list of its conversations.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Checkpoint, Origin, TranscriptRecord
from lorepath.readers.decoding import read_text
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts import foreign_database, steps
from lorepath.readers.transcripts.cursor import calls
from lorepath.readers.transcripts.event_builder import UNKNOWN_MESSAGES, EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import Problems, local_path

TABLE = "cursorDiskKV"
_HEADERS_TABLE = "composerHeaders"
_CONVERSATION = "composerData:"
_USER, _ASSISTANT = 1, 2


class _Place(NamedTuple):
    """A conversation's folder, and the conversation that started it."""

    cwd: str | None
    parent: str


def read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems, fingerprints = Problems(), foreign_database.Fingerprints(since)
    folders = _workspace_folders(path.absolute().parent.parent / "workspaceStorage")
    with foreign_database.opened(path, {TABLE, _HEADERS_TABLE}) as connection:
        headers = _headers(connection)
        for ref in _conversation_ids(connection):
            stored = _value(connection, _CONVERSATION + ref)
            composer = parse_or_none(stored)
            if isinstance(composer, dict):
                place = _place(ref, headers.get(ref, {}) | composer, folders)
                if fingerprints.changed(ref, stored, place, _bubble_changes(connection, ref, composer)):
                    bubbles = _bubbles(connection, ref, composer, problems)
                    yield from _records(ref, composer, place, bubbles, problems)
            elif stored:  # Deleting a conversation leaves its key with no value.
                problems.add(f"conversation {ref} is not a JSON object")
            yield from problems.take()
    yield fingerprints.checkpoint()


# Rows


def _under(prefix: str) -> tuple[str, str]:
    """Return the range of the keys with this prefix. Unlike LIKE, a range uses the index."""
    return prefix, prefix.removesuffix(":") + ";"


def _conversation_ids(connection: sqlite3.Connection) -> list[str]:
    query = f"SELECT key FROM {TABLE} WHERE key > ? AND key < ? ORDER BY key"
    return [key.removeprefix(_CONVERSATION) for (key,) in connection.execute(query, _under(_CONVERSATION))]


def _value(connection: sqlite3.Connection, key: str, table: str = TABLE) -> str | None:
    rows = connection.execute(f"SELECT CAST(value AS TEXT) FROM {table} WHERE key = ?", (key,)).fetchall()
    return rows[0][0] if rows else None


def _headers(connection: sqlite3.Connection) -> dict[str, dict[str, Any]]:
    """Return what version 3 keeps about a conversation apart from its data."""
    with suppress(sqlite3.OperationalError):  # Earlier versions have no such table.
        rows = connection.execute(f"SELECT composerId, CAST(value AS TEXT) FROM {_HEADERS_TABLE}")
        return {ref: as_dict(parse_or_none(value)) for ref, value in rows}
    return {}


def _bubble_changes(connection: sqlite3.Connection, ref: str, composer: dict[str, Any]) -> tuple[Any, ...]:
    """Return figures that change whenever a conversation's messages do.

    A replaced row gets a new rowid, so the index shows a change. The last row may still be streaming.
    """
    query = f"SELECT count(*), total(rowid) FROM {TABLE} WHERE key > ? AND key < ?"
    last = as_dicts(composer, "fullConversationHeadersOnly")[-1:]
    return (
        *connection.execute(query, _under(f"bubbleId:{ref}:")).fetchall()[0],
        *(_value(connection, f"bubbleId:{ref}:{as_text(each, 'bubbleId')}") for each in last),
    )


def _bubbles(
    connection: sqlite3.Connection, ref: str, composer: dict[str, Any], problems: Problems
) -> Iterator[dict[str, Any]]:
    headers, lost = as_dicts(composer, "fullConversationHeadersOnly"), 0
    if not headers:
        yield from as_dicts(composer, "conversation")  # Older versions keep the messages inline.
    for header in headers:
        bubble = parse_or_none(_value(connection, f"bubbleId:{ref}:{as_text(header, 'bubbleId')}"))
        if isinstance(bubble, dict):
            yield header | bubble
        else:
            lost += 1
    if lost:
        problems.add(f"{lost} of the {len(headers)} messages of conversation {ref} are missing or damaged")


# Projects


def _workspace_folders(storage: Path) -> dict[str, str]:
    """Return the folder of each workspace, under the workspace's id and that of each of its conversations."""
    folders = {}
    for description in sorted(storage.glob("*/workspace.json")):
        with suppress(ReadError):
            if not (folder := local_path(as_text(parse_or_none(read_text(description)), "folder"))):
                continue
            folders[description.parent.name] = folder
            with foreign_database.opened(description.with_name("state.vscdb"), {"ItemTable"}) as connection:
                listing = parse_or_none(_value(connection, "composer.composerData", "ItemTable"))
            refs = [as_text(each, "composerId") for each in as_dicts(listing, "allComposers")]
            refs += map(as_text, as_list(listing, "selectedComposerIds"))
            folders.update(dict.fromkeys(filter(None, refs), folder))
    return folders


def _place(ref: str, composer: dict[str, Any], folders: dict[str, str]) -> _Place:
    parent = as_text(composer, "subagentInfo", "parentComposerId")
    names = (ref, as_text(composer, "workspaceIdentifier", "id"), parent)
    listed = next((folders[name] for name in names if name in folders), None)
    return _Place(as_text(composer, "workspaceIdentifier", "uri", "fsPath") or listed, parent)


def _mentioned_folder(bubble: dict[str, Any]) -> str | None:
    """Return the workspace as a message or a search result names it, for a database that was copied alone."""
    for uri in as_list(bubble, "workspaceUris"):
        return local_path(as_text(uri)) or None
    result = as_text(bubble, "toolFormerData", "result")
    searched = as_dict(parse_or_none(result), "success", "workspaceResults") if "workspaceResults" in result else {}
    return next(iter(searched), None)


# Events


def _records(
    ref: str, composer: dict[str, Any], place: _Place, stored: Iterator[dict[str, Any]], problems: Problems
) -> Iterator[TranscriptRecord]:
    cwd, bubbles = place.cwd, []
    for bubble in stored:
        cwd = cwd or _mentioned_folder(bubble)
        # The rest of a bubble is attached files and editor state, and can be megabytes.
        bubbles.append(
            {field: bubble.get(field) for field in ("bubbleId", "type", "text", "createdAt", "toolFormerData")}
        )
    builder = EventBuilder(thread_of("cursor", ref, cwd, parent=place.parent, title=as_text(composer, "name")))
    builder.note(form="full")
    todos = calls.Todos()
    prompter: Origin = "agent" if place.parent else "human"
    written = builder.began_at = to_millis(composer.get("createdAt"))
    for bubble in bubbles:
        if bubble["type"] not in (_USER, _ASSISTANT):
            problems.unknown("Cursor message", bubble["type"])
            continue
        if bubble["type"] == _USER and bubble["text"] is None:
            problems.add_once(UNKNOWN_MESSAGES)
        found = steps.said(Kind.TURN, prompter if bubble["type"] == _USER else "agent", as_text(bubble, "text"))
        found += calls.steps_of(as_dict(bubble, "toolFormerData"), cwd, todos)
        name, written = as_text(bubble, "bubbleId"), to_millis(bubble["createdAt"]) or written
        builder.message(name, written)
        builder.add_named(name or steps.digest(builder.tip, found), found)
    yield from builder.records()
