"""The reader of Copilot's chats in VS Code: a JSON document, an export of one, or a log of its changes."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers.json_fields import as_dict, as_dicts, as_list, as_text, at
from lorepath.readers.json_stream import first_object
from lorepath.readers.probe import probe
from lorepath.readers.reader import Probe, Reader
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
    return _is_log(first) or ("requests" in first and not first.keys().isdisjoint(_OWN_FIELDS))


def _is_log(first: dict[str, Any]) -> bool:
    return first.get("kind") == _WHOLE and not as_dict(first, "v").keys().isdisjoint(_OWN_FIELDS)


def files_in(*folders: Path) -> list[Path]:
    found = [*matching("workspaceStorage/*/chatSessions/*.json*", folders)]
    found += matching("globalStorage/emptyWindowChatSessions/*.json*", folders)
    # A chat that is taken up again goes on in a log of the same name.
    return [path for path in found if path.suffix == ".jsonl" or not path.with_suffix(".jsonl").exists()]


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    problems = Problems()
    is_log = _is_log(first_object(probe(path).text))
    chat = _replayed(path, problems) if is_log else first_of(objects_of(path))
    requests = as_dicts(chat, "requests")
    ref = as_text(chat, "sessionId") or as_text(first_of(requests), "requestId") or path.stem
    thread = thread_of("vscode", ref, _folder_of(path.absolute()), title=as_text(chat, "customTitle"))
    builder = EventBuilder(thread, shared_ids=True)  # An export has no session id, but its requests keep theirs.
    for request in requests:
        builder.message(as_text(request, "requestId"), to_millis(request.get("timestamp") or chat.get("creationDate")))
        if not (request.get("confirmation") or request.get("isSystemInitiated")):
            builder.prompt(as_text(request, "message", "text"))
        _response(builder, request)
        if request.get("isCanceled") or at(request, "modelState", "value") == _CANCELLED:
            builder.interruption()
    yield from problems.take()
    yield from builder.records()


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


READER = Reader(name="vscode", version=2, recognises=_recognises, read=_read)
