"""A session's file taken whole, as lines or as one document, and the files beside it that say more about it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lorepath.errors import ReadError
from lorepath.model.records import Skip
from lorepath.readers import json_stream, jsonl
from lorepath.readers.loose import as_dict
from lorepath.readers.transcripts.trail import Problems


def lines_of(path: Path, problems: Problems) -> Iterable[jsonl.Line]:
    for line in jsonl.read_lines(path):
        if isinstance(line, Skip):
            problems.add(line.reason, line.line)
        else:
            yield line


def objects_of(path: Path) -> list[dict[str, Any]]:
    """The objects of a JSON array, or the one that a file consists of. Raises `ReadError`."""
    with jsonl.opened(path) as stream:
        return [as_dict(each) for each in json_stream.elements(stream)]


def objects_if_any(path: Path) -> list[dict[str, Any]]:
    """The same, for a file that a session can do without."""
    with suppress(ReadError):
        return objects_of(path)
    return []


def first_of(objects: list[dict[str, Any]]) -> dict[str, Any]:
    return objects[0] if objects else {}


def matching(pattern: str, folders: Iterable[Path]) -> list[Path]:
    return [path for folder in folders for path in sorted(folder.glob(pattern)) if path.is_file()]


def local_path(address: str) -> str:
    """The path of an editor's `file:` or remote address, as its own system writes it. A plain path stays as it is."""
    match = re.fullmatch(r"[\w-]+://([^/]*)(/.*)", address)
    if match is None:
        return address
    host, path = match[1], unquote(match[2])
    if re.match("/[A-Za-z]:", path):
        return path[1:]
    return f"//{host}{path}" if host and address.startswith("file:") else path
