"""Whether repositories that have one first commit are clones of one project, or only began from one template."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.workspace.projects.folders import git_folder

_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([\w.-]{2,})(?::\d+)?[:/]+([^?#]+?)(?:\.git)?/*", re.IGNORECASE)
_CLONED, _BEGUN = "clone: from ", "commit (initial)"


class Clone(NamedTuple):
    """What a repository's settings and logs say of the others that it belongs with."""

    root: Path
    remotes: frozenset[str]
    """These are the addresses of the project itself and of its forks, without a template's."""
    renamed: frozenset[str]
    """This holds the address that it was cloned from, if `origin` has only been given another address since."""
    source: str | None
    """This is the address that it was cloned from, whatever became of the remote."""
    is_original: bool

    def belongs_with(self, other: "Clone") -> bool:
        return not (self.remotes or other.remotes) or self._leads_to(other) or other._leads_to(self)

    def _leads_to(self, other: "Clone") -> bool:
        if other.is_original and self.source in self.remotes:
            return True  # The original keeps no trace of the address that it had before a renaming.
        own = self.remotes | self.renamed if self.remotes else {self.source}
        return not own.isdisjoint((*other.remotes, str(other.root)))


def plain_remote(address: str | None) -> str | None:
    """Return an address's host and path, which are the same for SSH and HTTPS, or None for a local path."""
    if not address or ":" not in address or address.startswith(("file:", ".", "/")):
        return None
    match = _REMOTE.fullmatch(address)
    return f"{match[1]}/{match[2]}".lower() if match else None


def addresses(root: Path) -> list[str]:
    """Return the addresses of a repository's remotes as they are written, origin's first."""
    from lorepath.readers import git

    return git.remotes(root, git_folder(root) / "config")


def project_addresses(root: Path) -> list[str]:
    """Return the addresses of the remotes that hold this project, the main one first.

    A fork keeps the name of its repository. A remote with another name than origin's is a template or a library.
    """
    from lorepath.readers.git_program import output_or_none

    found = addresses(root)
    if len(found) < 2:
        return found
    config = ("config", "--file", str(git_folder(root) / "config"), "--get")
    origin, upstream = (output_or_none(root, *config, f"remote.{name}.url") for name in ("origin", "upstream"))
    main = [origin] if origin else [each for each in found if each != upstream] or found
    names = set(map(_repository_name, main))
    return [each for each in dict.fromkeys((*main, *found)) if _repository_name(each) in names]


def _repository_name(address: str) -> str:
    return re.split(r"[/:\\]", address.rstrip("/").removesuffix(".git").rstrip("/"))[-1].lower()


def clone_at(root: Path) -> Clone:
    """Describe the repository whose main worktree this is. Removing a remote removes its log, and renaming keeps it."""

    def plain(address: str) -> str:
        return plain_remote(address) or os.path.realpath(root / address.removeprefix("file://")).removesuffix("/.git")

    def source_in(entry: str) -> str | None:
        return plain(entry.removeprefix(_CLONED)) if entry.startswith(_CLONED) else None

    logs = git_folder(root) / "logs"
    first = _first_entry(logs / "HEAD")
    remotes = frozenset(map(plain, project_addresses(root)))
    renamed = filter(None, [source_in(_first_entry(logs / "refs/remotes/origin/HEAD"))])
    return Clone(root, remotes, frozenset(renamed), source_in(first), first.startswith(_BEGUN))


def grouped(clones: Iterable[Clone]) -> list[list[Clone]]:
    """Return the clones by project. The group of the first one comes first."""
    left, groups = list(clones), []
    while left:
        group = [left.pop(0)]
        while joining := [each for each in left if any(map(each.belongs_with, group))]:
            group, left = group + joining, [each for each in left if each not in joining]
        groups.append(group)
    return groups


def _first_entry(log: Path) -> str:
    with suppress(OSError), log.open(encoding="utf-8", errors="replace") as lines:
        return lines.readline().rstrip("\n").partition("\t")[2]
    return ""
