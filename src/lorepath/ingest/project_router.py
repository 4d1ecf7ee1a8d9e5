"""The choice of a project for a transcript's thread: the one that has it, unless the user now names another."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lorepath.core.model.data import ThreadData
from lorepath.core.model.provenance import thread_id
from lorepath.core.model.records import ThreadRecord
from lorepath.ingest.run import Run
from lorepath.store import catalog, tombstones
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Transaction
from lorepath.store.duplicates import retire_thread
from lorepath.store.rows import load, rows_where
from lorepath.workspace.projects import current_project, identity
from lorepath.workspace.projects.folders import Folder, folder_at
from lorepath.workspace.projects.identity import RepoIdentity
from lorepath.workspace.projects.removed_worktrees import RemovedWorktrees, is_namesake

UNASSIGNED = "unassigned"
NOWHERE = ""
"""The project of a thread that is not to be read."""
_PLACING_VERSION = "2"
"""Raise this version when a thread that was left out as another project's may now be this one's."""


class ThreadCopy(NamedTuple):
    """A thread as one project has, or had, it."""

    project: str
    thread: str
    present: bool = True
    sent: bool = False
    forgotten: bool = False
    copy: int = 0
    """The value of `ThreadRecord.copy`."""


class ThreadState(NamedTuple):
    """A thread's state: whether it is this project's, is stored, or was forgotten."""

    is_ours: bool
    is_stored: bool
    is_forgotten: bool


class Router:
    """The choice of a project for each thread that one ingest meets."""

    def __init__(self, run: Run, *, discovered: bool, everything: bool, asked: bool, sent: bool = False) -> None:
        """Set up routing. `discovered` is for history that nobody named; `everything` takes other projects' too.

        `asked` says that this very run was given the files, and `sent` that an earlier one named a project for them.
        """
        self._run = run
        self._discovered = discovered
        self._everything = everything or not discovered
        self._forced = sent or run.workspace.named_project is not None
        self.is_forced = self._forced and self._everything
        """True if the user has named the project for every thread."""
        self.insists = asked and run.workspace.named_project is not None
        """True if threads come to this project even when another has them."""
        self._known: dict[tuple[str | None, str | None, bool], str] = {}
        self.untraced: set[str] = set()
        """Folders that are gone and were left out, though they lay beside this project and began with its name."""
        self._origins: dict[tuple[str | None, ...], str | None] = {}
        self._found: dict[tuple[str | None, str | None], str] = {}
        self._occupants: dict[Folder, str | None] = {}
        self.default = NOWHERE if discovered else self._route(None, None, general=False)
        """The project of a thread that says nothing of where it belongs."""
        self.mode = f"{run.project}:{'named' if self.insists else 'found'}:{'history' if discovered else 'path'}"
        """The key for a cursor that cannot be shared, because each mode may send threads elsewhere."""
        excluded = [each.key for each in run.store.ask(catalog.projects).values() if each.excluded]
        self._excluded, self.leaves_some_out = excluded, not self._everything
        limited_to = [] if self._everything else [*run.here.family, "only", _PLACING_VERSION]
        self.signature = " ".join(excluded + limited_to)
        """The other facts that decide where threads go. A file is read again when they have changed."""

    def agrees(self, project: str, placed: bool) -> bool:
        """Return whether this router would leave a thread in the project that has it.

        `placed` says that the thread names its place.
        """
        if project in self._excluded:
            return False
        is_found = self._everything and not self.insists and (placed or self._discovered)
        return is_found or project in self._run.here.family

    def wants(self, thread: ThreadRecord) -> bool:
        """Forecast from where a thread began whether it will be read.

        Call this only on a router that `leaves_some_out`, since any other may make a project.
        """
        return bool(self._by_place(thread))

    def project_at(self, folder: str, *, even_if_other: bool = False) -> str:
        """Return the project for what an agent did in this folder. `even_if_other` is for one that is not excluded."""
        project = self._by_place(ThreadRecord(key="", cwd=folder))
        if project or not even_if_other:
            return project
        return self._register(identity.identify_working_folder(folder, None))

    def known_project(self, thread: ThreadRecord) -> str:
        """Return the project that the store has for the folder in which a thread began, if any."""
        if (key := (thread.cwd, thread.remote)) not in self._found:
            repo = identity.identify_working_folder(thread.cwd or "", thread.remote)
            with self._run.store.reading() as tx:
                found = _find(tx, catalog.projects(tx), repo)
            self._found[key] = found.key if found else ""
        return self._found[key]

    def began_in_repository(self, thread: ThreadRecord) -> bool:
        """Return whether a thread began in a repository that is there, or in a former folder or worktree of one."""
        cwd = self._origin_of(thread) or ""
        if cwd != thread.cwd or ("\0" not in cwd and Path(cwd).is_absolute() and folder_at(Path(cwd)).is_repository):
            return True
        return self.is_repository(self.known_project(thread))

    def is_repository(self, project: str) -> bool:
        return self._run.store.ask(current_project.is_repository, project)

    def is_excluded(self, project: str) -> bool:
        return bool(project) and self._head(project).excluded

    def are_one(self, project: str, other: str) -> bool:
        return self._head(project).key == self._head(other).key

    def _head(self, project: str) -> ProjectRow:
        projects = self._run.store.ask(catalog.projects)
        return identity.head_of(projects, projects.get(project, self._run.here.project))

    def home_of(self, thread: ThreadRecord) -> ThreadCopy | None:
        """Return the copy of a thread that is stored, or else one that was forgotten."""
        homes = [each for each in self._copies(thread.key, anywhere=True) if each.present or each.forgotten]
        return min(homes, key=lambda each: not each.present, default=None)

    def forecast(self, thread: ThreadRecord, file: Path) -> str:
        """Return the project that a thread has, or gets by the folder in which it began."""
        return self._choose(thread, file, self._copies(thread.key, anywhere=True))

    def standing(self, thread: ThreadRecord) -> ThreadState:
        """Return a thread's state. Like `wants`, this is only for a router that `leaves_some_out`."""
        homes = [each for each in self._copies(thread.key, anywhere=True) if each.present or each.forgotten]
        is_ours = homes[0].project in self._run.here.family if homes else self.wants(thread)
        is_stored = any(each.present for each in homes)
        return ThreadState(is_ours, is_stored, bool(homes) and not is_stored)

    def project_of(self, thread: ThreadRecord, file: Path, placed: str | None = None) -> str:
        """Return the project into which a thread is read. `placed` is one that its session's work has decided."""
        copies = self._copies(thread.key, anywhere=bool(thread.cwd or thread.general or self._discovered))
        if thread.copy and any(each.forgotten or (each.present and each.copy < thread.copy) for each in copies):
            return NOWHERE
        is_free = not any(each.forgotten or (each.present and each.sent) for each in copies)
        project = placed if placed == NOWHERE or (placed and is_free) else self._choose(thread, file, copies)
        for each in copies if project else ():
            is_astray = project == placed and each.project != project
            if each.present and (is_astray or each.copy > thread.copy):  # This reading takes its place.
                with self._run.batch() as writer:
                    retire_thread(writer, each.thread)
        return project

    def _choose(self, thread: ThreadRecord, file: Path, copies: list[ThreadCopy]) -> str:
        held = [each for each in copies if each.present]
        homes = held or [each for each in copies if each.forgotten]
        if homes and not self.insists:
            return self.if_wanted(homes[0].project)
        if not self._forced and (earlier := self._predecessor(thread.cwd, file)):
            return self.if_wanted(earlier)
        if not (project := self._by_place(thread)) or not homes:
            return project
        for each in (one for one in held if not one.sent and one.project not in self._run.here.family):
            self._take_from(each)
        return homes[0].project if not held or homes[0].project in self._run.here.family else project

    def _origin_of(self, thread: ThreadRecord) -> str | None:
        if (begun := (thread.cwd, thread.branch, thread.remote)) not in self._origins:
            self._origins[begun] = self._worktrees.origin(thread)
        return self._origins[begun]

    def _by_place(self, thread: ThreadRecord) -> str:
        cwd = self._origin_of(thread)
        key = (cwd, thread.remote, thread.general)
        if key not in self._known:
            self._known[key] = self._route(*key)
            if cwd and not self._known[key] and is_namesake(cwd, folder_at(self._run.here.root).main):
                self.untraced.add(cwd)
        return self._known[key]

    def present_project(self, thread: str, recorded: str) -> str:
        """Return a thread's project now. The `recorded` one is a cursor's, and the thread may have left it since."""
        copies = self._copies(thread, anywhere=True) if recorded else []
        if any(each.project == recorded and not each.present and not each.forgotten for each in copies):
            return next((self.if_wanted(each.project) for each in copies if each.present), recorded)
        return recorded

    def _copies(self, thread: str, *, anywhere: bool) -> list[ThreadCopy]:
        """Return a thread's copies, this project's first.

        The name of a thread that has no place of its own means nothing in other projects.
        """
        family = self._run.here.family
        with self._run.store.reading() as tx:
            projects = {thread_id(key, thread): key for key in (*family, *catalog.projects(tx))}
            stored = {each.id: each for each in load(tx, rows_where(tx, "id", projects))}
            forgotten = tombstones.marked_keys(tx, projects)
        return [
            ThreadCopy(holder, own, bool(found and not found.retired), data.sent, not found, data.copy)
            for own, project in projects.items()
            if (found := stored.get(own)) or own in forgotten
            for data in [ThreadData.of(found) if found else ThreadData()]
            for holder in [found.scope if found else project]
            if anywhere or holder in family or project in family
        ]

    @cached_property
    def _worktrees(self) -> RemovedWorktrees:
        with self._run.store.reading() as tx:
            folders = identity.values(catalog.aliases(tx, catalog.projects(tx)), identity.FOLDER)
        return RemovedWorktrees([folder_at(self._run.here.root).main, *map(Path, folders)])

    def _predecessor(self, cwd: str | None, file: Path) -> str | None:
        """Return the folder's earlier project, if the transcript was last written before its repository was made."""
        if not cwd or "\0" in cwd or not Path(cwd).is_absolute():
            return None
        folder, written = folder_at(Path(cwd)), file.stat().st_mtime_ns
        with self._run.store.reading() as tx:
            if identity.predecessor(tx, folder, None, written) is None:  # This needs no git.
                return None
            if folder not in self._occupants:
                found = _find(tx, catalog.projects(tx), identity.identify(folder, ask_git=True))
                self._occupants[folder] = found.key if found else None
            return identity.predecessor(tx, folder, self._occupants[folder], written)

    def if_wanted(self, project: str) -> str:
        excluded = self._run.store.ask(catalog.projects)[project].excluded
        return project if not excluded and (self._everything or project in self._run.here.family) else NOWHERE

    def _take_from(self, copy: ThreadCopy) -> None:
        with self._run.batch() as writer:
            retire_thread(writer, copy.thread)
            notice = f"Threads that had gone to project {catalog.projects(writer)[copy.project].name} were moved here."
        if notice not in self._run.report.notices:
            self._run.report.notices.append(notice)

    def _route(self, cwd: str | None, remote: str | None, general: bool) -> str:
        run = self._run
        current = NOWHERE if run.excluded else run.project
        named_without_place = not (cwd or general or self._discovered)
        if named_without_place or self.is_forced:
            return current
        repo = identity.identify_working_folder(cwd, remote) if cwd else None
        with run.store.reading() as tx:
            projects = catalog.projects(tx)
            found = _find(tx, projects, repo)
        if cwd and found and found.key in run.here.family:
            return current if self._forced or run.excluded else found.key
        if cwd and self._is_here(cwd, found):
            return current
        if not self._everything or (found and identity.head_of(projects, found).excluded):
            return NOWHERE
        return self._register(repo)

    def _register(self, repo: RepoIdentity | None) -> str:
        """Return the key of the project for a place, or for no place, which is made if there is none."""
        with self._run.batch() as writer:
            self._run.register(writer)
            projects = catalog.projects(writer)
            project = _find(writer, projects, repo)
            if project is None:
                project = identity.propose(projects, repo) if repo else identity.propose_named(projects, UNASSIGNED)
            self._run.workspace.register(writer, project, repo.aliases if repo else ())
        return project.key

    def _is_here(self, cwd: str, found: ProjectRow | None) -> bool:
        """Return whether a folder is in this project. Outside git a subfolder is, unless it was made a project."""
        if "\0" in cwd or not Path(cwd).is_absolute():
            return False
        folder, root = folder_at(Path(cwd)), self._run.here.root
        if root in (folder.root, folder.main):
            return True
        below = folder.root.is_relative_to(root) and not Path.home().is_relative_to(root)
        return below and found is None and not folder.is_repository


def _find(tx: Transaction, projects: dict[str, ProjectRow], repo: RepoIdentity | None) -> ProjectRow | None:
    return identity.find(tx, projects, repo) if repo else identity.named(projects, UNASSIGNED)
