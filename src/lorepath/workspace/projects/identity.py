"""Which project a folder or a name means. Clones, worktrees and a moved folder stay one project."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from lorepath.core.model.ids import make_id
from lorepath.hosts.table import outside_worktree
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Transaction
from lorepath.workspace.projects.clones import addresses, clone_at, plain_remote, project_addresses
from lorepath.workspace.projects.folders import Folder, folder_at, holds_home, made_at, repository_id

# Aliases are strings with one of these prefixes. The first four say which project a place is.
# Stores hold the prefix "birthmark:", which is an earlier name for the repository id.
REPOSITORY_ID, FOLDER, REMOTE, ROOT = "birthmark:", "folder:", "remote:", "root:"
CHECKOUT, SOURCE, HISTORY = "checkout:", "source:", "history:"
KEPT_LOCAL = "kept-local"
"""The alias of a project that `sync` does not send."""

_KEY_LENGTH = 10


class RepoIdentity(NamedTuple):
    """The marks by which a folder is known for a project's: its paths, remote and first commit."""

    folders: tuple[str, ...]
    """These are the folder's root and then its main worktree."""
    exists: bool
    remote: str | None = None
    root_commit: str | None = None
    repository_id: str | None = None
    history: Literal["unasked", "whole", "shallow", "refused"] = "unasked"
    """This says how much of the history git showed. A repository without commits has shown its whole history."""

    @property
    def clues(self) -> list[str]:
        """Return the aliases to look for, the most telling first."""
        folders = ((FOLDER, each) for each in self.folders)
        marks = ((REPOSITORY_ID, self.repository_id), *folders, (REMOTE, self.remote), (ROOT, self.root_commit))
        return [kind + value for kind, value in marks if value]

    @property
    def aliases(self) -> list[str]:
        """Return the aliases to store. Reads trust a repository id, so it waits for a remote or a first commit."""
        if self.history == "refused" or not (self.remote or self.root_commit):
            return [FOLDER + each for each in self.folders]
        return self.clues


def identify(folder: Folder, *, ask_git: bool) -> RepoIdentity:
    folders = tuple(dict.fromkeys((folder.root.as_posix(), folder.main.as_posix())))
    if not (ask_git and folder.is_repository):
        return RepoIdentity(folders, folder.root.is_dir(), repository_id=repository_id(folder))
    from lorepath.readers import git

    address, first = next(iter(project_addresses(folder.root)), None), git.root_commit(folder.root)
    repo = RepoIdentity(folders, True, plain_remote(address), first, repository_id(folder), "whole")
    if first:
        return repo
    if git.commit_of(folder.root) is None:
        return repo._replace(history="refused") if git.refusal(folder.root) else repo
    if address and repo.remote is None:
        # A shallow clone lacks the first commit, but a repository on this machine that it came from has it.
        original = folder.root / address.removeprefix("file://")
        first = git.root_commit(original) if os.path.isdir(original) else None
    return repo._replace(root_commit=first, history="whole" if first else "shallow")


def identify_working_folder(cwd: str, remote: str | None) -> RepoIdentity:
    """Identify a transcript's folder, which may be gone, or on another machine or system."""
    if "\0" not in cwd and Path(cwd).is_absolute():
        folder = folder_at(Path(cwd))
        if folder.is_repository or os.path.isdir(folder.root):
            return identify(folder, ask_git=True)
        # An agent records the remote of the dotfiles for any plain folder among them.
        around = (each for each in folder.root.parents if remote and os.path.exists(each / ".git"))
        if any(plain_remote(remote) == plain_remote(address) for each in around for address in addresses(each)):
            remote = None
    place = outside_worktree(cwd.replace("\\", "/").replace("\0", "")).rstrip("/") or "/"
    return RepoIdentity((place,), False, plain_remote(remote))


def find(tx: Transaction, projects: Mapping[str, ProjectRow], repo: RepoIdentity) -> ProjectRow | None:
    # A folder that is gone may have been anywhere inside a repository, unless that is one of dotfiles.
    above = () if repo.exists else map(str, PurePosixPath(repo.folders[0]).parents)
    ancestors = [FOLDER + each for each in above if not holds_home(each)]
    claimants = catalog.claimants(tx, [*repo.clues, *ancestors])
    for alias in (*repo.clues, *ancestors):
        marks = {key: _marks(tx, key) for key in reversed(claimants.get(alias, ()))}
        # Of the projects that have had one folder, the latest comes first, unless another is plainly this one.
        for key in sorted(marks, key=lambda each: alias.startswith(FOLDER) and not _agrees(repo, marks[each])):
            if alias.startswith(ROOT) and _only_began_alike(tx, key, repo, marks[key]):
                continue
            if not _is_coincidence(alias, repo, marks[key]) and (alias not in ancestors or marks[key][ROOT]):
                return projects[key]
    return _namesake(tx, projects, repo) if repo.exists else None


