"""Which project a folder or a name means. Clones, worktrees and a moved folder stay one project."""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lorepath.model.ids import make_id
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Database
from lorepath.workspace.folders import Folder, folder_at

# Aliases are strings with one of these prefixes. The first three say which project a place is.
FOLDER, REMOTE, ROOT = "folder:", "remote:", "root:"
CHECKOUT, SOURCE, HISTORY = "checkout:", "source:", "history:"

_KEY_LENGTH = 10
_REMOTE = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([\w.-]{2,})(?::\d+)?[:/]+([^?#]+?)(?:\.git)?/*", re.IGNORECASE)


class Traits(NamedTuple):
    """What can be told about a place."""

    folders: tuple[str, ...]
    """Its root, then its main worktree."""
    exists: bool
    remote: str | None = None
    root_commit: str | None = None

    @property
    def aliases(self) -> list[str]:
        marks = ((REMOTE, self.remote), (ROOT, self.root_commit))
        return [FOLDER + each for each in self.folders] + [kind + value for kind, value in marks if value]


def traits_of(folder: Folder, *, ask_git: bool) -> Traits:
    folders = tuple(dict.fromkeys((folder.root.as_posix(), folder.main.as_posix())))
    if not (ask_git and folder.is_repository):
        return Traits(folders, folder.root.is_dir())
    from lorepath.readers import git

    address, first = git.remote(folder.root), git.root_commit(folder.root)
    remote = plain_remote(address)
    if address and remote is None and first is None:
        # A shallow clone lacks the first commit, but a repository on this machine that it came from has it.
        original = folder.root / address.removeprefix("file://")
        first = git.root_commit(original) if os.path.isdir(original) else None
    return Traits(folders, True, remote, first)


def traits_of_working_folder(cwd: str, remote: str | None) -> Traits:
    """For a transcript's folder, which may be gone, or on another machine or system."""
    if "\0" not in cwd and Path(cwd).is_absolute():
        folder = folder_at(Path(cwd))
        if folder.is_repository or os.path.isdir(folder.root):
            return traits_of(folder, ask_git=True)
    # Claude Code makes its worktrees inside the repository, which is all that is known of one that is gone.
    place = cwd.replace("\\", "/").replace("\0", "").partition("/.claude/worktrees/")[0].rstrip("/") or "/"
    return Traits((place,), False, plain_remote(remote))


def plain_remote(address: str | None) -> str | None:
    """Host and path, the same for SSH and HTTPS and without credentials. None for a local path."""
    if not address or ":" not in address or address.startswith(("file:", ".", "/")):
        return None
    match = _REMOTE.fullmatch(address)
    return f"{match[1]}/{match[2]}".lower() if match else None


def find(db: Database, projects: Mapping[str, ProjectRow], traits: Traits) -> ProjectRow | None:
    # A folder that is gone may have been anywhere inside a repository.
    ancestors = [] if traits.exists else [FOLDER + str(each) for each in PurePosixPath(traits.folders[0]).parents]
    claimants = catalog.claimants(db, [*traits.aliases, *ancestors])
    for alias in (*traits.aliases, *ancestors):
        for key in reversed(claimants.get(alias, ())):
            known = _marks(db, key)
            if not _is_coincidence(alias, traits, known) and (alias not in ancestors or known[ROOT]):
                return projects[key]
    return _namesake(db, projects, traits) if traits.exists else None


def _is_coincidence(alias: str, traits: Traits, known: dict[str, list[str]]) -> bool:
    """A folder can be reused for another repository, and a template gives many the same first commit."""
    other_remote = bool(traits.remote and known[REMOTE]) and traits.remote not in known[REMOTE]
    other_root = bool(traits.root_commit and known[ROOT]) and traits.root_commit not in known[ROOT]
    if alias.startswith(FOLDER):
        return other_remote and other_root
    return alias.startswith(ROOT) and other_remote


def _namesake(db: Database, projects: Mapping[str, ProjectRow], traits: Traits) -> ProjectRow | None:
    """A project of this folder's name that has nowhere else to be: it was moved, or only ever named."""
    project = named(projects, PurePosixPath(traits.folders[-1]).name)
    if project is None:
        return None
    known = _marks(db, project.key)
    homeless = not (known[ROOT] or known[REMOTE] or any(map(os.path.isdir, known[FOLDER])))
    return project if homeless else None


def _marks(db: Database, key: str) -> dict[str, list[str]]:
    aliases = [alias for _, alias in catalog.aliases_of(db, [key])]
    return {kind: values(aliases, kind) for kind in (FOLDER, REMOTE, ROOT)}


def values(aliases: list[str], kind: str) -> list[str]:
    return [alias.removeprefix(kind) for alias in aliases if alias.startswith(kind)]


def named(projects: Mapping[str, ProjectRow], name: str) -> ProjectRow | None:
    return next((each for each in projects.values() if name in (each.name, each.key)), None)


def propose(projects: Mapping[str, ProjectRow], traits: Traits) -> ProjectRow:
    """A new project for a place, named after its folder, with as many parents as make that unique."""
    parts = [part for part in traits.folders[-1].split("/") if part] or ["root"]
    names = ["/".join(parts[-length:]) for length in range(1, len(parts) + 1)]
    names += [f"{parts[-1]}-{number}" for number in range(2, len(projects) + 3)]
    name = next(each for each in names if named(projects, each) is None)
    return propose_named(projects, name, traits.root_commit)


def propose_named(projects: Mapping[str, ProjectRow], name: str, root_commit: str | None = None) -> ProjectRow:
    keys = (make_id("project", root_commit or name, attempt)[:_KEY_LENGTH] for attempt in range(len(projects) + 1))
    return ProjectRow(next(key for key in keys if key not in projects), name)


def head_of(projects: Mapping[str, ProjectRow], project: ProjectRow) -> ProjectRow:
    """The project that this one was merged into, or itself."""
    return projects[project.merged_into] if project.merged_into else project


def family_of(projects: Mapping[str, ProjectRow], project: ProjectRow) -> list[str]:
    """The keys of all the projects that have been merged with this one, the head's first."""
    head = head_of(projects, project).key
    return [head, *(each.key for each in projects.values() if each.merged_into == head)]
