"""The files of a folder, as git sees them where it can, and by `.gitignore` files elsewhere."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lorepath.core.errors import ReadError
from lorepath.hosts.table import hosts
from lorepath.readers import git
from lorepath.readers.decoding import cause_of, read_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]
"""The `.gitignore` files that apply, each with its folder, the nearest first."""

# Outside git nothing may say that these are not the user's own writing.
_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", "node_modules", "__pycache__", "site-packages", ".tox", ".cache"})
_SESSION_LOG = re.compile(r"(?:^|/)(?:\.specstory/history/[^/]+\.md|\.aider\.chat\.history\.md|\.crush/crush\.db)$")


class Unlisted(NamedTuple):
    """A folder that could not be looked into."""

    path: str
    reason: str


def is_session_log(path: str) -> bool:
    """Return whether a file holds sessions that a program keeps in the project. Even in Markdown, it is no document."""
    return _SESSION_LOG.search(path) is not None


def files_under(root: Path, folder: str = ".") -> Iterator[str | Unlisted]:
    """Yield the paths of a folder's files from `root`, in order. Links are listed and never followed."""
    start = "" if folder == "." else f"{folder}/"
    if (root / ".git").exists():
        try:
            if folder == "." and Path.home().resolve().is_relative_to(root):  # The rest of a home is other projects'.
                yield from (path for path in git.tracked(root) if os.path.lexists(root / path))
                return
            if folder == "." or not git.is_ignored(root, folder):
                yield from [path for path in git.files(root, folder) if path[-1] != "/"]
                return
        except ReadError:
            yield from _walk_as_git_would(root, start)
            return
    yield from _walk(root, start)


def _walk_as_git_would(root: Path, start: str) -> Iterator[str | Unlisted]:
    """Walk a repository that git will not read, still applying all of its ignore files."""
    ignores = []
    for path in () if start else (root / ".git/info/exclude", git.own_ignore_file(root)):
        with suppress(ReadError, ValueError):
            ignores.append(("", _read_ignores(path)))
    return _walk(root, start, tuple(ignores), repositories=False)


def private_rules(root: Path, listed: list[str], folder: str = ".") -> list[str]:
    """Return the rule files that are ignored by git, in any folder that has a listed file."""
    folders = {"" if folder == "." else f"{folder}/"}
    for path in {each[: each.rfind("/") + 1] for each in listed}:
        while path and path not in folders:
            folders.add(path)
            path = path[: path.rfind("/", 0, -1) + 1]
    names = dict.fromkeys(name for host in hosts().values() for name in host.rules.ignored)
    found = [name[1:] for name in names if name[0] == "/" and "" in folders and os.path.lexists(root / name[1:])]
    found = [name for name in found if not os.path.isdir(root / name)]  # `.clinerules` may be either.
    anywhere = [(name.partition("/")[0].lower(), name) for name in names if name[0] != "/"]
    firsts = {first for first, _ in anywhere}
    for each in sorted(folders):
        # One listing costs less than a look for each name.
        if not (entries := _entries_among(f"{root}/{each}", firsts)):
            continue
        likely = [each + name for first, name in anywhere if first in entries]
        found += [path for path in likely if path[-1] != "/" and os.path.lexists(f"{root}/{path}")]
        for rules in (path[:-1] for path in likely if path[-1] == "/"):
            if os.path.isdir(f"{root}/{rules}") and not os.path.islink(f"{root}/{rules}"):
                found += [path for path in _walk(root, f"{rules}/") if isinstance(path, str)]
    return found


def _entries_among(folder: str, lower_case_names: set[str]) -> set[str]:
    try:
        return lower_case_names.intersection(map(str.lower, os.listdir(folder)))
    except OSError:
        return set()


def _walk(root: Path, start: str, outer: _Ignores = (), *, repositories: bool = True) -> Iterator[str | Unlisted]:
    """Yield the files under `start` that are not ignored. `repositories` says whether to enter nested repositories."""
    home = Path.home()
    pending: list[tuple[str, _Ignores]] = [(start, outer)]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(root / folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            yield Unlisted(folder.rstrip("/") or ".", cause_of(error))
            continue
        names = {entry.name for entry in entries}
        if folder != start and ("pyvenv.cfg" in names or (".git" in names and not repositories)):
            continue
        if ".gitignore" in names:
            try:
                ignores = ((folder, _read_ignores(root / folder / ".gitignore")), *ignores)
            except (ReadError, ValueError) as error:
                yield Unlisted(f"{folder}.gitignore", str(error))
        below = []
        for entry in entries:
            path = folder + entry.name
            if not entry.is_dir(follow_symlinks=False):
                if not _is_ignored(path, ignores):
                    yield path
                continue
            # The hidden folders of a home hold agent history, which is read only when asked for.
            private = entry.name.startswith(".") and root / folder == home
            if not (private or entry.name in _NEVER_ENTERED or _is_ignored(f"{path}/", ignores)):
                below.append((f"{path}/", ignores))
        pending += reversed(below)


def _read_ignores(path: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(read_text(path, errors="surrogateescape").split("\n"))


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for folder, patterns in ignores:
        verdict = patterns.check_file(path.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False
