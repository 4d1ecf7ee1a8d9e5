"""This module finds where a lost citation's lines may have gone. However many are lost, each file is read once."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lorepath.core.errors import ReadError
from lorepath.readers import checkout_files
from lorepath.readers.limits import MAX_DOCUMENT_BYTES
from lorepath.workspace.projects.folders import folder_at

if TYPE_CHECKING:
    from lorepath.readers.git_removals import History

_CANDIDATES = 5000
# Each commit costs a run of `git diff`. Beyond this many, it is cheaper to look in every file first.
_EAGER_DIFFS = 1


class Moves:
    """The changes in a checkout since the commits at which lines were cited."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.lacked_history = False
        """Whether an answer had to do without a commit that this clone does not have."""
        self._changes: dict[str, set[str] | None] = {}
        self._contents: dict[str, bytes] = {}

    def new_name(self, path: str) -> str:
        """Return what git takes a missing file to be called now."""
        if Path(path).is_absolute() or not folder_at(self.root).is_repository:
            return path
        return self._history.fate(path).new_name or path

    def candidate_files(self, path: str, commit: str | None, lines: Collection[str]) -> Iterator[str]:
        """Yield the files of this type or name that hold all these lines and have changed since, namesakes first."""
        if Path(path).is_absolute() or not self.root.is_dir():
            return
        needles = sorted((each.encode() for each in lines if "[REDACTED:" not in each), key=len, reverse=True)
        is_cheap = commit in self._changes or len(self._changes) < _EAGER_DIFFS or len(self._all_files) > _CANDIDATES
        changed = self._changed(commit) if is_cheap else None
        for each in _alike(path, self._all_files if changed is None else changed)[:_CANDIDATES]:
            content = self._content(each)
            is_wide = b"\0" in content[:4] or content.startswith((b"\xff\xfe", b"\xfe\xff"))  # UTF-16 or UTF-32
            if content and (is_wide or all(map(content.__contains__, needles))):
                changed = self._changed(commit) if changed is None else changed
                self.lacked_history |= changed is None
                if changed is None or each in changed:
                    yield each

    def _changed(self, commit: str | None) -> set[str] | None:
        """Return the files that differ from a commit, or None where git cannot say."""
        from lorepath.readers.git_program import output

        if not commit or not commit.isalnum() or not folder_at(self.root).is_repository:
            return None
        if commit not in self._changes:
            try:
                staged = output(self.root, "diff", "-z", "--name-only", "--no-renames", "--cached", commit, "--")
                self._changes[commit] = {*staged, *self._uncommitted}
            except ReadError:  # It was squashed away, or this clone is shallow or partial.
                self._changes[commit] = None
        return self._changes[commit]

    @cached_property
    def _history(self) -> "History":
        from lorepath.readers.git_removals import History

        return History(self.root)

    @cached_property
    def _uncommitted(self) -> set[str]:
        from lorepath.readers import git

        return git.uncommitted(self.root)

    @cached_property
    def _all_files(self) -> list[str]:
        from lorepath.readers import folder_files

        return [each for each in folder_files.files_under(self.root) if isinstance(each, str)]

    def _content(self, path: str) -> bytes:
        """Return a file's raw bytes, since decoding, redacting and hashing cost a hundred times what a search does."""
        if path not in self._contents:
            self._contents[path], place = b"", f"{self.root}/{path}"
            with suppress(OSError, ReadError):
                if checkout_files.is_left_out(self.root, path):
                    self._contents[path] = checkout_files.left_out_bytes(self.root, path)
                    return self._contents[path]
                status = os.lstat(place)
                if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_DOCUMENT_BYTES:
                    with open(place, "rb", buffering=0) as stream:
                        self._contents[path] = stream.read()
        return self._contents[path]


def _alike(path: str, files: Collection[str]) -> list[str]:
    name = path.rpartition("/")[2]
    stem, suffix = os.path.splitext(name)
    alike = sorted(
        each
        for each in files
        if (each.endswith(suffix) if suffix else "." not in each[-5:])
        or f"/{stem}." in f"/{each}"
        or each.endswith(stem)
    )
    return sorted(alike, key=lambda each: not f"/{each}".endswith(f"/{name}"))
