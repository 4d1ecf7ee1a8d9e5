"""The repository in which a session worked, for a session that began in none: above them, or in a folder that is gone.

It is the one that has most of the session's commits, and then most of its edited files.
"""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lorepath.ingest.commit_evidence import Claim, CommitEvidence
from lorepath.ingest.run import Run
from lorepath.ingest.session_work import Work, absolute
from lorepath.store import catalog
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.folders import Folder, folder_at, holds_home


class WorkPlace(NamedTuple):
    """Where a session's work lies."""

    folder: str
    """The checkout on this machine, or the plain folder in which the session began."""
    root: str
    """The path by which the session knew that folder."""


class WorkPlaces:
    """The search for where sessions worked, within one ingest."""

    def __init__(self, run: Run, *, everywhere: bool) -> None:
        """Without `everywhere`, other projects' histories are searched only to contest a claim."""
        self._run, self._everywhere = run, everywhere
        self.repository_at = cache(_repository_at)
        self._history = cache(CommitEvidence)
        self._is_excluded_repository = cache(self._belongs_to_excluded)

    def of(self, begun: str, work: Work, holder: str = "") -> WorkPlace | None:
        """Return the place with the strongest claim.

        Of equal ones, that is the first in which the session worked, or in the project that is its `holder` now.
        """
        begun = absolute(".", begun)
        files = Counter(self.repository_at(os.path.dirname(each)) for each in work.edits)
        commits = Counter(self.repository_at(each.folder) for each in work.commits)
        claims: dict[str, Claim] = {}
        if own := sum(self._is_own_file(each, begun) for each in work.edits):
            claims[begun] = Claim(0, own, begun)
        for found in filter(None, dict.fromkeys((*files, *commits))):
            claims[str(found[0].root)] = Claim(commits[found], files[found], found[1])
        made = [each for each in work.commits if not self.repository_at(each.folder)]
        lost = {path: time for path, time in work.edits.items() if self._is_lost(path)}
        if made or not all(os.path.isdir(os.path.dirname(each)) for each in lost):
            first = self._first_roots(holder)
            for root in dict.fromkeys((*first, *chain(*self._roots.values()))):
                is_searched = (self._everywhere or claims or root in first) and not holds_home(str(root))
                if is_searched and (claim := self._history(root).claim(begun, made, lost)):
                    claims[str(root)] = max(claim, claims.get(str(root), claim))
        best = max(claims, key=lambda each: claims[each][:2], default=None)
        return None if best is None else WorkPlace(best, claims[best].root)

    def may_move(self, work: Work, root: str) -> bool:
        """Return whether more work of a session could draw it away from the folder that it knows as `root`."""
        outside = (each for each in work.changed if not f"{each}/".startswith(f"{root}/"))
        found = (self.repository_at(each) for each in work.changed)
        is_unseen = not os.path.isdir(root) or any(not self.repository_at(each.folder) for each in work.commits)
        return any(outside) or any(each and each[1] != root for each in found) or (is_unseen and bool(work.changed))

    def any_excluded(self, paths: Iterable[str]) -> bool:
        """Return whether one of these paths lies in an excluded project."""
        for path in set(paths) if self._excluded else ():
            if found := self.repository_at(path):
                if self._is_excluded_repository(found[0]):
                    return True
            elif any(f"{each}/".startswith(self._excluded_folders) for each in (path, os.path.realpath(path))):
                return True
        return False

    def _is_own_file(self, path: str, begun: str) -> bool:
        """Return whether a file is the plain folder's own. A hidden one may be the agent's plan or memory."""
        is_plain = path.startswith(f"{begun}/") and "/." not in path.removeprefix(begun)
        return is_plain and os.path.isfile(path) and not self.repository_at(os.path.dirname(path))

    def _is_lost(self, path: str) -> bool:
        return not (os.path.lexists(path) or self.repository_at(os.path.dirname(path)))

    @cached_property
    def _excluded(self) -> list[str]:
        projects = self._run.store.ask(catalog.projects)
        return [key for key, each in projects.items() if identity.head_of(projects, each).excluded]

    @cached_property
    def _excluded_folders(self) -> tuple[str, ...]:
        folders = identity.values(self._run.store.ask(catalog.aliases, self._excluded), identity.FOLDER)
        return tuple(f"{each}/" for each in folders if not holds_home(each))

    def _belongs_to_excluded(self, folder: Folder) -> bool:
        with self._run.store.reading() as tx:
            found = identity.find(tx, catalog.projects(tx), identity.identify(folder, ask_git=True))
        return found is not None and found.key in self._excluded

    def _first_roots(self, holder: str) -> list[Path]:
        """Return the repositories that are always searched, in the order in which they win a tie."""
        here = folder_at(self._run.here.root)
        known = [root for key in (*self._excluded, holder) for root in self._roots.get(key, ())]
        return known + [here.main] * here.is_repository

    @cached_property
    def _roots(self) -> dict[str, list[Path]]:
        with self._run.store.reading() as tx:
            return {key: list(identity.repositories(tx, key)) for key in catalog.projects(tx)}


def _repository_at(path: str) -> tuple[Folder, str] | None:
    """Return the checkout around a path, and its root as that path spells it. Repositories of settings do not count."""
    if not os.path.isabs(path) or not (folder := folder_at(Path(path))).is_repository:
        return None
    is_hidden = folder.main.as_posix().startswith(f"{Path.home().resolve().as_posix()}/.")
    if is_hidden or holds_home(str(folder.main)):
        return None
    spelled = (each for each in (Path(path), *Path(path).parents) if os.path.realpath(each) == str(folder.root))
    return folder, next(spelled, folder.root).as_posix()
