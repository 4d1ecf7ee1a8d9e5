"""The messages of opencode 2, put into the shape of version 1, so that one reading serves both.

A message has a `type` where it had a role, and holds its own text and calls where it had parts.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.transcripts.opencode import session
from lorepath.readers.transcripts.opencode.session import Message
from lorepath.readers.transcripts.steps import texts

_UNSPOKEN = ("synthetic", "system", "skill", "idle", "agent-switched", "model-switched", "location-switched")
_DECLINED = ("The user declined", "The user dismissed")


def converted(messages: Iterable[dict[str, Any]]) -> Iterator[Message]:
    for message in messages:
        info = {"id": message.get("id"), "time": message.get("time"), "role": message.get("type")}
        match message.get("type"):
            case "user":
                files = [each | {"type": "file"} for each in as_dicts(message, "files")]
                yield Message(info, [{"type": "text", "text": message.get("text")}, *files])
            case "assistant":
                info["providerID"] = at(message, "model", "providerID")
                parts = as_dicts(message, "content")
                # A refusal also ends the reply, and is not to count twice.
                is_declined = any(as_text(each, "state", "error", "message").startswith(_DECLINED) for each in parts)
                if at(message, "error", "type") == "aborted" and not is_declined:
                    info["error"] = {"name": session.INTERRUPTED}
                yield Message(info, [_call(each) if each.get("type") == "tool" else each for each in parts])
            case "shell":
                yield Message(
                    info | {"role": "user"}, [{"type": "text", "text": session.SHELL_ESCAPE, "synthetic": True}]
                )
                yield Message(info | {"role": "assistant"}, [{"type": "tool", "state": {"input": message}}])
            case "compaction":
                if message.get("status") in (None, "completed"):
                    summary = [{"type": "text", "text": message.get("summary")}]
                    yield Message(info | {"role": "assistant", "summary": True}, summary)
            case other if other not in _UNSPOKEN:
                yield Message(info, [])


def _call(part: dict[str, Any]) -> dict[str, Any]:
    state = as_dict(part, "state")
    kind, error = at(state, "error", "type"), as_text(state, "error", "message")
    output = "\n".join(each for each in texts(state.get("content")) if not each.startswith("Exited with code "))
    if error.startswith(_DECLINED):
        error = session.REJECTED
    elif kind == "permission.rejected" and not error.startswith("Permission denied"):  # That is a rule's refusal.
        error = f"{session.REJECTED} {session.FEEDBACK} {error}"
    elif kind in ("aborted", "tool.interrupted", "permission.rejected"):
        error = session.ABORTED
    status, metadata = state.get("status"), as_dict(state, "metadata") or as_dict(state, "structured")
    if metadata.get("status") == "running":  # The command went on in the background.
        status = "running"
    elif metadata.keys() & {"signal", "timeout"}:
        metadata = metadata | {"exit": None}
    state = {"status": status, "input": state.get("input"), "output": output, "error": error, "metadata": metadata}
    return {"type": "tool", "callID": part.get("id"), "tool": part.get("name"), "state": state}
