"""The backlog: reading that a hook has begun or put off, noted beside the store so that no lock stands in its way.

An entry is written before its work starts and removed after that has committed, so it outlives a hook that is
ended at its deadline. It holds paths, and no remembered text.

A full disk still takes empty files. There the note is left empty, and the names of files beside it spell it out.
"""

import os
import time
from base64 import b32decode, b32encode
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from lorepath.core.model.ids import make_id
from lorepath.workspace.user_folders import data_folder

_NAME_CHARS = 100
_WRITTEN_WITHIN_SECONDS = 5


class Reading(Struct, frozen=True, kw_only=True):
    """One source to read, with all that decides the project that it is read for."""

    transcript: str | None
    """The transcript's path, or None for the checkout's documents and commits."""
    cwd: str
    main: str
    """The main worktree, which stands in for a `cwd` that has been removed."""
    project: str | None
    blueprint: str | None


class Entry(NamedTuple):
    """A reading in the backlog. Each noting has its own file, so finishing an earlier one never clears a later."""

    reading: Reading
    file: Path | None
    """The entry's file, or None where it could not be written."""

    def finish(self) -> None:
        if self.file:
            _remove(self.file)

    def put_off(self, seconds: float = 0) -> None:
        """Send the entry to the end of the queue. Its file's time is when it is due."""
        with suppress(OSError):
            if self.file:
                os.utime(self.file, (time.time() + seconds,) * 2)


class Backlog:
    """The unfinished readings of one store."""

    def __init__(self, store: str) -> None:
        self._folder = None if store == ":memory:" else data_folder() / "backlog" / make_id(store)

    def add(self, reading: Reading) -> Entry:
        """Note a reading, in place of any earlier entries for the same one."""
        if self._folder is None:
            return Entry(reading, None)
        fields = {name: value and os.fsencode(value) for name, value in msgspec.structs.asdict(reading).items()}
        name = make_id(*fields.values())
        try:
            for folder in (data_folder(), self._folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            earlier, file = self._notes(f"{name}-*"), self._folder / f"{name}-{os.urandom(6).hex()}"
            _write(file, msgspec.msgpack.encode(fields))
        except OSError:
            return Entry(reading, None)
        for each in earlier:
            Entry(reading, each).finish()
        return Entry(reading, file)

    def entries(self, *, due_only: bool = True) -> list[Entry]:
        """Return the entries: transcripts first, since agents delete them, and then whatever has waited longest."""
        found, now = [], time.time()
        for file in self._notes():
            with suppress(OSError):  # Another process is removing it.
                if ((due := file.stat().st_mtime) <= now or not due_only) and (reading := _read(file)):
                    found.append((due, Entry(reading, file)))
        return [each for _, each in sorted(found, key=lambda pair: (pair[1].reading.transcript is None, pair[0]))]

    def illegible(self) -> list[Path]:
        """Return the notes that do not say what was to be read, and that nobody is still writing."""
        found = []
        for file in self._notes():
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _WRITTEN_WITHIN_SECONDS and not _read(file):
                    found.append(file)
        return found

    def drop_illegible(self) -> None:
        """Remove the illegible notes, once the agents' history has been read in their stead."""
        for file in self.illegible():
            _remove(file)

    def _notes(self, pattern: str = "*") -> list[Path]:
        return [each for each in self._folder.glob(pattern) if not each.suffix] if self._folder else []


def _write(file: Path, note: bytes) -> None:
    try:
        file.write_bytes(note)
    except OSError:
        file.write_bytes(b"")
        letters = b32encode(note).decode()
        for start in range(0, len(letters), _NAME_CHARS):
            file.with_suffix(f".{start:06}.{letters[start : start + _NAME_CHARS]}").touch()


def _read(file: Path) -> Reading | None:
    """Return None for a note that is not whole."""
    with suppress(TypeError, ValueError, msgspec.DecodeError):
        note = file.read_bytes() or b32decode("".join(each.suffix[1:] for each in _overflow_files(file)))
        fields = msgspec.msgpack.decode(note, type=dict[str, bytes | None])
        texts: dict[str, Any] = {name: value and os.fsdecode(value) for name, value in fields.items()}
        return Reading(**texts)
    return None


def _remove(file: Path) -> None:
    with suppress(OSError):
        for each in (*_overflow_files(file), file):
            each.unlink()


def _overflow_files(file: Path) -> list[Path]:
    return sorted(file.parent.glob(f"{file.name}.*"))
