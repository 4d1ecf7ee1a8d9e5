"""The reader of Copilot's chats in VS Code: a JSON document, an export of one, or a log of its changes.

For hooks, VS Code also writes a chat as Copilot CLI's events, but without what the tools printed.
"""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import SAME_WORDS, Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text, at
from lorepath.readers.json_stream import first_object
from lorepath.readers.probe import probe
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import copilot
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.session_files import (
    Problems,
    first_of,
    lines_of,
    local_path,
    matching,
    objects_if_any,
    objects_of,
)

_WHOLE, _SET, _PUSH, _DELETE = range(4)
_CANCELLED = 2  # A response's state.
_DENIED, _SKIPPED = 0, 5  # How a call was confirmed.
_OWN_FIELDS = ("responderUsername", "initialLocation", "creationDate")
_PROSE = (None, "markdownContent", "markdownVuln", "inlineReference")


def _recognises(start: Probe) -> bool:
    first = first_object(start.text)
    is_chat = "requests" in first and not first.keys().isdisjoint(_OWN_FIELDS)
    return is_chat or _is_log(first) or _is_for_hooks(start)


def _is_for_hooks(start: Probe) -> bool:
    return "vscodeVersion" in copilot.start_in(start.records)


def _is_log(first: dict[str, Any]) -> bool:
    return first.get("kind") == _WHOLE and not as_dict(first, "v").keys().isdisjoint(_OWN_FIELDS)


def files_in(*folders: Path) -> list[Path]:
    found = [*matching("workspaceStorage/*/chatSessions/*.json*", folders)]
    found += matching("globalStorage/emptyWindowChatSessions/*.json*", folders)
    # A chat that is taken up again goes on in a log of the same name.
    return [path for path in found if path.suffix == ".jsonl" or not path.with_suffix(".jsonl").exists()]


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems, start = Problems(), probe(path)
    builder = (_for_hooks if _is_for_hooks(start) else _chat)(start, problems)
    builder.note(former_key=f"copilot:{builder.thread.ref}")
    yield from problems.take()
    yield from builder.records()


def _for_hooks(start: Probe, problems: Problems) -> EventBuilder:
    ref = as_text(copilot.start_in(start.records), "sessionId") or start.path.stem
    # The events have the keys that Copilot CLI's reader gave them in earlier releases.
    builder = EventBuilder(thread_of("copilot", ref, _folder_of(start.path.absolute().parent)), shared_ids=True)
    builder.note(key=f"vscode:{ref}", form="brief")
    tasks: set[str] = set()  # A subagent's task is logged as a message of the person's, during the call.
    for number, _, event in lines_of(start.path, problems):
        kind, data = as_text(event, "type"), as_dict(event, "data")
        call_id = as_text(data, "toolCallId")
        builder.message(as_text(event, "id"), to_millis(event.get("timestamp")), number)
        if kind == "tool.execution_start" and "subagent" in as_text(data, "toolName").lower():
            tasks.add(call_id)
        elif kind == "user.message" and tasks:
            tasks.pop()
        elif kind != "tool.execution_complete" or not _ran_a_command(builder, call_id):
            tasks.discard(call_id)
            copilot.add_event(builder, kind, data)
    return builder


def _ran_a_command(builder: EventBuilder, call_id: str) -> bool:
    """Return whether the call was to the terminal, whose success here says nothing of how the command ended."""
    return call_id in builder.pending and builder.pending[call_id].call.is_shell


