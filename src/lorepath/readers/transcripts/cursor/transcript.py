"""The reader of Cursor's agent transcripts, which are JSON Lines or plain text, without ids, times or tool results.

Events are keyed by their content, so a file that Cursor rewrites keeps the keys of what stayed the same.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lorepath.core.errors import ReadError
from lorepath.core.model.kinds import Kind
from lorepath.core.model.records import Origin, Skip, ThreadRecord, TranscriptRecord
from lorepath.readers import jsonl
from lorepath.readers.decoding import read_text
from lorepath.readers.json_fields import as_dict, as_dicts, as_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.probe import probe
from lorepath.readers.transcripts import steps, tools
from lorepath.readers.transcripts.cursor import calls, plain_text
from lorepath.readers.transcripts.event_builder import EventBuilder
from lorepath.readers.transcripts.session_files import Problems
from lorepath.readers.transcripts.steps import Step

FOLDER = "agent-transcripts"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONTEXT_TAG = re.compile(r"<(?:[a-z]+(?:_[a-z]+)+|timestamp|rules)[ >]")
_HIDDEN_THINKING = "[REDACTED]"
_UNSPOKEN = ("thinking", "image", "tool_result")


def is_record(record: dict[str, Any]) -> bool:
    if record.get("type") == "turn_ended":
        return record.keys() <= {"type", "status", "error"}
    is_message = record.get("role") in ("user", "assistant") and "content" in as_dict(record, "message")
    return is_message and not record.keys() & {"content", "uuid", "sessionId"}


def read(path: Path) -> Iterator[TranscriptRecord]:
    path = path.absolute()
    ref = path.stem if _UUID.fullmatch(path.stem) else None
    parent = f"cursor:{path.parent.parent.name}" if path.parent.name == "subagents" else None
    cwd, problems, todos = _project_root(path), Problems(), calls.Todos()
    builder: EventBuilder | None = None
    seen: Counter[str] = Counter()
    for line in plain_text.lines_of(path) if plain_text.recognises(probe(path)) else jsonl.read_lines(path):
        if isinstance(line, Skip):
            yield line
            continue
        for content, found in _steps(line, "agent" if parent else "human", cwd, todos, problems):
            name = steps.digest(content)
            seen[name] += 1
            builder = builder or EventBuilder(
                ThreadRecord(key=f"cursor:{ref or name}", ref=ref, cwd=cwd, parent=parent, form="brief")
            )
            builder.message(line=line.number)
            builder.add_named(f"{name}.{seen[name]}", found)
    yield from problems.take()
    if builder:
        yield from builder.records()


def _steps(
    line: jsonl.Line, prompter: Origin, cwd: str | None, todos: calls.Todos, problems: Problems
) -> Iterator[tuple[object, list[Step]]]:
    """Yield a line's steps in groups, each with the content that names the group."""
    record, role = line.record, line.record.get("role")
    blocks = as_dicts(record, "message", "content") or [{"type": "text", "text": as_text(record, "message", "content")}]
    if record.get("type") == "turn_ended":
        if record.get("status") == "aborted":
            yield "aborted", [steps.interruption()]
    elif role == "user":
        if text := typed("\n".join(as_text(block, "text") for block in blocks)):
            yield (role, text), steps.said(Kind.TURN, prompter, text)
    elif record.get("type") == "metadata":  # It holds a model's overview of the conversation.
        return
    elif role != "assistant":
        problems.unknown("Cursor record", role or record.get("type"), line.number)
    else:
        for block in blocks:
            if block.get("type") == "text":
                text = as_text(block, "text").strip().removesuffix(_HIDDEN_THINKING)
                yield (role, text), steps.said(Kind.TURN, "agent", text)
            elif block.get("type") == "tool_use":
                yield _call(block, cwd, todos)
            elif block.get("type") not in _UNSPOKEN:
                problems.unknown("Cursor content", block.get("type"), line.number)


def typed(text: str) -> str:
    """Return what the person typed, from a message that Cursor has wrapped or has written itself."""
    if "<user_query>" in text:
        return steps.element(text, "user_query")
    return "" if _CONTEXT_TAG.match(text.lstrip()) else text.strip()


def _call(block: dict[str, Any], cwd: str | None, todos: calls.Todos) -> tuple[object, list[Step]]:
    arguments = as_dict(block, "input") or {"input": as_text(block, "input")}
    call = calls.describe(as_text(block, "name"), arguments, cwd, as_text(block, "id"))
    # With no result to go by, an edit is taken to have been made. A test run is not taken to have passed.
    edit = [] if call.is_own else steps.resulted(tools.edit_by(call))
    found = [steps.called(call), *todos.update(call, arguments), *edit]
    return (call.name, sorted(arguments.items())), found


def _project_root(path: Path) -> str | None:
    project = next((folder.parent for folder in path.parents if folder.name == FOLDER), None)
    if project is None:
        return None
    with suppress(ReadError):
        if root := as_text(parse_or_none(read_text(project / ".workspace-trusted")), "workspacePath"):
            return root
    slug = _slug(project.name)
    drive = Path(f"{slug.partition('-')[0].upper()}:/")  # On Windows it need not be the drive of the home folder.
    return _folder_named(slug, drive if drive.is_absolute() else Path(path.anchor))


def _folder_named(slug: str, top: Path) -> str | None:
    """Return the existing folder with this slug. A dash may have been any mark, so the disk has to decide."""
    pending = [top]
    while pending:
        folder = pending.pop()
        if _slug(str(folder)) == slug:
            return str(folder)
        with suppress(OSError):
            children = (child for child in folder.iterdir() if _slug(child.name))
            matching = (child for child in children if f"{slug}-".startswith(f"{_slug(str(child))}-"))
            pending += sorted(child for child in matching if child.is_dir())
    return None


def _slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")
