"""What a backfill of this project's agent history would read. It stores nothing."""

import os
import sys
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from lorepath.errors import ReadError
from lorepath.model.records import ThreadRecord
from lorepath.readers.reader import Home
from lorepath.readers.registry import readers
from lorepath.workspace.folders import folder_at
from lorepath.workspace.workspace import Workspace

# A database holds many threads; this many records are enough to say whether it is worth reading.
_RECORDS_LOOKED_AT = 50_000


class HistoryPreview(Struct, frozen=True, kw_only=True):
    root: str
    files: dict[str, int]
    """By reader: the files that hold a thread begun in this checkout."""
    bytes: int
    other_files: int
    """Those of other projects, which would not be stored."""


def preview(workspace: Workspace) -> HistoryPreview:
    root, files, size, others = workspace.here.root, Counter[str](), 0, 0

    def is_here(record: object) -> bool:
        cwd = record.cwd if isinstance(record, ThreadRecord) else None
        return (
            bool(cwd) and "\0" not in str(cwd) and folder_at(Path(str(cwd))).main.is_relative_to(workspace.folder.main)
        )

    for reader in readers():
        for path in reader.discover(Home(Path.home(), os.environ, sys.platform)):
            with suppress(ReadError, OSError):
                records = reader.read(path, None)
                threads = (each for each in islice(records, _RECORDS_LOOKED_AT) if isinstance(each, ThreadRecord))
                if any(map(is_here, islice(threads, 1) if ".jsonl" in path.name else threads)):
                    files[reader.name] += 1
                    size += path.stat().st_size
                else:
                    others += 1
    return HistoryPreview(root=root.as_posix(), files=dict(files), bytes=size, other_files=others)
