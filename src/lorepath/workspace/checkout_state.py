"""This module gives a checkout's present state a short name, which changes whenever a file in it does."""

import os
from contextlib import suppress
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id
from lorepath.core.model.notes import SHARED_NOTES


def checkout_stamp(root: Path) -> str:
    from lorepath.readers import folder_files, git

    head, names = None, None
    if (root / ".git").exists():
        with suppress(ReadError):
            head, names = git.commit_of(root), sorted(git.uncommitted(root))
    if names is None:
        names = [
            each for each in folder_files.files_under(root) if isinstance(each, str) and each.endswith((".md", ".mdc"))
        ]
    stamps = []
    for name in names:
        with suppress(OSError):
            status = os.stat(root / name)
            stamps.append((status.st_size, status.st_mtime_ns))
    return make_id(head, *names, *stamps)


def shared_notes_stamp(root: Path) -> str:
    """Return a name for the state of the shared notes alone. Without their file, it is the checkout's."""
    try:
        status = os.lstat(root / SHARED_NOTES)
    except OSError:
        return checkout_stamp(root)
    return make_id(status.st_size, status.st_mtime_ns, status.st_ctime_ns)
