"""This module tells which causes of staleness a git branch brought about, and which were there before it."""

import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import InputError, ReadError
from lorepath.core.model.nodes import Node
from lorepath.memories.staleness import confirmations, fingerprints
from lorepath.memories.staleness.causes import Cause
from lorepath.memories.staleness.citations import lines_of, signature_in, versions_of
from lorepath.memories.staleness.dead_references import DeadReference
from lorepath.readers import git, git_removals
from lorepath.readers.git_program import output, output_or_none


class Changes(NamedTuple):
    """The files that differ from a git revision."""

    root: Path
    base: str
    old_names: dict[str, str]
    """Every path that differs from the base, under either name, with the name that it had there."""

    def text_before(self, path: str) -> str | None:
        """Return a file's text at the base, or None if it was not there. Raises `ReadError` if this clone lacks it."""
        name = self.old_names.get(path, path)
        try:
            return git.text_at(self.root, self.base, name)
        except ReadError:
            if path in self.old_names and git.had_file(self.root, self.base, name):
                raise
            return None


def changes_since(root: Path, revision: str) -> Changes:
    """Return the changes since the merge base with a revision, so that what it has gained since is left out."""
    commit = git.commit_of(root, revision)
    if commit is None and git_removals.is_shallow(root):
        raise InputError(
            f"This clone is shallow, and lacks {revision!r}. Fetch it with `git fetch --unshallow origin "
            "'+refs/heads/*:refs/remotes/origin/*'`, or give actions/checkout `fetch-depth: 0`."
        )
    if commit is None:
        raise InputError(f"git knows no revision {revision!r} in {root}. Give a branch, a tag or a commit.")
    base = git.merge_base(root, commit) or commit
    try:
        names = {path: path for path in git.uncommitted(root)}
        names |= {path: old for old, new in git.changes_since(root, base) for path in (old, new)}
    except ReadError as error:
        raise InputError(f"The changes since {revision} cannot be listed: {error}.") from error
    return Changes(root, base, names)


class Branch:
    """The changes from a base to the working tree."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._paths = changes, changes.old_names

    def caused(self, cause: Cause, record: str | None) -> bool:
        """Return whether the branch caused this. Changing a record or its confirmations answers for all its causes."""
        if record:
            folder, name = posixpath.split(posixpath.splitext(record)[0])
            confirming = posixpath.join(folder, confirmations.FOLDER, f"{name}.")
            if record in self._paths or any(each.startswith(confirming) for each in self._paths):
                return True
        touched = [each for each in cause.files if each in self._paths]
        if cause.evidence is None:
            return bool(touched)
        return any(self._differs(each, cause.evidence, cause) for each in touched) or self._took_away(cause.evidence)

    def caused_dead_reference(self, dead: DeadReference) -> bool:
        """Return whether the branch removed what a dead reference names, or wrote the reference."""
        if not dead.commit or dead.commit in self._commits:
            return True
        return dead.path in self._paths and dead.name not in (self._before(dead.path) or "")

    @cached_property
    def _commits(self) -> set[str]:
        return set((output_or_none(self._changes.root, "rev-list", f"{self._changes.base}..HEAD", "--") or "").split())

    def _before(self, path: str) -> str | None:
        with suppress(ReadError):
            return self._changes.text_before(path)
        return None

    def _differs(self, path: str, evidence: Node, cause: Cause) -> bool:
        """Return whether the branch changed the cited lines. Lines changed before it count only if changed again."""
        before = self._before(path)
        return before is None or not cause.shared.endswith(signature_in(lines_of(before), evidence))

    def _took_away(self, evidence: Node) -> bool:
        """Return whether a changed file held the cited lines at the base, since they may have moved there earlier."""
        root, base = self._changes.root, self._changes.base
        line = max((each for each in evidence.text.split("\n") if "[REDACTED:" not in each), key=len, default="")
        holders: list[str] = []
        with suppress(ReadError):
            holders += output(root, "grep", "-lzF", "-e", line, base, "--") if line.strip() else ()
        changed = (path for each in holders if (path := each.partition(":")[2]) in self._paths)
        version = versions_of(evidence)[0]
        return any(
            fingerprints.locate(
                version, lines_of(self._before(each) or ""), in_context=len(evidence.text.split("\n")) < 3
            )
            for each in changed
        )
