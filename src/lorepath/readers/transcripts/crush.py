"""The reader of Crush's sessions, which are in a database in each project's `.crush` folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import foreign_database
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.foreign_database import Row
from lorepath.readers.transcripts.session_files import first_of, matching, objects_if_any

_EXIT_LINE = r"(?:Exit code (\d{1,9})\s*)?<cwd>.*</cwd>\s*\Z"


def _recognises(probe: Probe) -> bool:
    return foreign_database.has_message_column(probe, "parts")


def files_in(projects: Path, *folders: Path) -> list[Path]:
    listed = [as_text(each, "data_dir") for each in as_dicts(first_of(objects_if_any(projects)), "projects")]
    return matching(
        "crush.db", dict.fromkeys([*folders, *(Path(each) for each in listed if each and "\0" not in each)])
    )


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    folder = path.absolute().parent
    return foreign_database.changed_sessions(
        path, since, partial(_session, str(folder.parent) if folder.name == ".crush" else "")
    )


def _session(cwd: str, session: Row, messages: list[Row]) -> Iterator[TranscriptRecord]:
    ref, parent, title = (as_text(session, field) for field in ("id", "parent_session_id", "title"))
    builder = EventBuilder(thread_of("crush", ref, cwd, parent=parent, title=title), exit_line=_EXIT_LINE)
    for message in messages:
        builder.message(as_text(message, "id"), to_millis(message.get("created_at")))
        role = builder.role_in(message)
        role = "summary" if message.get("is_summary_message") else role
        for part in as_dicts(parse_or_none(message["parts"])):
            _part(builder, role, as_text(part, "type"), as_dict(part, "data"))
    yield from builder.records()


def _part(builder: EventBuilder, role: str, kind: str, data: dict[str, Any]) -> None:
    call_id, output = as_text(data, "tool_call_id"), as_text(data, "content")
    match kind:
        case "text" if role == "summary":
            builder.compaction(as_text(data, "text"))
        case "text" if role == "user":
            builder.prompt(as_text(data, "text"))
        case "text" if role == "assistant":
            builder.reply(as_text(data, "text"))
        case "tool_call":
            builder.call(as_text(data, "id"), as_text(data, "name"), data.get("input"))
        case "tool_result" if output == "User denied permission":
            builder.refusal(call_id)
        case "tool_result" if output == "Tool execution canceled by user":
            builder.cancellation(call_id)
        case "tool_result":
            builder.result(call_id, output, failed=data.get("is_error") is True)
        case "finish" if data.get("reason") == "canceled":
            builder.interruption()


READER = Reader(name="crush", version=2, recognises=_recognises, read=_read, files=foreign_database.with_wal)
