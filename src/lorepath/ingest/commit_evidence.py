"""Whether a repository's history shows that a session worked in it, under a path that it does not have here."""

import posixpath
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lorepath.core.errors import ReadError
from lorepath.core.model.clock import DAY
from lorepath.ingest.session_work import MadeCommit
from lorepath.memories.files.roles import role_of
from lorepath.readers.git_program import output

COMMITTED_WITHIN = 3 * DAY
"""The time in which a session's edits are expected to be committed."""
_RUNNING = 120_000
# Other repositories have a short subject too, such as "fix tests", and may have one or two of the same files.
_TELLING_SUBJECT, _TELLING_FILES = 20, 3


class Claim(NamedTuple):
    """How much of a session's work lies in one place. Claims compare by their strength."""

    commits: int
    files: int
    root: str
    """The path of the place's top folder, as the session knew it."""


class _Commit(NamedTuple):
    """One commit, with the times at which it was written and at which it was last rewritten."""

    authored: int
    committed: int
    hash: str
    subject: str


class CommitEvidence:
    """One repository's commits on every branch, with those that only its reflog still has."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._since: int | None = None
        self._commits: list[_Commit] = []
        self._by_hash: dict[str, list[_Commit]] = {}
        self._files: dict[str, list[str]] = {}

    def claim(self, begun: str, made: Sequence[MadeCommit], edits: Mapping[str, int]) -> Claim | None:
        """Return this repository's share in a session's commits and edits, or None if it may be another's session."""
        self._load(min(*(each.time for each in made), *edits.values(), 1 << 60) - DAY)
        own = {commit.hash: each for each in made if (commit := self._find(each))}
        dated = [time for time in edits.values() if time]
        later = self._between(min(dated) - _RUNNING, max(dated) + COMMITTED_WITHIN) if dated else []
        changed = self._changed_by([*own, *(each.hash for each in later)]) if edits else set()
        roots = defaultdict(list)
        for path in edits:
            ends = (at for at, letter in enumerate(path) if letter == "/" and path[at + 1 :] in changed)
            if at := next(ends, 0):
                roots[path[:at]].append(path[at + 1 :])
        related = [each for each in roots if f"{each}/".startswith(f"{begun}/") or begun.startswith(f"{each}/")]
        root = max(related or roots, key=lambda each: (len(roots[each]), -len(each)), default="")
        if own:
            usual = Counter(each.folder for each in own.values()).most_common(1)[0][0]
            return Claim(len(own), len(roots[root]), root or usual)
        telling = sum("/" in each or role_of(each) == "code" for each in roots[root])
        is_namesake = posixpath.basename(root) == self.root.name and not made
        is_most = 2 * len(roots[root]) > sum(each.startswith(f"{root}/") for each in edits)
        is_shown = root in related and is_most and telling >= (1 if is_namesake else _TELLING_FILES)
        return Claim(0, len(roots[root]), root) if is_shown else None

    def _find(self, made: MadeCommit) -> _Commit | None:
        """Return the commit by its hash or, if it was quiet or has been rewritten, by its subject and its time."""
        for commit in (each for short in made.hashes for each in self._by_hash.get(short[:7], ())):
            # Seven digits alone would match by chance, among all the commits of all the sessions.
            is_then = not made.time or any(abs(each - made.time) < DAY for each in commit[:2])
            if is_then and commit.hash.startswith(made.hashes):
                return commit
        if not made.subject or (made.hashes and len(made.subject) < _TELLING_SUBJECT):
            return None
        near = self._between(made.time - _RUNNING, made.time + _RUNNING)
        # One change is often committed to several repositories at once. Only a rewritten commit has another hash.
        possible = (each for each in near if each.committed != each.authored or not made.hashes)
        return next((each for each in possible if each.subject == made.subject), None)

    def _between(self, start: int, end: int) -> list[_Commit]:
        return self._commits[bisect_left(self._commits, (start,)) : bisect_left(self._commits, (end,))]

    def _load(self, since: int) -> None:
        """Read the log back to this time. If that does not do for a later session, all of it is read."""
        if self._since is not None and self._since <= max(since, 0):
            return
        self._since = max(since, 0) if self._since is None else 0
        span = ["--branches", "--remotes", "--reflog", "--ignore-missing", "HEAD", f"--max-age={self._since // 1000}"]
        self._commits, self._by_hash = [], defaultdict(list)
        with suppress(ReadError, ValueError):
            for entry in output(self.root, "log", "-z", "--format=%at %ct %H %s", *span, "--"):
                authored, committed, name, subject = entry.split(" ", 3)
                self._commits.append(_Commit(int(authored) * 1000, int(committed) * 1000, name, subject))
                self._by_hash[name[:7]].append(self._commits[-1])
        self._commits.sort()

    def _changed_by(self, hashes: Sequence[str]) -> set[str]:
        if fresh := {each: list[str]() for each in hashes if each not in self._files}:
            self._files |= fresh
            options, own = ("-z", "--name-only", "--no-renames", "--format=%x00%x01%H", "--no-walk"), list[str]()
            with suppress(ReadError):
                for field in output(self.root, "log", *options, "--stdin", given=fresh):
                    if field.startswith("\1"):
                        own = fresh[field[1:]]
                    else:
                        own.append(field.removeprefix("\n"))
        return {path for each in hashes for path in self._files[each] if path}
