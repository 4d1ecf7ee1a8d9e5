"""What a transcript reader is, whether it ships with Lorepath or comes through an entry point."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorepath.core.model.records import Checkpoint, TranscriptRecord

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")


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


@dataclass(frozen=True)
class Home:
    """Where to look for a vendor's history."""

    folder: Path
    environ: Mapping[str, str]
    platform: str
    """As `sys.platform` gives it."""
    project: Path | None = None
    """The checkout that is being read, for the programs that keep their sessions there."""

    @staticmethod
    def current(project: Path | None = None) -> "Home":
        return Home(Path.home(), os.environ, sys.platform, project)

    def folder_of(self, variable: str, usual: str | Path = "") -> Path:
        """The folder that the variable names, or else the usual one in the home folder."""
        chosen = self.environ.get(variable, "").strip()
        if chosen == "~" or chosen.startswith(("~/", "~\\")):
            return self.folder / chosen[2:]
        return Path(chosen) if chosen else self.folder / usual

    @property
    def app_settings(self) -> Path:
        """Where desktop programs, such as editors, keep theirs."""
        if self.platform == "darwin":
            return self.folder / "Library/Application Support"
        if self.platform == "win32":
            return self.folder_of("APPDATA", "AppData/Roaming")
        return self.folder_of("XDG_CONFIG_HOME", ".config")

    def in_editors(self, name: str) -> list[Path]:
        """That path in the user's folder of VS Code, of each of its forks, and of its server for remote work."""
        servers = [self.folder / each / "data" for each in (".vscode-server", ".cursor-server")]
        return [each / "User" / name for each in (*(self.app_settings / editor for editor in _EDITORS), *servers)]

    def in_project(self, name: str) -> list[Path]:
        """That path in the checkout, unless a link leads it elsewhere."""
        path = self.project / name if self.project else None
        return [path] if path and os.path.realpath(path) == str(path) else []


def _nowhere(home: Home) -> Iterable[Path]:
    return ()


def _itself(path: Path) -> Iterable[Path]:
    return (path,)


@dataclass(frozen=True, kw_only=True)
class Reader:
    """A transcript format: how to recognise, find and read its files."""

    name: str
    version: int
    """Raised whenever the same file would now give other records."""
    recognises: Callable[[Probe], bool]
    read: Callable[[Path, Checkpoint | None], Iterator[TranscriptRecord]]
    """Yield the file's records from a checkpoint on, or raise `ReadError`.

    Yielding a record again is harmless, so a reader may always start earlier than it is asked to.
    """
    discover: Callable[[Home], Iterable[Path]] = _nowhere
    files: Callable[[Path], Iterable[Path]] = _itself
    """Every file whose change means that the source changed, such as a database and its WAL."""
    timed: bool = True
    """False for a format in which an event may have no time, or only that of its session's start."""
