"""Splitting a project that has turned out to be several: clones of a template, or folders in a home of dotfiles.

The folders part in one transaction, which leaves a note. The threads then follow one at a time until the note is done.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from lorepath.core.errors import BlueprintError, ReadError
from lorepath.core.model.data import ThreadData
from lorepath.core.model.events import ProjectChanged
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind
from lorepath.core.model.scopes import personal_scope
from lorepath.ingest import deriver_loop
from lorepath.ingest.run import Run
from lorepath.ingest.session_moves import ThreadMover, threads_of
from lorepath.ingest.thread_origins import ThreadOrigins
from lorepath.readers.git_program import output
from lorepath.store import catalog, erasure, file_words, tombstones
from lorepath.store.catalog import ProjectRow
from lorepath.store.rows import load
from lorepath.store.schema import get_meta, meta_under, set_meta
from lorepath.store.writer import Writer
from lorepath.workspace.caller import Caller
from lorepath.workspace.ignored_paths import EXCLUDE
from lorepath.workspace.projects import identity
from lorepath.workspace.projects.clones import Clone, clone_at, grouped
from lorepath.workspace.projects.folders import folder_at, holds_home, made_at
from lorepath.workspace.projects.identity import CHECKOUT, FOLDER, HISTORY, REMOTE, REPOSITORY_ID, SOURCE, RepoIdentity
from lorepath.workspace.projects.removed_worktrees import RemovedWorktrees
from lorepath.workspace.workspace import Workspace

_NOTE, _DONE = "split:", "[]"
"""A project's note lists the folders whose threads have yet to leave it."""


def split_projects(workspace: Workspace, *, everywhere: bool) -> list[str]:
    """Part the folders that do not belong together, in this project or in all, and return what to tell the user."""
    with workspace.store.reading() as tx:
        projects = catalog.projects(tx)
        standing = {
            key: identity.repositories(tx, key) for key in projects if everywhere or key in workspace.here.family
        }
        homes = {
            key: root
            for key, roots in standing.items()
            for root in roots
            if holds_home(str(root)) and not get_meta(tx, _note(workspace, key))
        }
    notices = []
    for key, root in homes.items():
        with workspace.write(register=False) as writer:
            set_meta(writer, _note(workspace, key), json.dumps([str(root)]))
    for key, roots in standing.items():
        groups = grouped(map(clone_at, roots)) if len(roots) > 1 else []
        for number, group in enumerate(groups[1:], 2):
            name = _part(workspace, key, group, [*groups[0], *(each for later in groups[number:] for each in later)])
            notices.append(
                f"{group[0].root} shares no remote with project {projects[key].name}, and is now project {name}. "
                f"If they are one, run `lorepath project merge {name}` in {groups[0][0].root}."
            )
    return notices


def move_threads(run: Run) -> None:
    """Take the threads of the folders that have parted to their own projects, for as long as the run has time."""
    workspace = run.workspace
    for key, note in workspace.store.ask(meta_under, _note(workspace, "")).items():
        if note != _DONE and _move_threads(run, key, list(map(Path, json.loads(note)))):
            with workspace.write(register=False) as writer:
                if get_meta(writer, _note(workspace, key)) == note:
                    set_meta(writer, _note(workspace, key), _DONE)


def _note(caller: Caller, project: str) -> str:
    return caller.client.key(_NOTE) + project


def _part(workspace: Workspace, key: str, leaving: list[Clone], staying: list[Clone]) -> str:
    """Make these clones a project of their own, and return its name."""
    repos = [identity.identify(folder_at(each.root), ask_git=True) for each in leaving]
    commits = _commits(leaving) - kept if (kept := _commits(staying)) else set()
    with workspace.write(register=False) as writer:
        projects, aliases = catalog.projects(writer), catalog.aliases(writer, [key])
        if REPOSITORY_ID + str(repos[0].repository_id) not in aliases:  # Another process was first.
            return (identity.find(writer, projects, repos[0]) or projects[key]).name
        marks, folders = _places_of(leaving, aliases)
        own = workspace.client.own(aliases)
        taken = [*marks, *(kind + each for each in folders for kind in (FOLDER, CHECKOUT) if kind + each in aliases)]
        taken += [
            own[SOURCE + path]
            for path in identity.values(list(own), SOURCE)
            if any(Path(path).is_relative_to(each) for each in folders)
        ]
        remotes = {address for each in leaving for address in (*each.remotes, each.source) if address}
        remotes -= {address for each in staying for address in each.remotes}
        old, new = projects[key], _heir(workspace, writer, projects[key], repos[0])
        workspace.register(writer, new, [*taken, *(alias for repo in repos for alias in repo.aliases)])
        dropped = (*taken, *sorted(REMOTE + each for each in remotes))
        writer.record(key, ProjectChanged(key, old.name, old.merged_into, old.excluded, dropped=dropped))
        _retire_checkouts(workspace, writer, key, folders, commits)
        note = _note(workspace, key)
        set_meta(writer, note, json.dumps([*json.loads(get_meta(writer, note, _DONE)), *folders]))
    return new.name


