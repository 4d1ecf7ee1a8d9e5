"""The reader of Goose's sessions: its database, and the files of lines that it wrote before version 1.10."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import foreign_database, steps
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.foreign_database import Row
from lorepath.readers.transcripts.session_files import Problems, first_of, lines_of, matching
from lorepath.readers.transcripts.steps import text_of

_EXIT_LINE = r"Command exited with code (\d{1,9})\s*\Z"
_DECLINED = "The user has declined to run this tool"


def _recognises(probe: Probe) -> bool:
    is_log = any({"working_dir", "description", "message_count"} <= each.keys() for each in probe.records[:1])
    return is_log or foreign_database.has_message_column(probe, "content_json")


def files_in(*folders: Path) -> list[Path]:
    """Return each folder's database or, without one, its older files, which the database takes in when it is made."""
    return [path for each in folders for path in matching("sessions.db", [each]) or matching("*.jsonl", [each])]


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    if foreign_database.is_database(path):
        yield from foreign_database.changed_sessions(
            path, since, lambda row, rows: _session(row, list(map(_as_logged, rows)))
        )
        return
    problems = Problems()
    records = [line.record for line in lines_of(path, problems)]
    yield from problems.take()
    yield from _session(first_of(records) | {"id": path.stem}, records[1:])


def _as_logged(row: Row) -> dict[str, Any]:
    content, metadata = parse_or_none(row["content_json"]), parse_or_none(row.get("metadata_json"))
    return {"role": row["role"], "created": row.get("created_timestamp"), "content": content, "metadata": metadata}


def _session(session: Row, messages: list[dict[str, Any]]) -> Iterator[TranscriptRecord]:
    ref, folder, parent = (as_text(session, field) for field in ("id", "working_dir", "parent_session_id"))
    # An id is a date and a count, which another machine's sessions have too.
    place = steps.digest(folder)[:8]
    title = as_text(session, "name") or as_text(session, "description")
    is_subagent = session.get("session_type") == "sub_agent"
    thread = thread_of(
        "goose", f"{ref}@{place}", folder, parent=f"{parent}@{place}" if is_subagent else "", title=title
    )
    builder = EventBuilder(thread, exit_line=_EXIT_LINE)
    builder.note(ref=ref)
    builder.began_at = to_millis(session.get("created_at"))
    # Compaction writes every message again, so neither a row's number nor its id lasts.
    for message in (each for each in messages if at(each, "metadata", "userVisible") is not False):
        builder.message(at=to_millis(message.get("created")))
        text = text_of(message.get("content"))
        if builder.role_in(message) == "user":
            builder.prompt(text, scripted=session.get("session_type") in ("scheduled", "hidden"))
        else:
            builder.reply(text)
        for block in as_dicts(message, "content"):
            if block.get("type") == "toolRequest":
                _call(builder, as_text(block, "id"), as_dict(block, "toolCall", "value"))
            elif block.get("type") == "toolResponse":
                _result(builder, as_text(block, "id"), as_dict(block, "toolResult"))
    yield from builder.records()


def _call(builder: EventBuilder, call_id: str, call: dict[str, Any]) -> None:
    tool, arguments = as_text(call, "name").removeprefix("developer__"), as_dict(call, "arguments")
    if tool == "text_editor":  # One tool viewed, wrote and replaced.
        tool, arguments = as_text(arguments, "command"), {"path": arguments.get("path")}
    builder.call(call_id, tool, arguments)


def _result(builder: EventBuilder, call_id: str, result: dict[str, Any]) -> None:
    value = result.get("value")
    # A result may be there twice, once for the model and once for the person.
    parts = dict.fromkeys(steps.texts(at(value, "content") or value))
    output = as_text(result, "error") or "\n".join(parts)
    if output.startswith(_DECLINED):
        builder.refusal(call_id)
    builder.result(call_id, output, failed=result.get("status") == "error" or at(value, "isError") is True)


READER = Reader(name="goose", version=3, recognises=_recognises, read=_read, files=foreign_database.with_wal)
