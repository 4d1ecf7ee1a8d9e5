"""The reader of a store.db, in which Cursor's CLI keeps one conversation as blobs that are named by their hashes.

The root blob is a Protocol Buffers message that lists the others in order. Those are the model's messages, in JSON.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts import foreign_database, steps
from lorepath.readers.transcripts.cursor import calls
from lorepath.readers.transcripts.cursor.transcript import typed
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import Problems, first_of, local_path, objects_if_any

_TABLES = {"blobs", "meta"}
_MESSAGES, _WORKSPACES, _ARCHIVES = 1, 9, 13  # The root's fields. An archive has the messages that were summarised.
_VARINT, _BYTES, _FIXED_SIZES = 0, 2, {1: 8, 5: 4}  # The types of field.
_UNNAMED = "New Agent"
_WORKSPACE = re.compile(r"\A\s*<user_info>(?s:.*?)^Workspace Path: (.+)", re.MULTILINE)
_EXIT_LINE = r"\AExit code: (-?\d{1,9})\s*(?:Command output:\s*)?"


def is_one(path: Path) -> bool:
    return bool(foreign_database.has_tables(path, _TABLES))


def read(path: Path) -> Iterator[TranscriptRecord]:
    problems = Problems()
    with foreign_database.opened(path, _TABLES) as connection:
        try:
            rows = connection.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchall()
            meta = as_dict(parse_or_none(bytes.fromhex(rows[0][0]).decode())) if rows else {}
            if not (latest := as_text(meta, "latestRootBlobId")):  # Nothing has been said yet.
                return
            root = _fields(_blob(connection, latest))
            lists = [*(_fields(_blob(connection, each.hex())) for each in root[_ARCHIVES]), root]
        except (ValueError, LookupError, TypeError) as error:
            raise ReadError("the list of the conversation's messages is missing or damaged") from error
        messages = list(_messages(connection, [each.hex() for one in lists for each in one[_MESSAGES]], problems))
    ref, title = as_text(meta, "agentId") or path.absolute().parent.name, as_text(meta, "name")
    parent = as_text(meta, "subagentInfo", "parentAgentId")
    thread = thread_of("cursor", ref, _folder(path, root, messages), parent=parent, title=title * (title != _UNNAMED))
    builder, todos = EventBuilder(thread, exit_line=_EXIT_LINE), calls.Todos()
    builder.note(form="full")
    for name, message in messages:
        builder.message(name[:16], to_millis(meta.get("createdAt")))
        _add(builder, message, todos)
    yield from problems.take()
    yield from builder.records()


def _blob(connection: sqlite3.Connection, name: str) -> bytes:
    """Return a blob, or raise `LookupError`."""
    return connection.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (name,)).fetchall()[0][0] or b""


def _messages(connection: sqlite3.Connection, names: list[str], problems: Problems) -> Iterator[tuple[str, Any]]:
    lost = 0
    for name in names:
        try:
            message = as_dict(parse_or_none(_blob(connection, name).decode(errors="replace")))
        except LookupError:
            message = {}
        lost += not message
        yield from [(name, message)] if message else []
    if lost:
        problems.add(f"{lost} of the {len(names)} messages are missing, damaged or encrypted")


def _fields(message: bytes) -> dict[int, list[bytes]]:
    """Return the fields of a Protocol Buffers message that hold bytes, by number, or raise `LookupError`."""
    found, place = defaultdict(list), 0

    def number() -> int:
        nonlocal place
        value = 0
        for shift in range(0, 70, 7):
            byte, place = message[place], place + 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                break
        return value

    while place < len(message):
        field, kind = divmod(number(), 8)
        size = number() if kind in (_VARINT, _BYTES) else _FIXED_SIZES[kind]
        if kind == _BYTES:
            found[field].append(message[place : place + size])
        place += 0 if kind == _VARINT else size
    return found


def _folder(path: Path, root: dict[int, list[bytes]], messages: list[tuple[str, Any]]) -> str:
    """Return the conversation's folder. Versions differ in where they note it, and the path has only its hash."""
    told = (found[1] for _, each in messages[:3] if (found := _WORKSPACE.match(steps.text_of(each.get("content")))))
    listed = (local_path(each.decode(errors="replace")) for each in root[_WORKSPACES])
    return as_text(first_of(objects_if_any(path.with_name("meta.json"))), "cwd") or next(told, "") or next(listed, "")


def _add(builder: EventBuilder, message: dict[str, Any], todos: calls.Todos) -> None:
    role, own = builder.role_in(message), as_dict(message, "providerOptions", "cursor")
    text = steps.text_of(message.get("content"))
    if own.get("isSummary"):
        builder.compaction(text)
    elif role == "user":
        builder.prompt(typed(text))
    elif role == "assistant":
        builder.reply(steps.without_element(text, "think"))
    for part in as_dicts(message, "content"):
        call_id, outcome = as_text(part, "toolCallId"), as_dict(own, "highLevelToolCallResult")
        if part.get("type") == "tool-call":
            arguments = as_dict(part, "args") or {"input": as_text(part, "args")}
            builder.call(call_id, as_text(part, "toolName"), calls.with_usual_names(arguments))
        elif part.get("type") != "tool-result" or call_id not in builder.pending:
            continue
        elif (refusal := at(outcome, "output", "rejected")) is not None:
            builder.refusal(call_id, as_text(refusal, "reason"))
        elif plan := todos.update(builder.pending[call_id].call, as_dict(builder.pending[call_id].arguments)):
            builder.pending.pop(call_id).call.settle("ok")
            builder.add(plan)
        else:
            output = as_text(part, "result") or steps.text_of(part.get("experimental_content"))
            builder.result(call_id, _printed(outcome) or output, failed=outcome.get("isError") is True)


def _printed(outcome: dict[str, Any]) -> str:
    """Return a command's exit line and output, without the advice that the model's copy has around them."""
    ran = as_dict(outcome, "output", "success") or as_dict(outcome, "output", "failure")
    output = as_text(ran, "interleavedOutput") or as_text(ran, "stdout") + as_text(ran, "stderr")
    return output and f"Exit code: {ran.get('exitCode', 0)}\n{output}"
