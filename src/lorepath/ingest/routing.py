"""Which project a transcript's thread belongs to."""

from pathlib import Path

from lorepath.ingest.run import Run
from lorepath.model.records import ThreadRecord
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.store.database import Database
from lorepath.workspace import identity
from lorepath.workspace.folders import folder_at
from lorepath.workspace.identity import Traits

UNASSIGNED = "unassigned"
NOWHERE = ""
"""The project of a thread that is not to be read."""


class Router:
    def __init__(self, run: Run, *, discovered: bool, everything: bool) -> None:
        """`discovered` is for history that nobody named, of which `everything` takes other projects' too."""
        self._run = run
        self._discovered = discovered
        self._everything = everything or not discovered
        self._forced = run.workspace.named_project is not None
        self._known: dict[tuple[str | None, str | None, bool], str] = {}
        self.default = NOWHERE if discovered else self._route(None, None, general=False)
        """The project of a thread that says nothing of where it belongs."""
        self.mode = f"{run.project}:{'named' if self._forced else 'found'}:{'history' if discovered else 'path'}"
        """Each mode has its own cursor for a file, because each may send its threads elsewhere."""
        with run.workspace.store.reading() as db:
            excluded = [each.key for each in catalog.projects(db).values() if each.excluded]
        limited_to = [] if self._everything else [*run.here.family, "only"]
        self.signature = " ".join(excluded + limited_to)
        """Whatever else decides where threads go. A file is read again when this has changed."""

    def project_of(self, thread: ThreadRecord) -> str:
        key = (thread.cwd, thread.remote, thread.general)
        if key not in self._known:
            self._known[key] = self._route(*key)
        return self._known[key]

    def _route(self, cwd: str | None, remote: str | None, general: bool) -> str:
        run = self._run
        current = NOWHERE if run.excluded else run.project
        named_without_place = not (cwd or general or self._discovered)
        if named_without_place or (self._forced and self._everything):
            return current
        traits = identity.traits_of_working_folder(cwd, remote) if cwd else None
        with run.workspace.store.reading() as db:
            projects = catalog.projects(db)
            found = _find(db, projects, traits)
        if cwd and found and found.key in run.here.family:
            return current if self._forced or run.excluded else found.key
        if cwd and self._is_here(cwd, found):
            return current
        if not self._everything or (found and identity.head_of(projects, found).excluded):
            return NOWHERE
        return self._register(traits)

    def _register(self, traits: Traits | None) -> str:
        """The key of the project for a place, or for no place, which is made if there is none."""
        with self._run.batch() as writer:
            self._run.register(writer)
            projects = catalog.projects(writer.db)
            project = _find(writer.db, projects, traits)
            if project is None:
                project = identity.propose(projects, traits) if traits else identity.propose_named(projects, UNASSIGNED)
            self._run.workspace.register(writer, project, traits.aliases if traits else ())
        return project.key

    def _is_here(self, cwd: str, found: ProjectRow | None) -> bool:
        """Outside git a subfolder is no project of its own, unless it has been made one."""
        if "\0" in cwd or not Path(cwd).is_absolute():
            return False
        folder, root = folder_at(Path(cwd)), self._run.here.root
        if root in (folder.root, folder.main):
            return True
        below = folder.root.is_relative_to(root) and not Path.home().is_relative_to(root)
        return below and found is None and not folder.is_repository


def _find(db: Database, projects: dict[str, ProjectRow], traits: Traits | None) -> ProjectRow | None:
    return identity.find(db, projects, traits) if traits else identity.named(projects, UNASSIGNED)
