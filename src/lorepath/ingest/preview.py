"""What a backfill of this project's agent history would read. It stores nothing."""

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lorepath.errors import ReadError
from lorepath.ingest.survey import threads_in
from lorepath.model.records import ThreadRecord
from lorepath.projects.folders import Folder, folder_at
from lorepath.projects.removed_worktrees import RemovedWorktrees
from lorepath.readers.reader import Home
from lorepath.readers.registry import readers
from lorepath.store.database import WHO_CAN_READ
from lorepath.workspace.caller import Caller


class HistoryPreview(Struct, frozen=True, kw_only=True):
    """The transcripts that `ingest --history` would read here."""

    root: str
    files: dict[str, int]
    """By reader: the files that hold a thread begun in this checkout."""
    bytes: int
    other_files: int
    """Those of other projects, which would not be stored."""
    notices: tuple[str, ...] = ()


def preview(caller: Caller) -> HistoryPreview:
    files, size, others = Counter[str](), 0, 0
    home, here = Home.current(caller.here.root), caller.folder
    worktrees = RemovedWorktrees([here.main])
    for reader in readers():
        for path in reader.discover(home):
            with suppress(ReadError, OSError):
                if any(_began_in(thread, here, worktrees) for thread in threads_in(reader, path)):
                    size += path.stat().st_size
                    files[reader.name] += 1
                else:
                    others += 1
    root, notices = caller.here.root.as_posix(), (WHO_CAN_READ,) if caller.store.shared else ()
    return HistoryPreview(root=root, files=dict(files), bytes=size, other_files=others, notices=notices)


def _began_in(thread: ThreadRecord, here: Folder, worktrees: RemovedWorktrees) -> bool:
    """A repository inside this folder is a project of its own."""
    if not thread.cwd or "\0" in thread.cwd or not os.path.isabs(thread.cwd):
        return False
    folder = folder_at(Path(worktrees.origin(thread) or thread.cwd))
    below = folder.root.is_relative_to(here.root) and not Path.home().is_relative_to(here.root)
    return folder.main == here.main or (below and not folder.is_repository)