def _chat(start: Probe, problems: Problems) -> EventBuilder:
    path = start.path
    chat = _replayed(path, problems) if _is_log(first_object(start.text)) else first_of(objects_of(path))
    requests = as_dicts(chat, "requests")
    ref = as_text(chat, "sessionId") or as_text(first_of(requests), "requestId") or path.stem
    thread = thread_of("vscode", ref, _folder_of(path.absolute()), title=as_text(chat, "customTitle"))
    builder = EventBuilder(thread, shared_ids=True)  # An export has no session id, but its requests keep theirs.
    builder.note(form="full")
    for request in requests:
        time = to_millis(request.get("timestamp") or chat.get("creationDate"))
        # A fork dates both a request and its response to the moment at which it copied them.
        is_copied = time is not None and time == at(request, "modelState", "completedAt")
        builder.message(as_text(request, "requestId"), time, copied=SAME_WORDS if is_copied else "")
        if not (request.get("confirmation") or request.get("isSystemInitiated")):
            builder.prompt(as_text(request, "message", "text"))
        _response(builder, request)
        if request.get("isCanceled") or at(request, "modelState", "value") == _CANCELLED:
            builder.interruption()
    return builder


def _replayed(path: Path, problems: Problems) -> dict[str, Any]:
    state: dict[str, Any] = {}
    for number, _, change in lines_of(path, problems):
        *above, last = "chat", *as_list(change, "k")
        try:
            holder: Any = state
            for key in above:
                holder = holder[key]
            if change.get("kind") == _PUSH:
                held = holder.setdefault(last, []) if isinstance(holder, dict) else holder[last]
                held[change.get("i", len(held)) :] = as_list(change, "v")
            elif change.get("kind") in (_WHOLE, _SET, _DELETE):
                holder[last] = change.get("v")
            else:
                problems.unknown("VS Code change", change.get("kind"), number)
        except (LookupError, TypeError):
            problems.add("the line changes a part of the chat that is not there", number)
    return as_dict(state, "chat")


def _folder_of(path: Path) -> str:
    """Return the folder of a chat's workspace or, for a workspace of several, the folder of the workspace's file."""
    workspace = first_of(objects_if_any(path.parent.parent / "workspace.json"))
    several = local_path(as_text(workspace, "workspace")).rpartition("/")[0]
    return local_path(as_text(workspace, "folder")) or several


def _response(builder: EventBuilder, request: dict[str, Any]) -> None:
    for is_prose, parts in groupby(as_dicts(request, "response"), lambda part: part.get("kind") in _PROSE):
        if is_prose:
            text = "".join(map(_words, parts))
            builder.reply(text if text.strip("`\n ") else "")  # An edit is shown between two bare fences.
            continue
        for part in parts:
            if part.get("kind") == "toolInvocationSerialized":
                _call(builder, part)
            elif part.get("kind") in ("textEditGroup", "notebookEditGroup"):
                builder.result(builder.call("", "edit", {"path": _path(part.get("uri"))}), "")


def _words(part: dict[str, Any]) -> str:
    if reference := as_dict(part, "inlineReference"):
        name = as_text(part, "name") or as_text(reference, "name")
        return f"`{name or PurePosixPath(_path(reference.get('uri') or reference)).name}`"
    return as_text(part, "value") or as_text(part, "content", "value")


def _call(builder: EventBuilder, part: dict[str, Any]) -> None:
    shell = as_dict(part, "toolSpecificData")
    lines = (as_text(shell, "commandLine", each) for each in ("userEdited", "original"))
    command = next(filter(None, lines), as_text(shell, "command"))
    arguments = {"command": command, "paths": list(map(_path, as_dict(part, "invocationMessage", "uris").values()))}
    call_id = builder.call(as_text(part, "toolCallId"), as_text(part, "toolId"), arguments)
    confirmed, status = part.get("isConfirmed"), at(shell, "terminalCommandState", "exitCode")
    if confirmed is False or at(confirmed, "type") in (_DENIED, _SKIPPED):
        builder.refusal(call_id)
    elif status is not None or (part.get("isComplete") and not command):
        failed = at(part, "resultDetails", "isError") is True
        builder.result(call_id, as_text(shell, "terminalCommandOutput", "text"), failed=failed, exit_status=status)


def _path(uri: object) -> str:
    path = as_text(uri, "path")
    return path[1:] if path[2:3] == ":" else path


READER = Reader(name="vscode", version=3, recognises=_recognises, read=_read)
