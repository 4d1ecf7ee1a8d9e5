"""The reader of opencode's history: its database, the output of `opencode export`, and the old storage tree."""

import glob
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import to_millis
from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.readers import json_stream, jsonl
from lorepath.readers.decoding import read_text
from lorepath.readers.json_fields import as_dict, as_dicts, as_text, at
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.limits import MAX_LINE_BYTES
from lorepath.readers.reader import Probe, Reader
from lorepath.readers.transcripts import foreign_database
from lorepath.readers.transcripts.opencode import database, version_2
from lorepath.readers.transcripts.opencode import session as opencode_session
from lorepath.readers.transcripts.opencode.session import Message
from lorepath.readers.transcripts.session_files import Problems
from lorepath.readers.transcripts.steps import digest

# The old `storage/` tree has a JSON file for each session, message and part.
_STORAGE_FOLDERS = ("session", "message", "part", "project", "session_diff", "session_share", "todo")


def _recognises(probe: Probe) -> bool:
    if probe.head.startswith(foreign_database.MAGIC):
        return database.recognises(probe.path)
    first = json_stream.first_object(probe.text)
    return _is_export(first) or _is_storage_record(first) or bool(_storage_root(probe.path))


def _is_export(document: object) -> bool:
    return "projectID" in as_dict(document, "info") or any(
        "sessionID" in as_dict(each, "info") for each in as_dicts(document, "messages")
    )


def files_in(folder: Path, *named: Path) -> Iterator[Path]:
    databases = [path for path in dict.fromkeys([*named, *sorted(folder.glob("opencode*.db"))]) if path.is_file()]
    yield from databases
    # Moving to the database leaves the tree behind, with copies of sessions that may have gone on since.
    sources = _storage_sources(folder / "storage")
    for path in databases if sources else ():
        for session in database.session_ids(path):
            sources.pop(session, None)
    yield from sources.values()


def _files(path: Path) -> Iterable[Path]:
    return _storage_files(path) if _storage_root(path) else foreign_database.with_wal(path)


def _read(path: Path, since: Checkpoint | None) -> Iterator[TranscriptRecord]:
    if foreign_database.is_database(path):
        yield from database.read(path, since)
    elif root := _storage_root(path):
        yield from _read_storage(path, root)
    else:
        yield from _read_export(path)


def _read_export(path: Path) -> Iterator[TranscriptRecord]:
    problems = Problems()
    with jsonl.opened(path) as stream:
        for document in json_stream.elements(stream):
            if not _is_export(document):
                raise ReadError("it is not a whole session; ingest opencode's storage folder, unpacked")
            listed = as_dicts(document, "messages")
            messages = [Message(as_dict(each, "info"), as_dicts(each, "parts")) for each in listed]
            if any("type" in each for each in listed):
                messages = list(version_2.converted(listed))
            session, first = as_dict(document, "info"), messages[0].info if messages else {}
            ref = as_text(session, "id") or as_text(first, "sessionID") or digest(first)
            yield from opencode_session.records(session | {"id": ref}, messages, problems)
            yield from problems.take()


def _is_storage_record(value: dict[str, Any]) -> bool:
    """Say whether a value is the content of a session's, a message's or a part's file."""
    shapes = ({"projectID", "time"}, {"sessionID", "role"}, {"messageID", "type"})
    return "id" in value and any(shape <= value.keys() for shape in shapes)


def _storage_root(path: Path) -> Path | None:
    """Return the storage tree that holds this file, if any does."""
    for folder in path.absolute().parents[:2]:
        root = folder.parent
        if path.suffix == ".json" and folder.name in _STORAGE_FOLDERS and (root / "message").is_dir():
            return root if root.name == "storage" or (root / "part").is_dir() else None
    return None


def _storage_sources(root: Path) -> dict[str, Path]:
    """Return the file that stands for each session of a storage tree, by the session's id.

    That is the session's own file, or its first message's when that is missing. The tree's other files yield nothing.
    """
    first_messages = {folder.name: file for folder in sorted(root.glob("message/*")) for file in _listed(folder)[:1]}
    return first_messages | {file.stem: file for file in sorted(root.glob("session/*/*.json"))}


def _storage_files(path: Path) -> Iterator[Path]:
    yield path
    if (root := _storage_root(path)) and (session := _session_of(path, root)):
        for message in _listed(root / "message" / session):
            if message != path.absolute():
                yield message
            yield from _listed(root / "part" / message.stem)


def _read_storage(path: Path, root: Path) -> Iterator[TranscriptRecord]:
    if session := _session_of(path, root):
        problems = Problems()
        is_session_file = path.absolute().parent.parent.name == "session"
        info = _load(path, problems) if is_session_file else {}
        messages = _storage_messages(root, session, problems)
        yield from opencode_session.records(info | {"id": as_text(info, "id") or session}, messages, problems)
        yield from problems.take()


def _storage_messages(root: Path, session: str, problems: Problems) -> Iterator[Message]:
    infos = {file: _load(file, problems) for file in _listed(root / "message" / session)}
    for file, info in sorted(infos.items(), key=lambda each: to_millis(at(each[1], "time", "created")) or 0):
        if info:
            parts = (_load(each, problems) for each in _listed(root / "part" / file.stem))
            yield Message(info, list(filter(None, parts)))


def _session_of(path: Path, root: Path) -> str | None:
    """Return the id of the session that this file stands for."""
    folder = path.absolute().parent
    if folder.parent == root / "session":
        return path.stem
    if folder.parent != root / "message" or any(root.glob(f"session/*/{glob.escape(folder.name)}.json")):
        return None
    return folder.name if _listed(folder)[:1] == [path.absolute()] else None


def _listed(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.json"))


def _load(file: Path, problems: Problems) -> dict[str, Any]:
    try:
        value = parse_or_none(read_text(file, MAX_LINE_BYTES))
        if not isinstance(value, dict):
            raise ReadError("it is not a whole JSON object")
    except ReadError as error:
        problems.add(f"{file.parent.name}/{file.name} was left out: {error}")
        return {}
    return value


READER = Reader(name="opencode", version=6, recognises=_recognises, read=_read, files=_files)
