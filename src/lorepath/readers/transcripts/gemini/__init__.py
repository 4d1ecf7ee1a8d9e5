"""The reader of Gemini CLI sessions: the older single JSON object, and the JSON Lines log that replaced it.

A file is always read whole, because any line can rewrite an earlier one.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, EventRecord, ThreadRecord, TranscriptRecord
from lorepath.readers import json_stream, jsonl
from lorepath.readers.decoding import read_text
from lorepath.readers.json_fields import as_dict, as_dicts, as_text
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts.event_builder import EventBuilder, thread_of
from lorepath.readers.transcripts.gemini.session_log import SessionLog, with_whole_histories
from lorepath.readers.transcripts.session_files import lines_of, matching

_INDENTED = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{[ \t]*+[\r\n]")
# The agent that makes Gemini's own memories from past sessions is known only by its task.
_MEMORY_TASK = "\nAnalyze the session index above."
_SESSION_NAME = re.compile(r"session-[\dT-]+-(\w{8})")


def _recognises(probe: Probe) -> bool:
    first = json_stream.first_object(probe.text)
    if {"sessionId", "projectHash"} <= first.keys() or {"sessionId", "startTime", "kind"} <= first.keys():
        return True
    messages = (*as_dicts(first, "messages"), *probe.records)
    return any(
        (each.get("type") == "gemini" and "content" in each) or "lastUpdated" in as_dict(each, "$set")
        for each in messages
    )


def files_in(projects: Path) -> Iterator[Path]:
    for path in matching("*/chats/**/*.json*", [projects]):
        # Resuming an old session copies it into a log of the same name.
        if path.suffix == ".jsonl" or (path.suffix == ".json" and not path.with_suffix(".jsonl").exists()):
            yield path


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    path = path.absolute()
    log = _log_of(path)
    yield from log.problems.take()
    key, parent, tip = f"gemini:{log.session}", None, None
    if log.header.get("kind") != "subagent":
        tip = _earlier_tip(path, log.session)
    elif path.parent.parent.name == "chats":
        parent = f"gemini:{path.parent.name}"
    elif _earlier_tip(path, log.session):
        # Before subagents had a folder, they were filed beside their parent and under its id.
        key, parent = f"{key}:{log.header.get('startTime', 'subagent')}", key
    builder = EventBuilder(ThreadRecord(key=key, ref=log.session, title=log.title, cwd=log.cwd, parent=parent))
    builder.move_to(key, tip)
    builder.began_at = to_millis(log.header.get("startTime"))
    log.link(builder)
    opening = next((each for each in builder.out if isinstance(each, EventRecord)), None)
    if opening and parent not in (None, key) and _MEMORY_TASK in opening.text:
        yield ThreadRecord(key=key, errand=True)
    else:
        yield from builder.records()


def _log_of(path: Path) -> SessionLog:
    log = SessionLog(_project_root(path))
    with jsonl.opened(path) as stream:
        is_document = _INDENTED.match(stream.read(256)) is not None
    if is_document:
        with jsonl.opened(path) as stream:
            for document in json_stream.elements(stream):
                log.apply(as_dict(document), None)
        return log
    for record, number in with_whole_histories(lines_of(path, log.problems)):
        log.apply(record, number)
    return log


def _earlier_tip(path: Path, session: str) -> str | None:
    """Return the last event's key in the session's previous file. Older versions start a file at each compaction."""
    name = _SESSION_NAME.fullmatch(path.stem)
    siblings = path.parent.glob(f"session-*-{name[1]}.json*") if name else ()
    for earlier in sorted((each for each in siblings if each.stem < path.stem), reverse=True):
        with suppress(ReadError):
            log, builder = _log_of(earlier), EventBuilder(thread_of("gemini", session, None))
            log.link(builder)
            if builder.tip and log.session == session and log.header.get("kind") != "subagent":
                return builder.tip
    return None


def _project_root(path: Path) -> str | None:
    folder = next((each.parent for each in path.parents[:2] if each.name == "chats"), None)
    return root_of(folder) if folder else None


def root_of(folder: Path) -> str | None:
    """Return the working folder of `.gemini/tmp/<project>`, whose name is a slug or a hash."""
    with suppress(ReadError):
        if root := read_text(folder / ".project_root").strip():
            return root
    with suppress(ReadError):
        registry = json_stream.parse_or_none(read_text(folder.parent.parent / "projects.json"))
        for root, slug in as_dict(registry, "projects").items():
            if folder.name in (as_text(slug), hashlib.sha256(root.encode()).hexdigest()):
                return root
    return None


READER = Reader(name="gemini", version=4, recognises=_recognises, read=_read)
