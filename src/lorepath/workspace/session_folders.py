"""The folder from whose project a running session is served. Its shell may stand elsewhere, as in a submodule."""

import os
from contextlib import suppress
from pathlib import Path

from lorepath.core.model.clock import DAY
from lorepath.core.model.provenance import thread_id
from lorepath.hosts.table import hosts
from lorepath.store import catalog
from lorepath.store.database import Transaction
from lorepath.store.rows import rows_where
from lorepath.workspace import hook_runs
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import current_project, identity
from lorepath.workspace.projects.folders import folder_at, holds_home
from lorepath.workspace.projects.identity import CHECKOUT, FOLDER, HISTORY


def session_folder(caller: Caller, thread: str, begun: Path, *, resumes: bool) -> Path | None:
    """Return a folder of the project that has the session's turns, or will have. None stands for the caller's own.

    A session that only a folder above its repositories holds so far is served by the one in which its shell stands,
    since its first edit there will take it there. If it `resumes`, it needs its own turns more.
    """
    if caller.named_project is not None:
        return None
    here = caller.folder
    with caller.store.reading() as tx:
        projects = catalog.projects(tx)
        rows = rows_where(tx, "id", [thread_id(key, thread) for key in projects], current=True)
        if any(row.scope in caller.here.family for row in rows):
            return None
        family = identity.family_of(projects, projects[rows[0].scope]) if rows else []
        found = _folder_of(tx, family, (caller.cwd, begun)) if rows else _project_around(tx, begun)
        if found is None or folder_at(found).main == here.main:
            return None
        is_held = (resumes and rows) or folder_at(found).is_repository or _is_a_project(tx, found)
    return found if is_held or not here.is_repository else None


def served_thread(caller: Caller, host: str | None) -> str:
    """Return the key of the thread that a server in a plain folder serves, or "" unless that is beyond doubt.

    The host may have named it in the environment. Otherwise it is the only session from this folder that has not ended.
    """
    if caller.folder.is_repository:
        return ""
    named = {name: each for name, each in hosts().items() if host in (None, name)}
    told = [(name, os.environ.get(variable)) for name, each in named.items() for variable in each.thread_variables]
    running = {f"{name}:{session}" for name, session in told if session and not hook_runs.ended_at(session)}
    if host and not running:
        recent = caller.journal.sessions_since(caller.project, host, caller.now() - DAY)
        running = {f"{host}:{session}" for session in recent if not hook_runs.ended_at(session)}
    return running.pop() if len(running) == 1 else ""


def _folder_of(tx: Transaction, family: list[str], near: tuple[Path, ...]) -> Path | None:
    """Return the project's folder that holds one of these, or else any that it has."""
    folders = set(identity.values(catalog.aliases(tx, family), FOLDER))
    above = (each for path in map(Path.resolve, near) for each in (path, *path.parents))
    own = (each for each in above if each.as_posix() in folders and each.is_dir())
    return next(own, None) or current_project.root_of(tx, family[0])


def _project_around(tx: Transaction, begun: Path) -> Path | None:
    """Return the folder in which a session began or, outside git, the nearest around it that is a project."""
    folder = folder_at(begun)
    if not folder.root.is_dir():
        return None
    if folder.is_repository or catalog.claimants(tx, [FOLDER + folder.root.as_posix()]):
        return folder.root
    around = (each for each in folder.root.parents if not holds_home(str(each)) and _is_a_project(tx, each))
    return next(around, folder.root)


def _is_a_project(tx: Transaction, folder: Path) -> bool:
    """Return whether a plain folder is a project in its own right, and is not only where repositories are kept."""
    alias = FOLDER + folder.as_posix()
    keys = catalog.claimants(tx, [alias]).get(alias, [])[-1:]
    aliases = catalog.aliases(tx, keys)
    if any(HISTORY + "own" in each for each in aliases) or any(catalog.projects(tx)[key].excluded for key in keys):
        return True
    with suppress(OSError):
        is_read = CHECKOUT + folder.as_posix() in aliases
        return is_read and not any(os.path.exists(f"{folder}/{each}/.git") for each in os.listdir(folder))
    return False
