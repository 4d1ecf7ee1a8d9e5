"""The reader of Amp's threads, from the versions that keep them on the machine: one JSON document each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.json_stream import first_object
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import first_of, local_path, matching, objects_of
from lorepath.readers.transcripts.steps import text_of


def _recognises(probe: Probe) -> bool:
    first = first_object(probe.text)
    return as_text(first, "id").startswith("T-") and {"created", "messages"} <= first.keys()


def files_in(*folders: Path) -> list[Path]:
    return matching("T-*.json", folders)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    document = first_of(objects_of(path))
    tree = first_of(as_dicts(document, "env", "initial", "trees"))
    ref, parent, title = (as_text(document, field) for field in ("id", "mainThreadID", "title"))
    builder = EventBuilder(thread_of("amp", ref, local_path(as_text(tree, "uri")), parent=parent, title=title))
    builder.note(remote=as_text(tree, "repository", "url"))
    time = document.get("created")
    builder.began_at = to_millis(time)
    for message in as_dicts(document, "messages"):
        builder.message(at=to_millis(time := at(message, "meta", "sentAt") or time))
        if (role := builder.role_in(message, "info")) == "user":
            builder.prompt(text_of(message.get("content")))
        elif role == "assistant":
            builder.reply(text_of(message.get("content")))
        for block in as_dicts(message, "content"):
            if block.get("type") == "tool_use":
                builder.call(as_text(block, "id"), as_text(block, "name"), block.get("input"))
            elif block.get("type") == "tool_result":
                _result(builder, as_text(block, "toolUseID"), as_dict(block, "run"))
        if at(message, "state", "type") == "cancelled":
            builder.interruption()
    yield from builder.records()


def _result(builder: EventBuilder, call_id: str, run: dict[str, Any]) -> None:
    match run.get("status"):
        case "done":
            builder.result(call_id, as_text(run, "result", "output"), exit_status=at(run, "result", "exitCode"))
        case "error":
            builder.result(call_id, as_text(run, "error", "message"), failed=True)
        case "rejected-by-user":
            builder.refusal(call_id)
        case "cancelled":
            builder.cancellation(call_id)


READER = Reader(name="amp", version=3, recognises=_recognises, read=_read)
