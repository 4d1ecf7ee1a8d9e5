"""The reader of Qwen Code's sessions, whose records are linked as Claude Code's are and hold Gemini's parts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text
from lorepath.readers.jsonl import Line
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import steps
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.gemini.messages import REFERENCED_FILES, text_of
from lorepath.readers.transcripts.session_files import Problems, lines_of, matching

# A command's output is set between two groups of labelled lines.
_EXIT_LINE = r"\ACommand: (?s:.*?)\nOutput: |\nError: \(none\)(?=\nExit Code)|\nExit Code: (?s:.*)\nProcess Group.*\Z"
_MID_TURN = "mid_turn_user_message"
_DENIED = "User did not allow tool call"


def _is_record(record: dict[str, Any]) -> bool:
    return "sessionId" in record and ("parts" in as_dict(record, "message") or "systemPayload" in record)


def _recognises(probe: Probe) -> bool:
    return any(map(_is_record, probe.records))


def files_in(*folders: Path) -> list[Path]:
    return matching("*/chats/**/*.jsonl", folders)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems = Problems()
    lines = {as_text(line.record, "uuid") or steps.digest(line.record): line for line in lines_of(path, problems)}
    first = next((line.record for line in lines.values()), {})
    session, agent = as_text(first, "sessionId") or path.stem, as_text(first, "agentId")
    thread = thread_of("qwen", agent or session, as_text(first, "cwd"), parent=agent and session)
    builder = EventBuilder(thread, exit_line=_EXIT_LINE, shared_ids=True)
    builder.note(branch=as_text(first, "gitBranch"))
    parents = {name: as_text(line.record, "parentUuid") or None for name, line in lines.items()}
    for name in builder.walk(parents, live=next(reversed(lines), "")):
        line = lines[name]
        time = to_millis(line.record.get("timestamp"))
        builder.message(name, time, line.number, inherited="forkedFrom" in line.record)
        _record(builder, line, problems)
    yield from problems.take()
    yield from builder.records()


def _record(builder: EventBuilder, line: Line, problems: Problems) -> None:
    record = line.record
    parts, payload = as_dicts(record, "message", "parts"), as_dict(record, "systemPayload")
    match record.get("type"), record.get("subtype"):
        case "user", subtype if subtype in (None, _MID_TURN) and record.get("provenance") in (None, "real_user"):
            typed = as_text(payload, "displayText") or text_of(parts).partition(REFERENCED_FILES)[0]
            builder.prompt(steps.without_element(typed, "system-reminder"), mid_turn=subtype == _MID_TURN)
        case "assistant", _:
            builder.reply(text_of(parts))
            for call in filter(None, (as_dict(part, "functionCall") for part in parts)):
                builder.call(as_text(call, "id"), as_text(call, "name"), call.get("args"))
        case "tool_result", _:
            for response in filter(None, (as_dict(part, "functionResponse") for part in parts)):
                _result(builder, as_text(response, "id"), as_dict(response, "response"))
        case "system", "slash_command" if payload.get("phase") == "invocation":
            builder.command(as_text(payload, "rawCommand"))
        case "system", "chat_compression":
            summary = next(iter(as_dicts(payload, "compressedHistory")), {})
            builder.compaction(text_of(summary.get("parts")))
        case "system", "custom_title":
            builder.note(title=as_text(payload, "customTitle"))
        case other, _ if other not in ("user", "system"):
            problems.unknown("Qwen Code record", other, line.number)


def _result(builder: EventBuilder, call_id: str, response: dict[str, Any]) -> None:
    error = as_text(response, "error")
    if not error.startswith("[Operation Cancelled]"):
        output = error or as_text(response, "output")
        code = output.rpartition("\nExit Code: ")[2].partition("\n")[0] if output.startswith("Command: ") else ""
        builder.result(call_id, output, failed=bool(error), exit_status=code)
    elif _DENIED in error:
        builder.refusal(call_id)
    else:
        builder.cancellation(call_id)


READER = Reader(name="qwen", version=3, recognises=_recognises, read=_read)
