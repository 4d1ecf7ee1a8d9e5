"""Which checkout a folder is in. Git is run only to ask what a repository of dotfiles tracks."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.ids import make_id


class Folder(NamedTuple):
    """The checkout, or the plain folder, around a path."""

    root: Path
    """This is the repository's top folder, or the folder itself outside any."""
    main: Path
    """This is the main worktree if the root is a linked one, and otherwise the root."""
    is_repository: bool


def folder_at(path: Path) -> Folder:
    """Return the checkout or plain folder around a path."""
    # Every read and write asks, so this walks up without making a `Path` at each step.
    real = above = os.path.realpath(path)
    candidate = None
    while above != candidate:
        candidate, above = above, os.path.dirname(above)
        if os.access(marker := f"{candidate}/.git", os.F_OK):
            if candidate != real and holds_home(candidate) and not _is_tracked(Path(real), Path(candidate)):
                break
            if os.path.isfile(marker):
                return Folder(Path(candidate), _main_worktree(Path(marker)), True)
            if os.path.exists(f"{marker}/HEAD"):
                return Folder(root := Path(candidate), root, True)
    return Folder(root := Path(real), root, False)


def holds_home(folder: str) -> bool:
    """Return whether a folder is the home or lies above it. A repository there has only the folders that it tracks."""
    return f"{os.path.realpath(os.path.expanduser('~'))}/".startswith(f"{folder.rstrip('/')}/")


def _is_tracked(folder: Path, root: Path) -> bool:
    with suppress(OSError, ReadError):
        index = os.stat(git_folder(root) / "index")
        return inside(folder, root) in _tracked_folders(root, (index.st_mtime_ns, index.st_size))
    return False


@lru_cache(maxsize=2)
def _tracked_folders(root: Path, index_stamp: object) -> frozenset[str]:
    """Return the folders that hold dotfiles. A hidden file in a folder of work, as `client/.envrc`, does not count."""
    from lorepath.readers import git

    names = (name for name in git.tracked(root) if name[0] == "." or "/." not in name)
    return frozenset(name[:end] for name in names for end, letter in enumerate(name) if letter == "/")


def _main_worktree(marker: Path) -> Path:
    try:
        private = marker.parent / marker.read_text("utf-8").removeprefix("gitdir:").strip()
        common = (private / (private / "commondir").read_text("utf-8").strip()).resolve()
    except (OSError, ValueError):
        return marker.parent  # A submodule, which is a project of its own.
    return common.parent if common.name == ".git" else common


def git_folder(root: Path) -> Path:
    """Return the folder in which a checkout's repository keeps what all its worktrees share."""
    found = root / ".git"
    with suppress(OSError, ValueError):
        found = root / found.read_text("utf-8").removeprefix("gitdir:").strip()
        found = (found / (found / "commondir").read_text("utf-8").strip()).resolve()
    return found


def repository_id(folder: Folder) -> str | None:
    """Return an id for this repository in this folder. A repository that is made anew there gets another id."""
    made = made_at(folder)
    return None if made is None else make_id(folder.main.as_posix(), made)


def made_at(folder: Folder) -> int | None:
    """Return when the repository was made, cloned or copied here, in nanoseconds."""
    if not folder.is_repository:
        return None
    # `git init` writes these, and git never touches the first again. An inode's number would be reused at once.
    for name in ("description", "config"):
        with suppress(OSError):
            return os.stat(git_folder(folder.root) / name).st_mtime_ns
    return None


def inside(path: Path, root: Path) -> str | None:
    """Return the path from `root`, with forward slashes, or None when it lies outside."""
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


def project_path(path: str, root: Path, cwd: Path) -> str:
    """Return a path that the user gave, relative to the project's root. It need not exist."""
    given = Path(path.replace("\\", "/")).expanduser()
    bases = [base for base in (Path(os.path.realpath(cwd)), root) if base.is_relative_to(root)]
    place = next((base / given for base in bases if os.path.lexists(base / given)), root / given)
    resolved = Path(os.path.realpath(place.parent), place.name) if place.name != ".." else place.resolve()
    return inside(resolved, root) or resolved.as_posix()
