"""A checkout's files, with those that git keeps off the disk: outside a sparse checkout, or in an empty submodule.

Such a file is not deleted, and its text is read from git where this clone has it. Git is run only for a path that is
missing, in a checkout that is sparse or has submodules.
"""

import os
import posixpath
from collections import defaultdict
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.readers.decoding import decode, read_text
from lorepath.readers.limits import MAX_DOCUMENT_BYTES, MEGABYTE

_SUBMODULE, _LINK = "160000", "120000"
# Whoever reads many files reads them in git's order, so that one process serves this many.
_AHEAD_FILES, _AHEAD_BYTES = 200, MEGABYTE


def exists(root: Path, path: str) -> bool:
    """Return whether the checkout has a file, folder or link. An empty submodule is taken to have any."""
    return os.path.lexists(os.path.join(root, path)) or is_left_out(root, path)


def is_file(root: Path, path: str) -> bool:
    return os.path.isfile(os.path.join(root, path)) or (is_left_out(root, path) and not is_folder(root, path))


def is_folder(root: Path, path: str) -> bool:
    index, name = _index_for(root, path)
    return name in index.folders if index else os.path.isdir(os.path.join(root, path))


def is_left_out(root: Path, path: str) -> bool:
    """Return whether a path is missing only because git keeps it off the disk."""
    return _index_for(root, path)[0] is not None


def is_unreadable(root: Path, path: str) -> bool:
    """Return whether a file is left out, and this clone lacks its contents too."""
    return is_left_out(root, path) and not blob_of(root, path)


def blob_of(root: Path, path: str) -> str | None:
    """Return the hash of a file that is left out, if this clone has its contents."""
    index, name = _index_for(root, path)
    return index.readable.get(name) if index else None


def left_out_files(root: Path) -> list[str]:
    """Return the files that lie outside a sparse checkout."""
    return list(index.skipped) if (index := _index_at(str(root))) else []


def names_in(root: Path, folder: str) -> list[str]:
    """Return the names in a folder, in order. A folder that is not there has none."""
    index, names = _index_at(str(root)), set[str]()
    with suppress(OSError):
        names.update(os.listdir(root / folder))
    return sorted(names.union(index.folders.get(posixpath.normpath(folder), ()) if index else ()))


def left_out_bytes(root: Path, path: str, limit: int = MAX_DOCUMENT_BYTES) -> bytes:
    """Return the contents of a file that is left out. Raises `ReadError`."""
    index, name = _index_for(root, path)
    if index is None or name not in index.readable:
        raise ReadError("git has left it out of this checkout")
    if (contents := index.contents(name)) is None or len(contents) > limit:
        raise ReadError(f"it is larger than the limit of {limit // MEGABYTE} MB")
    return contents


def text_of(root: Path, path: str, limit: int = MAX_DOCUMENT_BYTES, errors: str = "strict") -> str:
    """Return the text of one of the checkout's own files. Raises `ReadError`."""
    if not Path(os.path.realpath(root / path)).is_relative_to(root):
        raise ReadError("it is a link that leads out of the project")
    if is_left_out(root, path):
        return decode(left_out_bytes(root, path, limit), errors)
    return read_text(root / path, limit, errors)


class _Index:
    """The entries of one state of git's index that need not be on the disk."""

    def __init__(self, root: Path) -> None:
        from lorepath.readers.git_program import output

        self._root, self._ahead = root, dict[str, bytes]()
        self.skipped: dict[str, tuple[str, str]] = {}
        """The mode and object of each entry outside the sparse checkout."""
        self.submodules: set[str] = set()
        with suppress(ReadError):
            for entry in output(root, "ls-files", "-z", "-t", "--stage"):
                facts, _, path = entry.partition("\t")
                tag, mode, blob, _ = facts.split()
                if mode == _SUBMODULE:
                    self.submodules.add(path)
                if tag == "S":
                    self.skipped[path] = mode, blob

    @cached_property
    def folders(self) -> dict[str, set[str]]:
        """The names in each folder that holds what is skipped."""
        found = defaultdict(set, {each: set[str]() for each in self.submodules.intersection(self.skipped)})
        for path in self.skipped:
            while path:
                path, _, name = path.rpartition("/")
                found[path or "."].add(name)
        return dict(found)

    @cached_property
    def readable(self) -> dict[str, str]:
        """The blob of each skipped file that this clone has. Asking for any other would make git want to fetch it."""
        from lorepath.readers.git_program import output

        with suppress(ReadError):
            options = ("--quiet", "--objects", "--missing=print", "HEAD^{tree}")
            lacking = {line[1:] for line in output(self._root, "rev-list", *options, separator=b"\n")}
            files = ((path, blob) for path, (mode, blob) in self.skipped.items() if mode not in (_SUBMODULE, _LINK))
            return {path: blob for path, blob in files if blob not in lacking}
        return {}

    def contents(self, path: str) -> bytes | None:
        """Return a readable file's bytes, or None if it is too large."""
        from lorepath.readers.git_program import running

        if path not in (ahead := self._ahead):
            names, ahead, room = list(self.readable), {}, _AHEAD_BYTES
            names = names[names.index(path) :][:_AHEAD_FILES]
            blobs = map(self.readable.__getitem__, names)
            with suppress(StopIteration), running(self._root, "cat-file", "--batch", given=blobs) as stream:
                for name, header in zip(names, stream, strict=False):
                    if (size := int(header.split()[2])) > (room if ahead else MAX_DOCUMENT_BYTES):
                        raise StopIteration  # This ends git too.
                    ahead[name], room = stream.read(size + 1)[:-1], room - size
            self._ahead = ahead
        return ahead.get(path)


def _index_for(root: Path, path: str) -> tuple[_Index | None, str]:
    """Return the index that accounts for a missing path, and the path's name there."""
    if os.path.lexists(os.path.join(root, path)) or not (index := _index_at(str(root))):
        return None, path
    above = name = posixpath.normpath(path)
    while above := above.rpartition("/")[0]:
        if above in index.submodules:
            is_checked_out = os.path.exists(root / above / ".git")
            return _index_for(root / above, name[len(above) + 1 :]) if is_checked_out else (index, name)
    return index if name in index.skipped or name in index.folders else None, name


def _index_at(root: str) -> _Index | None:
    """Return a checkout's index, if it can have left anything out."""
    own = f"{root}/.git"
    with suppress(OSError, ValueError):
        if os.path.isfile(own):
            own = os.path.join(root, Path(own).read_text("utf-8").removeprefix("gitdir:").strip())
        if os.path.exists(f"{own}/info/sparse-checkout") or os.path.exists(f"{root}/.gitmodules"):
            status = os.stat(f"{own}/index")
            return _listed(root, (status.st_ino, status.st_mtime_ns, status.st_size))
    return None


@lru_cache(maxsize=4)
def _listed(root: str, index_stamp: object) -> _Index:
    return _Index(Path(root))
