"""The backlog: reading that a hook has begun or put off, noted beside the store so that no lock stands in its way.

An entry is written before its work starts and removed after that has committed, so it outlives a hook that is
ended at its deadline. It holds paths, and no remembered text.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from lorepath.model.ids import make_id
from lorepath.workspace.user_folders import data_folder


class Reading(Struct, frozen=True, kw_only=True):
    """One source to read, with all that decides the project that it is read for."""

    transcript: str | None
    """None for the checkout's documents and commits."""
    cwd: str
    main: str
    """The main worktree, which stands in for a `cwd` that has been removed."""
    project: str | None
    blueprint: str | None


class Entry(NamedTuple):
    """A reading in the backlog. Each noting has its own file, so finishing an earlier one never clears a later."""

    reading: Reading
    file: Path | None
    """None where it could not be written."""

    def finish(self) -> None:
        with suppress(OSError):
            if self.file:
                self.file.unlink()

    def put_off(self, seconds: float = 0) -> None:
        """Send it to the end of the queue. Its file's time is when it is due."""
        with suppress(OSError):
            if self.file:
                os.utime(self.file, (time.time() + seconds,) * 2)


class Backlog:
    """The unfinished readings of one store."""

    def __init__(self, store: str) -> None:
        self._folder = None if store == ":memory:" else data_folder() / "backlog" / make_id(store)

    def add(self, reading: Reading) -> Entry:
        """It replaces earlier entries for the same reading."""
        if self._folder is None:
            return Entry(reading, None)
        fields = {name: value and os.fsencode(value) for name, value in msgspec.structs.asdict(reading).items()}
        name = make_id(*fields.values())
        try:
            for folder in (data_folder(), self._folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            earlier, file = list(self._folder.glob(f"{name}-*")), self._folder / f"{name}-{os.urandom(6).hex()}"
            file.write_bytes(msgspec.msgpack.encode(fields))
        except OSError:
            return Entry(reading, None)
        for each in earlier:
            Entry(reading, each).finish()
        return Entry(reading, file)

    def entries(self, *, due_only: bool = True) -> list[Entry]:
        """Transcripts first, since agents delete them, and then whatever has waited longest."""
        found, now = [], time.time()
        for file in self._folder.glob("*") if self._folder else ():
            with suppress(OSError, TypeError, msgspec.DecodeError):  # Another process is writing or removing it.
                if (due := file.stat().st_mtime) <= now or not due_only:
                    fields = msgspec.msgpack.decode(file.read_bytes(), type=dict[str, bytes | None])
                    texts: dict[str, Any] = {name: value and os.fsdecode(value) for name, value in fields.items()}
                    found.append((due, Entry(Reading(**texts), file)))
        return [each for _, each in sorted(found, key=lambda pair: (pair[1].reading.transcript is None, pair[0]))]
