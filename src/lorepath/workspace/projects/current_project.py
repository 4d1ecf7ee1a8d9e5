"""Where a caller stands: in which project, in which of its checkouts, and on which machine."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lorepath.core.model.ids import make_id
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Transaction
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.folders import Folder
from lorepath.workspace.projects.identity import CHECKOUT, FOLDER, REPOSITORY_ID, RepoIdentity

# In a shared store one path can exist on many machines. Beside `checkout:PATH` stands `machine:NAME:PATH`.
MACHINE = "machine:"


class CurrentProject(NamedTuple):
    """The current project. Its row is only a proposal until something is written."""

    project: ProjectRow
    family: list[str]
    root: Path
    """This is the checkout against which paths are resolved and staleness is worked out."""
    repo: RepoIdentity | None
    """This is None when the project was named rather than found."""


class _Checkout(NamedTuple):
    """One checkout of a project, on one machine."""

    project: str
    root: str
    machine: str


def by_folder(tx: Transaction, folder: Folder, *, ask_git: bool) -> CurrentProject:
    """Return a folder's project. Git is always asked about a repository whose id no project has."""
    projects = catalog.projects(tx)
    repo = identity.identify(folder, ask_git=ask_git)
    if not ask_git and folder.is_repository and not catalog.claimants(tx, [f"{REPOSITORY_ID}{repo.repository_id}"]):
        repo = identity.identify(folder, ask_git=True)
    project = identity.find(tx, projects, repo) or identity.propose(projects, repo)
    return CurrentProject(project, identity.family_of(projects, project), folder.root, repo)


def by_name(tx: Transaction, folder: Folder, name: str) -> CurrentProject:
    """Return the named project. Its root is the caller's folder, unless it is known to be somewhere else."""
    projects = catalog.projects(tx)
    found = identity.named(projects, name)
    project = identity.head_of(projects, found) if found else identity.propose_named(projects, name)
    family = identity.family_of(projects, project)
    aliases = catalog.aliases(tx, family)
    checkouts = identity.values(aliases, CHECKOUT)
    own = {folder.root.as_posix(), folder.main.as_posix()}
    if own.intersection((*checkouts, *identity.values(aliases, FOLDER))):
        return CurrentProject(project, family, folder.root, None)
    return CurrentProject(project, family, _last_existing(checkouts) or folder.root, None)


def root_of(tx: Transaction, project: str) -> Path | None:
    aliases = catalog.aliases(tx, [project])
    return _last_existing([*identity.values(aliases, FOLDER), *identity.values(aliases, CHECKOUT)])


def is_repository(tx: Transaction, project: str) -> bool:
    """Return whether a project is known for a repository, and is not only a plain folder or one that was gone."""
    projects = catalog.projects(tx)
    family = identity.family_of(projects, projects[project]) if project in projects else []
    return any(each.startswith((identity.ROOT, REPOSITORY_ID)) for each in catalog.aliases(tx, family))


def checkout_id(project: str, root: Path | str, machine: str) -> str:
    place = [Path(root).as_posix(), machine] if machine else [Path(root).as_posix()]
    return make_id(project, *place)[:10]


def machine_aliases(tx: Transaction, project: str, aliases: Iterable[str], machine: str) -> list[str]:
    """Return the aliases that tie these checkouts to a machine. A store that was never shared needs none."""
    roots = identity.values(list(aliases), CHECKOUT)
    if roots and (machine or identity.values(catalog.aliases(tx, [project]), MACHINE)):
        return [f"{MACHINE}{machine}:{root}" for root in roots]
    return []


def checkout_seen(tx: Transaction, family: Sequence[str], preferred: Sequence[Path], machine: str) -> str:
    """Return the id of the first preferred checkout that was read, or else the newest. This machine's come first."""
    newest_first = _checkouts(tx, family)[::-1]
    candidates = [each for each in newest_first if each.machine == machine] or newest_first
    wanted = [each for root in preferred for each in candidates if each.root == root.as_posix()]
    choices = wanted or [each for each in candidates if os.path.isdir(each.root)] or candidates
    return checkout_id(*choices[0]) if choices else ""


def _checkouts(tx: Transaction, family: Sequence[str]) -> list[_Checkout]:
    plain, placed = [], []
    for project, alias in catalog.aliases_of(tx, family):
        if alias.startswith(CHECKOUT):
            plain.append(_Checkout(project, alias.removeprefix(CHECKOUT), ""))
        elif alias.startswith(MACHINE):
            machine, _, root = alias.removeprefix(MACHINE).partition(":")
            placed.append(_Checkout(project, root, machine))
    claimed = {(each.project, each.root) for each in placed}
    return [each for each in plain if (each.project, each.root) not in claimed] + placed


def _last_existing(roots: Sequence[str]) -> Path | None:
    return next((Path(each) for each in reversed(roots) if os.path.isdir(each)), None)
