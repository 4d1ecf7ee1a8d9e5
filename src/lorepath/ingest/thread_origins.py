"""The folder in which a stored thread began: its transcript says, and without that its calls or its file's name do."""

import os
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.data import CallData, ThreadData
from lorepath.core.model.kinds import Kind
from lorepath.core.model.nodes import Node
from lorepath.core.model.records import ThreadRecord
from lorepath.ingest.worker_process import read_records
from lorepath.readers.registry import reader_named
from lorepath.store.database import Transaction
from lorepath.store.rows import load, rows_where


class ThreadOrigins:
    """A search for where threads began, which opens each transcript once."""

    def __init__(self, folders: Sequence[Path]) -> None:
        """Take the folders in or under which the threads are expected to have begun."""
        self._folders = sorted(folders, key=lambda each: -len(str(each)))
        self._records: dict[Path, dict[str | None, ThreadRecord]] = {}

    def of(self, tx: Transaction, thread: Node, file: Path) -> ThreadRecord | None:
        """Return a record with the thread's folder, or None if nothing shows it."""
        if (record := self._recorded(thread, file)) and (record.cwd or record.general):
            return record if record.cwd else None
        calls = [row for row in rows_where(tx, "thread", [thread.id], current=True) if row.kind == Kind.TOOL_CALL]
        called_in = [cwd for each in load(tx, calls) if os.path.isabs(cwd := CallData.of(each).cwd)]
        folder = self._named_in(file) or next(iter(called_in), None) or self._holding(file)
        return ThreadRecord(key=thread.id, cwd=str(folder)) if folder else None

    def _recorded(self, thread: Node, file: Path) -> ThreadRecord | None:
        if file not in self._records and (reader := reader_named(ThreadData.of(thread).vendor or "")):
            found = self._records[file] = {}
            with suppress(ReadError, OSError), closing(read_records(reader, file, None)) as records:
                for record in (each for each in records if isinstance(each, ThreadRecord)):
                    found.setdefault(record.ref, record)
                    if record.cwd and record.ref == thread.ref and file.suffix == ".jsonl":
                        del self._records[file]  # The rest of the file is unread.
                        return record
        return self._records.get(file, {}).get(thread.ref)

    def _named_in(self, file: Path) -> Path | None:
        """Return the folder that a transcript's path names. Several agents spell it there with dashes."""
        names = list(map(_dashed, file.parent.parts))
        found = (_spelled(folder, name) for folder in self._folders for name in names)
        return next(filter(None, found), None)

    def _holding(self, file: Path) -> Path | None:
        """Return the known folder that holds a transcript. The home does not count, since it holds every agent's."""
        holders = (each for each in self._folders if not Path.home().resolve().is_relative_to(each))
        return next((each for each in holders if file.is_relative_to(each)), None)


def _dashed(path: Path | str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path)).lstrip("-")


def _spelled(folder: Path, name: str) -> Path | None:
    """Return the folder, at or under this one, that a dashed name stands for. It may be gone."""
    own = _dashed(folder)
    if own in (name, name.rstrip("-")):
        return folder
    if not name.startswith(f"{own}-"):
        return None
    beside = (each for each in _folders_in(folder.parent) if len(each.name) > len(folder.name))
    below = [*beside, *_folders_in(folder)]
    found = [path for each in below if (path := _spelled(each, name))]
    return min(found, key=lambda each: not each.is_dir(), default=folder / name.removeprefix(f"{own}-"))


def _folders_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(each for each in folder.iterdir() if os.path.isdir(each))
    return []