def _places_of(clones: list[Clone], aliases: list[str]) -> tuple[list[str], list[str]]:
    """Return the clones' repository ids and folders, including their worktrees and the folders they moved from."""
    roots, known = [each.root for each in clones], identity.values(aliases, FOLDER)
    made_times = [made_at(folder_at(root)) for root in roots]
    marks = {
        mark: path
        for path in known
        for made in made_times
        if (mark := REPOSITORY_ID + make_id(path, made)) in aliases and (Path(path) in roots or not os.path.isdir(path))
    }
    return list(marks), [path for path in known if path in marks.values() or folder_at(Path(path)).main in roots]


def _commits(clones: Iterable[Clone]) -> set[str]:
    with suppress(ReadError):
        return {line for each in clones for line in output(each.root, "rev-list", "--all", "--reflog", separator=b"\n")}
    return set()


def _retire_checkouts(caller: Caller, writer: Writer, key: str, folders: list[str], commits: set[str]) -> None:
    """Retire the documents and commits that only these folders have. Their new project reads them for itself."""
    checkouts = {caller.checkout_id(key, each) for each in folders}
    rows = [row for row in erasure.rows_in_scopes(writer, [key]) if row.ended_at is None]
    stored = erasure.loaded(writer, [row for row in rows if row.kind == Kind.COMMIT])
    theirs = {each.id for each in stored if each.node.ref in commits}
    writer.retire([row for row in rows if row.checkout in checkouts or row.id in theirs], at=0)
    file_words.drop(writer, checkouts)
    places = caller.client.own(catalog.cursors(writer, [key]))
    documents, logs = tuple(f"document:{each}:" for each in checkouts), {f"git:{key}:{each}" for each in folders}
    catalog.drop_cursors(writer, [places[each] for each in places if each.startswith(documents) or each in logs])


def _heir(caller: Caller, writer: Writer, old: ProjectRow, repo: RepoIdentity) -> ProjectRow:
    """Register a project for a place that was part of another, with all that the user had ruled out there."""
    new = replace(identity.propose(catalog.projects(writer), repo), excluded=old.excluded)
    own = caller.client.own(catalog.aliases(writer, [old.key]))
    caller.register(writer, new, [*repo.aliases, *(own[n] for n in own if n.startswith((HISTORY, EXCLUDE)))])
    if tombstones.salts(writer):  # What was forgotten stays out of all the projects that have shared a checkout.
        for each in (old, new):
            caller.register(writer, each, [f"former-{CHECKOUT}{repo.folders[-1]}"])
    for source, target in ((old.key, new.key), (personal_scope(each.key, writer.owner) for each in (old, new))):
        rows = erasure.rows_in_scopes(writer, [source], (Kind.DISMISSAL, Kind.VERDICT))
        verdicts = load(writer, [row for row in rows if row.ended_at is None])
        writer.put(target, [replace(each.node, id=make_id(each.id, target)) for each in verdicts])
    return new


def _move_threads(run: Run, key: str, folders: list[Path]) -> bool:
    """Move the threads that began in these folders out of a project, and return whether there was time for all."""
    workspace, moved = run.workspace, dict[str, int]()
    with workspace.store.reading() as tx:
        waiting = threads_of(tx, key, workspace.owner)
        known = [*folders, *map(Path, identity.values(catalog.aliases(tx, [key]), FOLDER))]
    origins, worktrees, mover = ThreadOrigins(known), RemovedWorktrees(known), ThreadMover(run)
    identify = cache(identity.identify_working_folder)
    while waiting and run.seconds_left > 0:
        thread = waiting.pop()
        file = mover.file_of(thread)
        record = None if ThreadData.of(thread).sent else workspace.store.ask(origins.of, thread, file)
        if not (record and (cwd := worktrees.origin(record)) and "\0" not in cwd):
            continue
        repo = identify(cwd, None)
        if not any(Path(place).is_relative_to(each) for place in repo.folders for each in folders):
            continue
        with workspace.write(register=False) as writer:
            if (new := _destination(workspace, writer, key, repo)) and mover.move(writer, thread, key, new):
                moved[new] = moved.get(new, 0) + 1
    projects = workspace.store.ask(catalog.projects)
    for project in (key, *moved) if moved else ():
        with suppress(BlueprintError):  # Another project's broken blueprint only puts this off.
            deriver_loop.catch_up(workspace, project, 0, run.progress, backfill=not run.on_hook)
    if moved:
        targets = ", ".join(sorted(projects[each].name for each in moved))
        run.report.notices.append(
            f"Sessions that project {projects[key].name} held for other folders were moved to {targets}. "
            "What was recorded outside a session stays where it was."
        )
    return not waiting


def _destination(caller: Caller, writer: Writer, key: str, repo: RepoIdentity) -> str | None:
    """Return the project of a thread's folder, which is made if there is none, unless the thread is in it already."""
    projects = catalog.projects(writer)
    found = identity.find(writer, projects, repo) or _heir(caller, writer, projects[key], repo)
    return None if found.key in identity.family_of(projects, projects[key]) else found.key
