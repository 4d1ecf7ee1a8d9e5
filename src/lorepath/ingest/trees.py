"""A folder whose documents are read together, and the paths that they may refer to."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from lorepath.core.errors import ReadError
from lorepath.ingest.run import Run, shown
from lorepath.readers import checkout_files, git
from lorepath.readers.decoding import read_text
from lorepath.workspace.projects.clones import clone_at
from lorepath.workspace.projects.folders import folder_at, inside

_NUMBERED = re.compile(r"\D*?(\d+)(?=[-_. ])")


@dataclass(eq=False)
class Tree:
    """A folder whose documents are read together."""

    root: Path
    scope: str
    checkout: str = ""
    """The checkout's id. It is empty outside the project, where documents are present for every checkout."""
    prefix: str = ""
    """The text that stands before a file's name in its citation."""
    time: int | None = None
    """The date of every file, for an archive."""
    trusted: bool = False
    """True for the user's own folder, whose links may lead anywhere."""
    _numbers: dict[str, dict[int, list[str]]] = field(default_factory=dict)

    @property
    def is_archive(self) -> bool:
        return self.time is not None

    def cite(self, name: str) -> str:
        return self.prefix + shown(name)

    def place(self, name: str) -> str:
        """Return the key of the file's cursor. For a folder, the keys of its files start so."""
        return f"document:{self.checkout or self.scope}:{self.cite('' if name == '.' else name)}"

    def target(self, name: str) -> str | None:
        """Return the name of the file that this one leads to, or None when that is outside. Raises `OSError`."""
        is_on_disk = not checkout_files.is_left_out(self.root, name)
        target = inside(Path(os.path.realpath(self.root / name, strict=is_on_disk)), self.root)
        # Git's own folder holds the user's settings, and is no part of what the repository says.
        return None if target is None or ".git" in target.lower().split("/") else target

    def text(self, name: str) -> str:
        """Return a file's text. Raises `ReadError`."""
        return read_text(self.root / name) if self.trusted else checkout_files.text_of(self.root, name)

    def resolve(self, written: str, beside: str) -> str | None:
        """Return the name of an existing file that a document mentions, relative to itself or to the root."""
        written = written.strip().replace("\\", "/")
        if not written or "\0" in written:
            return None
        if self.trusted and written.startswith(("~", "/")):
            path = Path(os.path.expanduser(written))
            return inside(Path(os.path.realpath(path.parent), path.name), self.root)
        for base in ("",) if written.startswith("/") else (posixpath.dirname(beside), ""):
            name = posixpath.normpath(posixpath.join(base, written.lstrip("/")))
            if name != "." and name.split("/")[0] != ".." and checkout_files.exists(self.root, name):
                return name
        return None

    def numbered(self, number: int, beside: str) -> str | None:
        """Return the one document beside another whose name has this number."""
        folder = posixpath.dirname(beside)
        if folder not in self._numbers:
            self._numbers[folder] = {}
            for name in checkout_files.names_in(self.root, folder):
                if name.endswith((".md", ".rst", ".adoc")) and (match := _NUMBERED.match(name)):
                    self._numbers[folder].setdefault(int(match[1]), []).append(posixpath.join(folder, name))
        found = self._numbers[folder].get(number, [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def head(self) -> str | None:
        return git.commit_of(self.root) if os.path.exists(self.root / ".git") else None

    @cached_property
    def refusal(self) -> str | None:
        """The reason why git will not read this tree, if it is a repository."""
        is_repository = os.path.isfile(self.root / ".git") or os.path.exists(self.root / ".git/HEAD")
        return git.refusal(self.root) if is_repository and self.head is None else None

    def commit_times(self, names: list[str], deleted: bool = False) -> dict[str, int]:
        """Return the commit times of the files that are as they were committed, or whose deletion was committed."""
        if not names or self.head is None:
            return {}
        try:
            clean = set(names) - git.uncommitted(self.root)
            # An ignored file was never committed, and looking for it would read the whole log.
            if clean and not deleted:
                clean &= set(git.files(self.root))
            return git.last_changed(self.root, clean) if clean else {}
        except ReadError:
            return {}


class Checkouts:
    """The trees that one ingest has met."""

    def __init__(self, run: Run, known: Sequence[Path]) -> None:
        """Start with no trees. `known` are the roots of the checkouts that earlier runs have read."""
        self._run = run
        self._known = known
        self._trees: dict[Path, Tree] = {}

    def current(self) -> Tree:
        own = self._run.workspace.folder.root
        return self._checkout(own if self._is_checkout(own) else self._run.here.root)

    def is_additional(self, tree: Tree) -> bool:
        """Return whether this is a checkout that has never been read, of a project that has others."""
        known_only_elsewhere = self._run.client.shared and not self._run.places(tree.place("."))
        return bool(tree.checkout and self._known) and (tree.root not in self._known or known_only_elsewhere)

    def around(self, path: Path, *, named: bool = False) -> Tree:
        """Return the tree that holds a folder. `named` says that the folder itself was given, not a file in it."""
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
        """Return whether the project was only named. Such a project takes the first folder given as its checkout."""
        return self._run.here.repo is None and not any(map(os.path.isdir, self._known))

    def _is_checkout(self, root: Path) -> bool:
        """Return whether a folder is a known checkout of this project, or a clone or worktree of one."""
        if root == self._run.here.root or root in self._known:
            return True
        first = git.root_commit(root) if os.path.exists(root / ".git") else None
        if first is None or first != git.root_commit(self._run.here.root):
            return False
        return clone_at(folder_at(root).main).belongs_with(clone_at(folder_at(self._run.here.root).main))

    def _checkout(self, root: Path) -> Tree:
        project = self._run.project
        return self._trees.setdefault(root, Tree(root, project, self._run.workspace.checkout_id(project, root)))
