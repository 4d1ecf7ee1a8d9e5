"""The events of one conversation of a ChatGPT export, with every edited prompt and regenerated answer as a branch."""

import re
from collections.abc import Iterator
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import ThreadRecord, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text, at
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.event_builder import EventBuilder
from lorepath.readers.transcripts.session_files import Problems
from lorepath.readers.transcripts.steps import PendingCall, Step

_SPOKEN = ("text", "multimodal_text", "code")
_UNSPOKEN = ("thoughts", "reasoning_recap", "model_editable_context", "user_editable_context", "system_error")
# Citations and widgets are written between private-use characters, or in older exports as 【4†source】.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*+)\ue201|【\\d[\\d:]*+†[^【】]*+】|[\ue200-\ue206]")


def is_conversation(value: object) -> bool:
    nodes = as_dict(value, "mapping").values()
    if any(isinstance(node, dict) and "message" in node and node.keys() & {"parent", "children"} for node in nodes):
        return True
    return isinstance(at(value, "mapping"), dict) and "create_time" in as_dict(value)


def records(conversation: dict[str, Any], problems: Problems) -> Iterator[TranscriptRecord]:
    nodes = as_dict(conversation, "mapping")
    ref = as_text(conversation, "conversation_id") or as_text(conversation, "id") or None
    key = f"chatgpt:{ref or steps.digest(conversation.get('create_time'), list(nodes)[:3])}"
    builder = EventBuilder(ThreadRecord(key=key, ref=ref, title=as_text(conversation, "title") or None, general=True))
    started = to_millis(conversation.get("create_time"))
    parents = {name: as_text(node, "parent") or None for name, node in nodes.items()}
    for name in builder.walk(parents, live=as_text(conversation, "current_node")):
        message = as_dict(nodes[name], "message")
        if at(message, "author", "role") == "tool":
            found = _result(message, builder.pending.get(parents[name] or ""))
        elif as_text(message, "recipient") not in ("", "all") and at(message, "author", "role") == "assistant":
            builder.expect(name, PendingCall(call := _call(message, name)))
            found = [steps.called(call)]
        else:
            found = _turn(message, problems)
        if at(message, "metadata", "finish_details", "type") == "interrupted":
            found.append(steps.interruption())
        builder.message(name, to_millis(message.get("create_time")) or started)
        builder.add_named(name, found)
        for step in _instructions(message):
            builder.add_unlinked(f"chatgpt:instruction:{steps.digest(step.text)}", step)
    if builder.tip:
        yield from builder.records()


def _turn(message: dict[str, Any], problems: Problems) -> list[Step]:
    role, form = at(message, "author", "role"), at(message, "content", "content_type") or "text"
    hidden = at(message, "metadata", "is_visually_hidden_from_conversation") is True
    if not message or role == "system" or hidden or form in _UNSPOKEN:
        return []
    if role not in ("user", "assistant"):
        problems.unknown("ChatGPT author", role)
    elif form not in _SPOKEN:
        problems.unknown("ChatGPT content", form)
    elif role == "user":
        pictured = any("asset_pointer" in part for part in as_dicts(message, "content", "parts"))
        return steps.said(Kind.TURN, "human", _text(message) or (steps.IMAGE_ONLY if pictured else ""))
    else:
        return steps.said(Kind.TURN, "agent", _WIDGET.sub(_shown, _text(message)))
    return []


def _shown(widget: re.Match[str]) -> str:
    """Return the words that a widget shows. An entity stands for its name, and other widgets have no words."""
    kind, _, details = (widget[1] or "").partition("\ue202")
    names = as_list(parse_or_none(details))[1:2] if kind.endswith("entity") else []
    return "".join(map(as_text, names))


def _call(message: dict[str, Any], call_id: str) -> tools.Call:
    name, text = as_text(message, "recipient"), _text(message)
    call = tools.describe(name, as_dict(parse_or_none(text)), call_id=call_id)
    return call if call.command or call.paths else tools.describe(name, text, call_id=call_id)


def _result(message: dict[str, Any], pending: PendingCall | None) -> list[Step]:
    status = as_text(message, "metadata", "aggregate_result", "status")
    failed = status.startswith("failed") or at(message, "content", "content_type") == "system_error"
    return steps.resulted(tools.outcome(pending.call, _text(message), failed=failed)) if pending else []


def _text(message: dict[str, Any]) -> str:
    """Return a message's text. A part that is an object is an image, a recording or, with text, a transcription."""
    parts = [as_text(part) or as_text(part, "text") for part in as_list(message, "content", "parts")]
    return "\n".join(filter(None, parts)) or as_text(message, "content", "text")


def _instructions(message: dict[str, Any]) -> list[Step]:
    """Return the step for the person's custom instructions, if the message carries any."""
    typed = as_dict(message, "metadata", "user_context_message_data")
    texts = [as_text(typed, field) for field in ("about_user_message", "about_model_message")]
    if not any(texts):
        wrapped = (as_text(message, "content", field) for field in ("user_profile", "user_instructions"))
        texts = [text.partition("```")[2].rpartition("```")[0] if "```" in text else text for text in wrapped]
    return steps.said("instruction", "human", "\n\n".join(each.strip() for each in texts))
