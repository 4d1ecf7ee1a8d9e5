"""opencode's old `storage/` tree, which has a JSON file for each session, message and part.

One file stands for each session: its own, or its first message's when that is missing. The other files of
the tree yield nothing, so a folder's sessions are each read once.
"""

import glob
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lorepath.errors import ReadError
from lorepath.model.clock import to_millis
from lorepath.model.records import TranscriptRecord
from lorepath.readers.decoding import read_text
from lorepath.readers.json_stream import parse_or_none
from lorepath.readers.limits import MAX_LINE_BYTES
from lorepath.readers.loose import as_text, at
from lorepath.readers.transcripts.opencode import session as opencode_session
from lorepath.readers.transcripts.opencode.session import Message
from lorepath.readers.transcripts.trail import Problems

_FOLDERS = ("session", "message", "part", "project", "session_diff", "session_share", "todo")


def is_record(value: dict[str, Any]) -> bool:
    """Whether this is the content of a session's, a message's or a part's file."""
    shapes = ({"projectID", "time"}, {"sessionID", "role"}, {"messageID", "type"})
    return "id" in value and any(shape <= value.keys() for shape in shapes)


def root_of(path: Path) -> Path | None:
    """The tree that holds this file, if any does."""
    for folder in path.absolute().parents[:2]:
        root = folder.parent
        if path.suffix == ".json" and folder.name in _FOLDERS and (root / "message").is_dir():
            return root if root.name == "storage" or (root / "part").is_dir() else None
    return None


def sources(root: Path) -> dict[str, Path]:
    """The file that stands for each session, by the session's id."""
    first_messages = {folder.name: file for folder in sorted(root.glob("message/*")) for file in _listed(folder)[:1]}
    return first_messages | {file.stem: file for file in sorted(root.glob("session/*/*.json"))}


def files(path: Path) -> Iterator[Path]:
    yield path
    if (root := root_of(path)) and (session := _session_of(path, root)):
        for message in _listed(root / "message" / session):
            if message != path.absolute():
                yield message
            yield from _listed(root / "part" / message.stem)


def read(path: Path, root: Path) -> Iterator[TranscriptRecord]:
    if session := _session_of(path, root):
        problems = Problems()
        is_session_file = path.absolute().parent.parent.name == "session"
        info = _load(path, problems) if is_session_file else {}
        messages = _messages(root, session, problems)
        yield from opencode_session.records(info | {"id": as_text(info, "id") or session}, messages, problems)
        yield from problems.take()


def _messages(root: Path, session: str, problems: Problems) -> Iterator[Message]:
    infos = {file: _load(file, problems) for file in _listed(root / "message" / session)}
    for file, info in sorted(infos.items(), key=lambda each: to_millis(at(each[1], "time", "created")) or 0):
        if info:
            parts = (_load(each, problems) for each in _listed(root / "part" / file.stem))
            yield Message(info, list(filter(None, parts)))


def _session_of(path: Path, root: Path) -> str | None:
    """The id of the session that this file stands for."""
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
