"""The reader of GitHub Copilot CLI's sessions, each a log of events in which a subagent's are marked with its id."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import UNNAMED_PROVIDER, Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.event_builder import UNKNOWN_MESSAGES, EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import Problems, lines_of, matching

# Whatever a hook adds comes after it.
_EXIT_LINE = r"<[^<>\n]{0,80} exit code (-?\d{1,9})>(?s:\s*Tool \".*)?\s*\Z"


def _recognises(probe: Probe) -> bool:
    start = start_in(probe.records)
    return "sessionId" in start and "vscodeVersion" not in start


def start_in(events: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Return what a log says about its session, or nothing if these are no such events."""
    return next((as_dict(each, "data") for each in events if each.get("type") == "session.start"), {})


def files_in(*folders: Path) -> list[Path]:
    """Return the sessions' logs. Older versions have a file for each session, and newer ones a folder."""
    return matching("*.jsonl", folders) + matching("*/events.jsonl", folders)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems = Problems()
    lines = list(lines_of(path, problems))
    start = start_in(line.record for line in lines)
    session, cwd = as_text(start, "sessionId") or path.parent.name, as_text(start, "context", "cwd")
    builders: dict[str, EventBuilder] = {}
    for number, _, event in lines:
        data = as_dict(event, "data")
        agent = as_text(event, "agentId") or as_text(data, "parentToolCallId")
        if agent not in builders:
            thread = thread_of("copilot", f"{session}:{agent}" if agent else session, cwd, parent=agent and session)
            builders[agent] = EventBuilder(thread, exit_line=_EXIT_LINE, shared_ids=True)
            builders[agent].note(branch=as_text(start, "context", "branch"))
        builders[agent].message(as_text(event, "id"), to_millis(event.get("timestamp")), number)
        add_event(builders[agent], as_text(event, "type"), data)
    # A session that was opened and closed has only events of its own kind, and the model's instructions.
    is_idle = all(as_text(line.record, "type").startswith(("session.", "system.", "hook.")) for line in lines)
    if not (is_idle or any(each.out for each in builders.values())):
        problems.add(UNKNOWN_MESSAGES)
    yield from problems.take()
    for builder in builders.values():
        yield from builder.records()


def add_event(builder: EventBuilder, kind: str, data: dict[str, Any]) -> None:
    """Add what an event says. The schema has some eighty other types, none of which holds anything that was said."""
    call_id = as_text(data, "toolCallId")
    match kind:
        case "user.message" if not data.get("isAutopilotContinuation"):
            if builder.thread.parent or data.get("source") in (None, "user"):
                builder.prompt(as_text(data, "content"), mid_turn=data.get("delivery") == "steering")
        case "tool.user_requested" if command := as_text(data, "arguments", "command"):
            builder.command(f"!{command}")
        case "assistant.message":
            builder.reply(as_text(data, "content"))
            for request in as_dicts(data, "toolRequests"):
                builder.call(as_text(request, "toolCallId"), as_text(request, "name"), request.get("arguments"))
        case "permission.completed" if at(data, "result", "kind") == "denied-interactively-by-user":
            builder.refusal(call_id, as_text(data, "result", "feedback"))
        case "tool.execution_complete" if at(data, "error", "code") == "rejected":
            builder.refusal(call_id, as_text(data, "error", "message").partition("User feedback:")[2])
        case "tool.execution_complete" if at(data, "error", "code") == "denied":
            builder.cancellation(call_id)
        case "tool.execution_complete":
            output = as_text(data, "error", "message") or as_text(data, "result", "content")
            status = at(data, "shellExecution", "exitCode")
            builder.result(call_id, output, failed=data.get("success") is False, exit_status=status)
        case "session.usage_record":
            builder.served_by(UNNAMED_PROVIDER if at(data, "usage", "isByok") else "github")
        case "session.task_complete":
            builder.reply(as_text(data, "summary"))
        case "session.compaction_complete" if data.get("success"):
            builder.compaction(as_text(data, "summaryContent"))
        case "session.context_changed" if not builder.out:
            builder.note(cwd=as_text(data, "cwd"))
        case "abort" if as_text(data, "reason").startswith("user"):
            builder.interruption()


READER = Reader(name="copilot", version=4, recognises=_recognises, read=_read)
