"""The events of one conversation of a Claude.ai export. Retries and edits are branches where messages name parents."""

from collections.abc import Iterator
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Origin, ThreadRecord, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.event_builder import EventBuilder
from lorepath.readers.transcripts.session_files import Problems
from lorepath.readers.transcripts.steps import PendingCall, Step

_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_ORIGINS: dict[str, Origin] = {"human": "human", "assistant": "agent"}
_UNSPOKEN = ("thinking", "redacted_thinking", "token_budget", "image", "document", "flag")
_PLACEHOLDER = "This block is not supported on your current device yet."


def is_conversation(value: object) -> bool:
    return isinstance(at(value, "chat_messages"), list) and (
        "uuid" in as_dict(value) or any("sender" in each for each in as_dicts(value, "chat_messages"))
    )


def records(conversation: dict[str, Any], problems: Problems) -> Iterator[TranscriptRecord]:
    messages: dict[str, dict[str, Any]] = {}
    parents: dict[str, str | None] = {}
    previous = None
    for message in as_dicts(conversation, "chat_messages"):
        name = as_text(message, "uuid") or steps.digest(previous, message)
        parent = as_text(message, "parent_message_uuid") or previous
        messages[name] = message
        parents.setdefault(name, None if parent == _NO_PARENT else parent)
        previous = name
    ref = as_text(conversation, "uuid") or None
    key = f"claude-ai:{ref or next(iter(messages), '')}"
    builder = EventBuilder(ThreadRecord(key=key, ref=ref, title=as_text(conversation, "name") or None, general=True))
    started = to_millis(conversation.get("created_at"))
    for name in builder.walk(parents, live=as_text(conversation, "current_leaf_message_uuid") or previous or ""):
        message = messages[name]
        builder.message(as_text(message, "uuid"), to_millis(message.get("created_at")) or started)
        builder.add_named(name, _steps(builder, message, problems))
        builder.add_named(f"{name}:attached", _attachments(message))
    yield from builder.records()


def _steps(builder: EventBuilder, message: dict[str, Any], problems: Problems) -> Iterator[Step]:
    origin = _ORIGINS.get(as_text(message, "sender"))
    if origin is None:
        problems.unknown("Claude.ai sender", message.get("sender"))
        return
    blocks = as_dicts(message, "content")
    if not any(block.get("type") != "text" or as_text(block, "text") for block in blocks):
        text = as_text(message, "text").replace(f"```\n{_PLACEHOLDER}\n```", "").replace(_PLACEHOLDER, "")
        blocks = [{"type": "text", "text": text}]
    words: list[str] = []
    builder.pending.clear()  # A result is in the same message as its call.
    for block in blocks:
        kind = block.get("type")
        if kind in ("text", "voice_note"):
            words.append(as_text(block, "text").strip())
        elif kind == "tool_use":
            yield from steps.said(Kind.TURN, origin, "\n\n".join(words))
            words = []
            call = _call(block)
            builder.expect(as_text(block, "id") or call.name, PendingCall(call))
            yield steps.called(call)
        elif kind == "tool_result":
            if waiting := builder.pending.get(as_text(block, "tool_use_id") or as_text(block, "name")):
                output = "\n".join(steps.texts(block.get("content")))
                failed = block.get("is_error") is True
                yield from steps.resulted(tools.outcome(waiting.call, output, failed=failed))
        elif kind not in _UNSPOKEN:
            problems.unknown("Claude.ai content", kind)
    yield from steps.said(Kind.TURN, origin, "\n\n".join(words))
    if message.get("stop_reason") == "user_canceled":
        yield steps.interruption()


def _attachments(message: dict[str, Any]) -> Iterator[Step]:
    """Yield a step for each long paste or uploaded file. Whoever wrote such a text, the person did not say it."""
    for attachment in as_dicts(message, "attachments"):
        name, text = (as_text(attachment, field).strip() for field in ("file_name", "extracted_content"))
        if text:
            yield from steps.said(Kind.ATTACHMENT, "document", f"Attached {name or 'text'}:\n{text}")
        elif name:
            yield from steps.said(Kind.ATTACHMENT, "document", f"Attached {name}, whose text the export lacks.")


def _call(block: dict[str, Any]) -> tools.Call:
    name, arguments = as_text(block, "name") or "tool", as_dict(block, "input")
    if name == "artifacts":
        title = as_text(arguments, "title") or as_text(arguments, "id")
        arguments = {"command": f"{as_text(arguments, 'command')} {title}"}
    return tools.describe(name, arguments, call_id=as_text(block, "id"))
