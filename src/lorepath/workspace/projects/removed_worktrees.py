"""Which repository a folder that is gone was a worktree of. Git forgets one, so its place and its branch must tell.

It is a repository's if git still lists it, if it lay inside it or among worktrees under its name, if it had the same
remote, or if it was named after the repository or the branch, on a branch that the repository knows. Another remote
rules it out, and a branch that every repository has counts for nothing.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lorepath.core.model.records import ThreadRecord
from lorepath.readers import git
from lorepath.workspace.projects.clones import plain_remote
from lorepath.workspace.projects.folders import folder_at, git_folder, inside

# `shop.worktrees`, `shop-wt`, or a tool's own `worktrees`.
_HOLDER = re.compile(
    r"(?P<owner>.+?)[._-]+(?:work-?trees?|trees|wt)|[._]?(?:work-?trees?|workspaces|wt)", re.IGNORECASE
)
_WORKTREE_MARK = re.compile(r"^(?:wt|worktree)[._-]|[._-](?:wt|worktree)$")
# Every repository has these, so they are no sign of any one.
_USUAL_BRANCHES = frozenset({"HEAD", "main", "master", "trunk", "develop", "development", "dev", "staging"})


class Repository:
    """A repository that may have had worktrees."""

    def __init__(self, root: Path) -> None:
        self.root = root
        # A bare one is `shop.git`, or `shop/.bare`.
        self._name = root.parent.name if root.name == ".bare" else root.name.removesuffix(".git")

    def had(self, folder: Path, branch: str, remote: str | None) -> bool:
        if any(folder.is_relative_to(each) for each in self._unpruned):
            return True
        branch = "" if branch in _USUAL_BRANCHES else branch
        # A holder above the repository itself is only where its owner keeps projects.
        holders = (each for each in folder.parents if _HOLDER.fullmatch(each.name) and each not in self.root.parents)
        holder = next(holders, None)
        fits = self._had_within(holder, folder, branch) if holder else self._had_beside(folder, branch)
        fits = fits or self._is_named_in(folder, branch)
        return fits and not (remote and self._remotes and plain_remote(remote) not in self._remotes)

    def _had_within(self, holder: Path, folder: Path, branch: str) -> bool:
        below, owner = folder.relative_to(holder).parts, _owner_of(holder)
        if self._name in (owner, *below[:2]):
            return True
        # Any other name, on the holder or before the branch's, is that of another project.
        return not owner and (len(below) == 1 or _is_named_after(below[0], branch)) and self._knows(branch)

    def _had_beside(self, folder: Path, branch: str) -> bool:
        name = (inside(folder, self.root.parent) or "").partition("/")[0]
        if not (name and branch) or os.path.lexists(self.root.parent / name):
            return False
        if is_namesake(str(folder), self.root):
            return _is_named_after(name[len(self.root.name) :], branch) or self._knows(branch)
        return _is_named_after(_WORKTREE_MARK.sub("", name), branch) and self._knows(branch)

    def _is_named_in(self, folder: Path, branch: str) -> bool:
        """Return whether a path names both the repository and the branch, as `shop-fix` and `shop/fix` do."""
        named = re.search(rf"/{re.escape(self._name)}[/._@+-]([^/]+)$", folder.as_posix())
        return bool(named and branch and _is_named_after(named[1], branch))

    @cached_property
    def _remotes(self) -> set[str]:
        return set(filter(None, map(plain_remote, git.remotes(self.root))))

    @cached_property
    def _unpruned(self) -> list[Path]:
        """Return the worktrees that git lists, which include those whose folders were simply deleted."""
        found = []
        for note in (self.root if _is_bare(self.root) else git_folder(self.root)).glob("worktrees/*/gitdir"):
            with suppress(OSError, ValueError):
                found.append(Path(os.path.normpath(note.parent / note.read_text("utf-8").strip())).parent)
        return found

    def _knows(self, branch: str) -> bool:
        return bool(branch and re.search(rf"(?<![\w.-]){re.escape(branch)}(?![\w./-])", self._branch_traces))

    @cached_property
    def _branch_traces(self) -> str:
        return git.branch_traces(self.root)


class RemovedWorktrees:
    """A search for the repository of a removed worktree, among these or by the name of the folder that held it."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._repositories = [Repository(root) for root in dict.fromkeys(roots) if _is_repository(root)]

    def origin(self, thread: ThreadRecord) -> str | None:
        """Return the repository of which the thread's folder was a worktree, or else that folder."""
        if not (cwd := thread.cwd) or "\0" in cwd or not os.path.isabs(cwd):
            return cwd
        folder = Path(os.path.realpath(cwd))
        around = folder_at(folder)
        if around.is_repository and not Path.home().is_relative_to(around.root):
            return cwd
        # This holds too where removing the worktree left a folder behind.
        for holder in folder.parents:
            if (owner := _owner_of(holder)) and _is_repository(holder.with_name(owner)):
                return str(holder.with_name(owner))
        candidates = () if os.path.lexists(cwd) else self._repositories
        return next(
            (str(each.root) for each in candidates if each.had(folder, thread.branch or "", thread.remote)), cwd
        )


def is_namesake(cwd: str, root: Path) -> bool:
    """Return whether a folder that is gone had a name such as `shop-2`, beside `shop`."""
    named = re.match(rf"{re.escape(os.path.normcase(root))}[._@+-]", os.path.normcase(cwd))
    return named is not None and not os.path.lexists(cwd)


def _owner_of(holder: Path) -> str:
    """Return the repository's name in a folder's, as `shop` in `shop.worktrees`. A hidden folder gives none."""
    named = _HOLDER.fullmatch(holder.name)
    return (named["owner"] or "") if named and holder.name[0] != "." else ""


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git/HEAD") or _is_bare(folder)


def _is_bare(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")


def _is_named_after(name: str, branch: str) -> bool:
    """Return whether a folder is named after a branch, as `fix`, `ada-fix` and `ada` are after `ada/fix`."""
    plain, parts = (
        re.sub(r"[\W_]", "", name).lower(),
        [re.sub(r"[\W_]", "", each).lower() for each in branch.split("/")],
    )
    return plain in ("".join(parts), parts[0], parts[-1])