def predecessor(tx: Transaction, folder: Folder, present: str | None, written_ns: int) -> str | None:
    """Return the project that had this folder when a file was written, if that was before the `present` one."""
    if written_ns >= (made_at(folder) or 0):
        return None
    alias = FOLDER + folder.main.as_posix()
    earlier = catalog.claimants(tx, [alias]).get(alias, [])
    if present in earlier:
        if written_ns >= catalog.claimed_at(tx, alias, present) * 1_000_000:
            return None  # It was here by then, and has only been cloned or copied since.
        earlier = earlier[: earlier.index(present)]
    # One that has no remote or first commit was no other repository, and has only been merged or named.
    return next((key for key in reversed(earlier) if (known := _marks(tx, key))[ROOT] or known[REMOTE]), None)


def _agrees(repo: RepoIdentity, known: dict[str, list[str]]) -> bool:
    return repo.remote in known[REMOTE] or repo.root_commit in known[ROOT]


def repositories(tx: Transaction, key: str) -> list[Path]:
    """Return the main worktree of each of a project's repositories that is still there, the earliest first."""
    aliases = catalog.aliases(tx, [key])
    folders = (folder_at(Path(each)) for each in values(aliases, FOLDER) if os.path.exists(f"{each}/.git"))
    return list(dict.fromkeys(each.main for each in folders if f"{REPOSITORY_ID}{repository_id(each)}" in aliases))


def _only_began_alike(tx: Transaction, key: str, repo: RepoIdentity, known: dict[str, list[str]]) -> bool:
    """Return whether a repository shares only its first commit with a project, as those from one template do."""
    own = clone_at(Path(repo.folders[-1]))
    if not own.remotes.isdisjoint(known[REMOTE]):
        return False
    others = [clone_at(each) for each in repositories(tx, key)]
    if any(own.remotes & each.remotes for each in others):
        return False
    return bool(repo.remote and known[REMOTE]) or (bool(others) and not any(map(own.belongs_with, others)))


def _is_coincidence(alias: str, repo: RepoIdentity, known: dict[str, list[str]]) -> bool:
    """Return whether an alias matches only because a folder was reused for another repository."""
    other_remote = bool(repo.remote and known[REMOTE]) and repo.remote not in known[REMOTE]
    other_root = bool(repo.root_commit and known[ROOT]) and repo.root_commit not in known[ROOT]
    if alias.startswith(REPOSITORY_ID):
        return other_remote and other_root
    if not alias.startswith(FOLDER):
        return False
    if repo.history == "unasked" or _agrees(repo, known) or not (known[ROOT] or known[REMOTE]):
        return False
    root = Path(repo.folders[0])
    if any(plain_remote(each) in known[REMOTE] for each in addresses(root)):
        return False
    if other_remote and other_root:
        return True
    # Where the first commit cannot be seen, only another remote speaks against the folder.
    return (repo.history == "whole" or other_remote) and not _holds_any(root, known[ROOT])


def _holds_any(root: Path, commits: list[str]) -> bool:
    """Return whether the repository has any of these commits, even as one that was amended or is on no branch."""
    from lorepath.readers import git

    return any(git.commit_of(root, each) for each in commits)


def _namesake(tx: Transaction, projects: Mapping[str, ProjectRow], repo: RepoIdentity) -> ProjectRow | None:
    """Return the project of this folder's name if it has no other folder, because it was moved or only named."""
    project = named(projects, PurePosixPath(repo.folders[-1]).name)
    if project is None:
        return None
    known = _marks(tx, project.key)
    homeless = not (known[ROOT] or known[REMOTE] or any(map(os.path.isdir, known[FOLDER])))
    return project if homeless else None


def _marks(tx: Transaction, key: str) -> dict[str, list[str]]:
    aliases = catalog.aliases(tx, [key])
    return {kind: values(aliases, kind) for kind in (FOLDER, REMOTE, ROOT)}


def values(aliases: list[str], kind: str) -> list[str]:
    return [alias.removeprefix(kind) for alias in aliases if alias.startswith(kind)]


def named(projects: Mapping[str, ProjectRow], name: str) -> ProjectRow | None:
    return next((each for each in projects.values() if name in (each.name, each.key)), None)


def propose(projects: Mapping[str, ProjectRow], repo: RepoIdentity) -> ProjectRow:
    """Return a new project for a place, named after its folder and as many parents as make the name unique."""
    parts = [part for part in repo.folders[-1].split("/") if part] or ["root"]
    names = ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]
    names += [f"{parts[-1]}-{number}" for number in range(2, len(projects) + 3)]
    name = next(each for each in names if named(projects, each) is None)
    return propose_named(projects, name, repo.root_commit)


def propose_named(projects: Mapping[str, ProjectRow], name: str, root_commit: str | None = None) -> ProjectRow:
    keys = (make_id("project", root_commit or name, attempt)[:_KEY_LENGTH] for attempt in range(len(projects) + 1))
    return ProjectRow(next(key for key in keys if key not in projects), name)


def head_of(projects: Mapping[str, ProjectRow], project: ProjectRow) -> ProjectRow:
    """Return the project that this one was merged into, or itself."""
    return projects[project.merged_into] if project.merged_into else project


def family_of(projects: Mapping[str, ProjectRow], project: ProjectRow) -> list[str]:
    """Return the keys of all the projects that have been merged with this one, the head's first."""
    head = head_of(projects, project).key
    return [head, *(each.key for each in projects.values() if each.merged_into == head)]
