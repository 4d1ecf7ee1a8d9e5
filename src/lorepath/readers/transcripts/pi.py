"""The reader of pi's sessions, which are trees of entries. A fork is a new file that repeats its parent's entries."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text
from lorepath.readers.jsonl import Line
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import steps
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import Problems, lines_of, matching
from lorepath.readers.transcripts.steps import text_of

_EXIT_LINE = r"Command exited with code (\d{1,9})\s*\Z"
_UNSPOKEN = ("model_change", "thinking_level_change", "usage", "context_edit", "custom", "custom_message", "label")


def _is_header(record: dict[str, Any]) -> bool:
    return record.get("type") == "session" and {"id", "cwd"} <= record.keys()


def _recognises(probe: Probe) -> bool:
    return any(map(_is_header, probe.records[:2]))


def files_in(*folders: Path) -> list[Path]:
    return matching("**/*.jsonl", folders)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems = Problems()
    header: dict[str, Any] = {}
    entries: dict[str, Line] = {}
    parents: dict[str, str | None] = {}
    last = ""
    for line in lines_of(path, problems):
        if _is_header(line.record):
            header = header or line.record
            continue
        name = as_text(line.record, "id") or steps.digest(line.record)
        # Version 1 has no links, and is one path.
        parents[name] = (as_text(line.record, "parentId") if "parentId" in line.record else last) or None
        entries[name], last = line, name
    thread = thread_of("pi", as_text(header, "id") or path.stem, as_text(header, "cwd"))
    builder = EventBuilder(thread, exit_line=_EXIT_LINE, shared_ids=True)
    forked_at = as_text(header, "timestamp") if header.get("parentSession") else ""
    for name in builder.walk(parents, live=last):
        line, time = entries[name], as_text(entries[name].record, "timestamp")
        # An id has only 32 bits, so the time is part of the name.
        builder.message(name, to_millis(time), line.number, name=f"{name}@{time}", inherited=time < forked_at)
        _entry(builder, line, problems)
    yield from problems.take()
    yield from builder.records()


def _entry(builder: EventBuilder, line: Line, problems: Problems) -> None:
    entry = line.record
    match entry.get("type"):
        case "message":
            _message(builder, as_dict(entry, "message"))
        case "compaction":
            builder.compaction(as_text(entry, "summary"))
        case "branch_summary":
            builder.add(steps.said(Kind.TRANSITION, "tool", as_text(entry, "summary"), change="branch"))
        case "session_info":
            builder.note(title=as_text(entry, "name"))
        case other if other not in _UNSPOKEN:
            problems.unknown("pi entry", other, line.number)


def _message(builder: EventBuilder, message: dict[str, Any]) -> None:
    text = text_of(message.get("content"))
    match builder.role_in(message, "toolResult", "bashExecution", "custom", "hookMessage"):
        case "user":  # A skill's instructions are put before what was typed.
            builder.prompt(text.partition("</skill>")[2] if text.startswith("<skill name=") else text)
        case "bashExecution":
            builder.command("!" + as_text(message, "command"))
        case "assistant":
            builder.reply(text)
            for block in as_dicts(message, "content"):
                if block.get("type") == "toolCall":
                    builder.call(as_text(block, "id"), as_text(block, "name"), block.get("arguments"))
            if message.get("stopReason") == "aborted":
                builder.interruption()
        case "toolResult" if text.endswith(("Command aborted", "Operation aborted")):
            builder.cancellation(as_text(message, "toolCallId"))
        case "toolResult":
            builder.result(as_text(message, "toolCallId"), text, failed=message.get("isError") is True)


READER = Reader(name="pi", version=3, recognises=_recognises, read=_read)
