"""The interface of a transcript reader, whether it ships with Lorepath or comes through an entry point."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorepath.core.model.records import Checkpoint, TranscriptRecord
from lorepath.hosts.home import Home


@dataclass(frozen=True)
class Probe:
    """The start of a file, from which readers tell their own formats."""

    path: Path
    head: bytes
    """The first bytes as they are on disk."""
    text: str
    """The first 64 KB or so as text, decompressed and decoded; empty for a binary file."""
    records: tuple[dict[str, Any], ...]
    """The first lines that are whole JSON objects."""


def _nowhere(home: Home) -> Iterable[Path]:
    return ()


def _itself(path: Path) -> Iterable[Path]:
    return (path,)


@dataclass(frozen=True, kw_only=True)
class Reader:
    """A transcript format: how to recognise, find and read its files."""

    name: str
    version: int
    """The reader's version, which is raised whenever the same file would now give other records."""
    recognises: Callable[[Probe], bool]
    read: Callable[[Path, Checkpoint | None], Iterator[TranscriptRecord]]
    """Yield the file's records from a checkpoint on, or raise `ReadError`.

    Yielding a record again is harmless, so a reader may always start earlier than it is asked to.
    """
    discover: Callable[[Home], Iterable[Path]] = _nowhere
    files: Callable[[Path], Iterable[Path]] = _itself
    """Every file whose change means that the source changed, such as a database and its WAL."""
    timed: bool = True
    """Whether events have their own times. It is false where one may have none, or only its session's start."""
