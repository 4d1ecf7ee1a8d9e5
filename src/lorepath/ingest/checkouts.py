"""Which tree a path is read in: a checkout of the project, or a folder outside it."""

import os
from collections.abc import Sequence
from pathlib import Path

from lorepath.ingest.run import Run
from lorepath.ingest.trees import Tree
from lorepath.projects.clones import clone_at
from lorepath.projects.folders import folder_at
from lorepath.readers import git


class Checkouts:
    """The trees that one ingest has met."""

    def __init__(self, run: Run, known: Sequence[Path]) -> None:
        """`known` are the roots of the checkouts that earlier runs have read."""
        self._run = run
        self._known = known
        self._trees: dict[Path, Tree] = {}

    def current(self) -> Tree:
        own = self._run.workspace.folder.root
        return self._checkout(own if self._is_checkout(own) else self._run.here.root)

    def is_additional(self, tree: Tree) -> bool:
        """Whether this is a checkout that has never been read, of a project that has others."""
        known_only_elsewhere = self._run.client.shared and not self._run.places(tree.place("."))
        return bool(tree.checkout and self._known) and (tree.root not in self._known or known_only_elsewhere)

    def around(self, path: Path, *, named: bool = False) -> Tree:
        """The tree that holds a folder. `named` says that the folder itself was given, not a file in it."""
        folder, root = folder_at(path), self._run.here.root
        elsewhere = folder.root != root and (folder.is_repository or not path.is_relative_to(root))
        in_use = next((each for each in self._trees.values() if each.checkout), None)
        adopts = named and in_use is None and self._has_no_place()
        if elsewhere and (adopts or self._is_checkout(folder.root)):
            return self._checkout(folder.root)
        if in_use and in_use.root != root and path.is_relative_to(in_use.root):
            return in_use
        if path.is_relative_to(root) and not (elsewhere and named):
            return self._checkout(root)
        prefix = self._run.cite(folder.root).rstrip("/") + "/"
        return self._trees.setdefault(folder.root, Tree(folder.root, self._run.project, prefix=prefix))

    def _has_no_place(self) -> bool:
        """A project that was only named takes the first folder that it is given as its checkout."""
        return self._run.here.repo is None and not any(map(os.path.isdir, self._known))

    def _is_checkout(self, root: Path) -> bool:
        """Whether a folder is a known checkout of this project, or a clone or worktree of one."""
        if root == self._run.here.root or root in self._known:
            return True
        first = git.root_commit(root) if os.path.exists(root / ".git") else None
        if first is None or first != git.root_commit(self._run.here.root):
            return False
        return clone_at(folder_at(root).main).belongs_with(clone_at(folder_at(self._run.here.root).main))

    def _checkout(self, root: Path) -> Tree:
        project = self._run.project
        return self._trees.setdefault(root, Tree(root, project, self._run.workspace.checkout_id(project, root)))
