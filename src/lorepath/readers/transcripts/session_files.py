"""Access to a session's whole file, as lines or as one document, and a list of what could not be read in it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lorepath.core.errors import ReadError
from lorepath.core.model.records import Skip
from lorepath.readers import json_stream, jsonl
from lorepath.readers.json_fields import as_dict

_TYPE_NAME_CHARS = 40


class Problems:
    """A source's skips. An unknown type is reported once, however often it occurs."""

    def __init__(self) -> None:
        self._reasons: set[str] = set()
        self._waiting: list[Skip] = []

    def add(self, reason: str, line: int | None = None) -> None:
        self._waiting.append(Skip(reason, line))

    def unknown(self, what: str, name: object, line: int | None = None) -> None:
        # Anything but a short identifier could be the source's text, which a skip never quotes.
        label = str(name) if isinstance(name, str | int) else ""
        plain = len(label) <= _TYPE_NAME_CHARS and f"_{label}".replace("-", "_").isidentifier()
        self.add_once(f"unknown {what} type" + (f" '{label}'" if label and plain else ""), line)

    def add_once(self, reason: str, line: int | None = None) -> None:
        if reason not in self._reasons:
            self._reasons.add(reason)
            self.add(reason, line)

    def take(self) -> list[Skip]:
        waiting, self._waiting = self._waiting, []
        return waiting


def lines_of(path: Path, problems: Problems) -> Iterable[jsonl.Line]:
    for line in jsonl.read_lines(path):
        if isinstance(line, Skip):
            problems.add(line.reason, line.line)
        else:
            yield line


def objects_of(path: Path) -> list[dict[str, Any]]:
    """Return the objects of a JSON array, or the one that a file consists of. Raises `ReadError`."""
    with jsonl.opened(path) as stream:
        return [as_dict(each) for each in json_stream.elements(stream)]


def objects_if_any(path: Path) -> list[dict[str, Any]]:
    """Return the objects of a file that a session can do without, or none if the file cannot be read."""
    with suppress(ReadError):
        return objects_of(path)
    return []


def first_of(objects: list[dict[str, Any]]) -> dict[str, Any]:
    return objects[0] if objects else {}


def matching(pattern: str, folders: Iterable[Path]) -> list[Path]:
    """Return the files that fit a glob in each folder. Unlike `Path.glob`, its `**/` enters linked folders."""
    start, deep, name = pattern.rpartition("**/")
    found: list[Path] = []
    for folder in folders:
        tops = sorted(folder.glob(start.rstrip("/"))) if start else [folder]
        within = _folders_under(tops) if deep else tops
        found += sorted(path for each in within for path in each.glob(name) if os.path.isfile(path))
    return found


def _folders_under(tops: Iterable[Path]) -> Iterator[Path]:
    """Yield these folders and all below them, each once. A link that leads back above its own place is not entered."""
    met: set[Path] = set()
    for top in tops:
        for folder, below, _ in os.walk(top, followlinks=True):
            real = Path(os.path.realpath(folder))
            if real in met or any(each.resolve().is_relative_to(real) for each in _above_link(folder)):
                below.clear()
            else:
                met.add(real)
                below.sort()
                yield Path(folder)


def _above_link(folder: str) -> Iterable[Path]:
    return Path(folder).parents if os.path.islink(folder) else ()


def local_path(address: str) -> str:
    """Return the path in an editor's `file:` or remote address, as its own system writes it, or a plain path as is."""
    match = re.fullmatch(r"[\w-]+://([^/]*)(/.*)", address)
    if match is None:
        return address
    host, path = match[1], unquote(match[2])
    if re.match("/[A-Za-z]:", path):
        return path[1:]
    return f"//{host}{path}" if host and address.startswith("file:") else path
