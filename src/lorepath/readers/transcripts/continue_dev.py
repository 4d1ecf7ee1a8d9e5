"""The reader of Continue's sessions, which are one JSON document each.

Only the list of sessions has a date, which is that of the start.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.json_stream import first_object
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import first_of, local_path, matching, objects_if_any, objects_of
from lorepath.readers.transcripts.steps import text_of

_LIST = "sessions.json"
_UNTITLED = ("Untitled Session", "New Session")
_EXIT_LINE = r"\AError executing tool \w+: Error \(exit code (\d{1,9})\): |Command failed with exit code (\d{1,9})\Z"


def _recognises(probe: Probe) -> bool:
    return {"sessionId", "workspaceDirectory", "history"} <= first_object(probe.text).keys()


def files_in(*folders: Path) -> list[Path]:
    return [path for path in matching("*.json", folders) if path.name != _LIST]


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    session = first_of(objects_of(path))
    ref, title = as_text(session, "sessionId") or path.stem, as_text(session, "title")
    folder = local_path(as_text(session, "workspaceDirectory"))
    thread = thread_of("continue", ref, folder, title="" if title in _UNTITLED else title)
    builder = EventBuilder(thread, exit_line=_EXIT_LINE)
    listed = first_of([each for each in objects_if_any(path.with_name(_LIST)) if each.get("sessionId") == ref])
    builder.message(at=to_millis(listed.get("dateCreated")))
    for item in as_dicts(session, "history"):
        role, text = builder.role_in(item.get("message"), "thinking"), text_of(at(item, "message", "content"))
        if summary := as_text(item, "conversationSummary"):
            builder.compaction(summary)
        if role == "user":
            builder.prompt(text)
        elif role == "assistant" and text != summary:
            builder.reply(text)
        for state in filter(None, as_dicts(item, "toolCallStates") or [as_dict(item, "toolCallState")]):
            _call(builder, state)
    yield from builder.records()


def _call(builder: EventBuilder, state: dict[str, Any]) -> None:
    tool = as_text(state, "toolCall", "function", "name").removeprefix("builtin_")
    call_id = builder.call(as_text(state, "toolCallId"), tool, state.get("parsedArgs"))
    told = (as_text(each, field) for each in as_dicts(state, "output") for field in ("content", "status"))
    if state.get("status") == "canceled":
        builder.cancellation(call_id)
    elif state.get("status") in ("done", "errored"):
        builder.result(call_id, "\n".join(filter(None, told)), failed=state["status"] == "errored")


READER = Reader(name="continue", version=2, recognises=_recognises, read=_read, timed=False)
