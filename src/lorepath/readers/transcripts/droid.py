"""The reader of Factory Droid's sessions, which have a header, then a line for each message in Anthropic's blocks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import steps
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import Problems, first_of, lines_of, matching
from lorepath.readers.transcripts.steps import text_of

_EXIT_LINE = r"\AError: Command failed \(exit code: (\d{1,9})\)|\[Process exited with code (\d{1,9})\]\s*\Z"
_INTERRUPTED = ("Request interrupted by user", "Request cancelled by user")
_CANCELLED = "Tool execution cancelled by user"
_UNSPOKEN = ("session_start", "session_end", "todo_state", "agent_turn_outcome")


def _recognises(probe: Probe) -> bool:
    return any(each.get("type") == "session_start" and each.keys() & {"title", "owner"} for each in probe.records[:1])


def files_in(*folders: Path) -> list[Path]:
    return matching("**/*.jsonl", folders)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems = Problems()
    lines = list(lines_of(path, problems))
    header = first_of([line.record for line in lines[:1]])
    session, caller = as_text(header, "id") or path.stem, as_text(header, "callingSessionId")
    thread = thread_of("droid", session, as_text(header, "cwd"), parent=caller, title=as_text(header, "title"))
    builder = EventBuilder(thread, exit_line=_EXIT_LINE, shared_ids=True)
    for number, _, record in lines:
        builder.message(as_text(record, "id"), to_millis(record.get("timestamp")), number)
        if record.get("type") == "message":
            _message(builder, as_dict(record, "message"))
        elif record.get("type") == "compaction_state":
            builder.compaction(as_text(record, "summaryText"))
        elif record.get("type") not in _UNSPOKEN:
            problems.unknown("Droid record", record.get("type"), number)
    yield from problems.take()
    yield from builder.records()


def _message(builder: EventBuilder, message: dict[str, Any]) -> None:
    text = text_of(message.get("content"))
    if (role := builder.role_in(message)) == "assistant":
        builder.reply(text)
    elif text.strip() in _INTERRUPTED:
        builder.interruption()
    elif role == "user" and "visibility" not in message:  # Only Droid's own notices say who may see them.
        builder.prompt(steps.without_element(steps.without_element(text, "system-reminder"), "system-notification"))
    for block in as_dicts(message, "content"):
        if block.get("type") == "tool_use":
            builder.call(as_text(block, "id"), as_text(block, "name"), block.get("input"))
        elif block.get("type") == "tool_result":
            call_id, output = as_text(block, "tool_use_id"), text_of(block.get("content"))
            if output.removeprefix("Error: ").startswith(_CANCELLED):
                builder.cancellation(call_id)
            # Older versions have no flag.
            builder.result(call_id, output, failed=block.get("is_error", output.startswith("Error: ")) is True)


READER = Reader(name="droid", version=2, recognises=_recognises, read=_read)
