"""Which repository a folder that is gone was a worktree of. Git forgets one, so its place and its branch must tell."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lorepath.projects.folders import folder_at, git_folder

# `shop.worktrees`, `shop-wt`, or a tool's own `worktrees`.
_HOLDER = re.compile(
    r"(?P<owner>.+?)[._-]+(?:work-?trees?|trees|wt)|[._]?(?:work-?trees?|workspaces|wt)", re.IGNORECASE
)
# Every repository has these, so they are no sign of any one.
_USUAL_BRANCHES = frozenset({"", "HEAD", "main", "master", "trunk", "develop", "development", "dev", "staging"})


class Repository:
    """One that may have had worktrees."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def had(self, folder: Path, branch: str) -> bool:
        if any(folder.is_relative_to(each) for each in self._unpruned):
            return True
        own_branch = branch not in _USUAL_BRANCHES
        for holder in folder.parents:
            if named := _HOLDER.fullmatch(holder.name):
                below = folder.relative_to(holder).parts
                if self.root.name in (named["owner"], *below[:2]):
                    return not _is_repository(holder.with_name(self.root.name), other_than=self.root)
                # Any other name before the branch's is that of another project.
                unowned = not named["owner"] or holder.name.startswith(".")
                return (
                    unowned
                    and own_branch
                    and (len(below) == 1 or _is_named_after(below[0], branch))
                    and self._knows(branch)
                )
        if not own_branch or not folder.is_relative_to(self.root.parent):
            return False
        beside = folder.relative_to(self.root.parent).parts[0]
        suffix = re.fullmatch(rf"{re.escape(self.root.name)}[._@+-]+(.+)", beside)
        if os.path.lexists(self.root.parent / beside):
            return False
        if suffix:
            return _is_named_after(suffix[1], branch) or self._knows(branch)
        return _is_named_after(beside, branch) and self._knows(branch)

    @cached_property
    def _unpruned(self) -> list[Path]:
        """Git still lists a worktree whose folder was simply deleted."""
        found = []
        for note in git_folder(self.root).glob("worktrees/*/gitdir"):
            with suppress(OSError, ValueError):
                found.append(Path(os.path.normpath(note.parent / note.read_text("utf-8").strip())).parent)
        return found

    def _knows(self, branch: str) -> bool:
        return re.search(rf"(?<![\w.-]){re.escape(branch)}(?![\w./-])", self._branch_traces) is not None

    @cached_property
    def _branch_traces(self) -> str:
        from lorepath.readers import git

        return git.branch_traces(self.root)


class RemovedWorktrees:
    """Traces folders that are gone to these repositories, or to one that their holder is named after."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._repositories = [Repository(root) for root in dict.fromkeys(roots) if _is_repository(root)]

    def origin(self, cwd: str, branch: str | None) -> str:
        """The repository that had a worktree at `cwd`, or else `cwd` itself."""
        if "\0" in cwd or not os.path.isabs(cwd) or os.path.lexists(cwd):
            return cwd
        folder = Path(os.path.realpath(cwd))
        around = folder_at(folder)
        if around.is_repository and not Path.home().is_relative_to(around.root):
            return cwd
        for holder in folder.parents:
            named = _HOLDER.fullmatch(holder.name)
            if named and named["owner"] and _is_repository(owner := holder.with_name(named["owner"])):
                return str(owner)
        return next((str(each.root) for each in self._repositories if each.had(folder, branch or "")), cwd)


def is_namesake(cwd: str, root: Path) -> bool:
    """Whether a folder that is gone had a name such as `shop-2`, beside `shop`."""
    return re.match(rf"{re.escape(str(root))}[._@+-]", cwd) is not None and not os.path.lexists(cwd)


def _is_repository(folder: Path, other_than: Path | None = None) -> bool:
    return folder != other_than and os.path.exists(folder / ".git/HEAD")


def _is_named_after(name: str, branch: str) -> bool:
    """`fix-coupons`, `ada-fix-coupons` and `ada` are all names for a worktree of `ada/fix-coupons`."""
    plain, parts = (
        re.sub(r"[\W_]", "", name).lower(),
        [re.sub(r"[\W_]", "", each).lower() for each in branch.split("/")],
    )
    return plain in ("".join(parts), parts[0], parts[-1])
