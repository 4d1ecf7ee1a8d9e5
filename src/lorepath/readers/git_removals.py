"""Queries of git's history for the commit that added a text or removed a file, and for the file's new name."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.readers import checkout_files
from lorepath.readers.git_changes import Change, read_change
from lorepath.readers.git_program import output, output_or_none

_PATHS_AT_ONCE = 200
_RENAMES_FOLLOWED = 8
_WITH_GLOBS = "--no-literal-pathspecs"


class Removal(NamedTuple):
    """The commit that took something away, and what it became. The commit is empty while that is uncommitted."""

    commit: str
    new_name: str | None = None
    is_folder: bool = False


def is_shallow(root: Path) -> bool:
    return output_or_none(root, "rev-parse", "--is-shallow-repository") == "true"


def introduction_of(root: Path, path: str, text: str) -> tuple[str | None, bool]:
    """Return the commit that last added a text to a file, if any, and whether this clone has the history to be sure."""
    try:
        found = "".join(output(root, "log", "-1", "--follow", "--format=%H %P", f"-S{text}", "--", path))
    except ReadError:  # No repository, no commit yet, a file from elsewhere, or a clone without old contents.
        return None, output_or_none(root, "ls-tree", "HEAD", "--", path) is None
    commit, *parents = found.split() or [""]
    return (None, False) if commit and not parents and is_shallow(root) else (commit or None, True)


def ever_deleted(root: Path, paths: Sequence[str]) -> set[str]:
    """Return the files at or under these paths that any commit deleted or moved."""
    found: set[str] = set()
    options = ("-z", "--name-only", "--no-renames", "--diff-filter=D", "--format=")
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        with suppress(ReadError):
            found.update(output(root, "log", *options, "HEAD", "--", *paths[start : start + _PATHS_AT_ONCE]))
    return found


class History:
    """A look-up of what became of a repository's paths. Each commit is compared with its parent once at most."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._changes: dict[str, list[Change]] = {}

    def changes_in(self, commit: str) -> list[Change]:
        """Return a commit's changes with renames, or those of the working tree if `commit` is empty."""
        if commit not in self._changes:
            self._changes[commit] = []
            span = (f"{commit}^", commit) if commit else ("HEAD",)
            for likeness in ("-M", "-M100%"):  # A partial clone lacks the contents for the first.
                with suppress(ReadError):
                    fields = output(self._root, "diff", "-z", "--raw", likeness, *span, "--")
                    self._changes[commit] = [read_change(summary, fields) for summary in fields]
                    break
        return self._changes[commit]

    def fate(self, path: str) -> Removal:
        """Return what became of a missing path, through later renames too.

        A folder has moved if most of its files went together.
        """
        first = commit = self._removing_commit(path)
        for _ in range(_RENAMES_FOLLOWED):
            left = self._removals_under(path, commit)
            moved = ((each.new, each.old.removeprefix(path)) for each in left if each.status == "R")
            homes = Counter(new.removesuffix(rest) for new, rest in moved if new.endswith(rest))
            if 2 * max(homes.values(), default=0) <= len(left):
                break
            path = homes.most_common(1)[0][0]
            if checkout_files.exists(self._root, path):
                return Removal(first, path)
            commit = self._removing_commit(path)
        return Removal(commit)

    def _removals_under(self, path: str, commit: str) -> list[Change]:
        changes = self.changes_in(commit)
        return [each for each in changes if each.status in "DR" and f"{each.old}/".startswith(f"{path}/")]

    def _removing_commit(self, path: str) -> str:
        if self._removals_under(path, ""):
            return ""
        return (
            output_or_none(
                self._root, "log", "-1", "--no-renames", "--diff-filter=D", "-s", "--format=%H", "HEAD", "--", path
            )
            or ""
        )


def edits_of(root: Path, pattern: str, globs: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each commit and file in which a line that matches came or went, the latest first."""
    options = ("-z", "--name-only", "--no-renames", "--format=%x00%x01%H", f"-G{pattern}")
    commit = ""
    with suppress(ReadError):
        for field in output(root, _WITH_GLOBS, "log", *options, "HEAD", "--", *globs):
            if field.startswith("\x01"):
                commit = field[1:]
            elif path := field.removeprefix("\n"):
                yield commit, path


def ignored_among(root: Path, paths: Collection[str]) -> set[str]:
    """Return the paths that git ignores, whether or not they exist."""
    listed, found = [f"./{each}" for each in paths], set[str]()
    for start in range(0, len(listed), _PATHS_AT_ONCE):
        told = output_or_none(root, _WITH_GLOBS, "check-ignore", "--", *listed[start : start + _PATHS_AT_ONCE])
        found.update(each.removeprefix("./") for each in (told or "").split("\n") if each)
    return found
