"""Which project a transcript's thread belongs to."""

from pathlib import Path

from lorepath.ingest.run import Run
from lorepath.model.records import ThreadRecord
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.workspace import identity
from lorepath.workspace.folders import folder_at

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
        self.default = self._route(None, None, general=False) if not discovered else NOWHERE
        with run.workspace.store.reading() as db:
            excluded = [each.key for each in catalog.projects(db).values() if each.excluded]
        # Whatever could send a thread elsewhere is part of this, so that a file is then read again.
        self.signature = " ".join((*excluded, *(() if self._everything else (*run.here.family, "only"))))
        self.mode = f"{run.project}:{'named' if self._forced else 'found'}:{'history' if discovered else 'path'}"

    def project_of(self, thread: ThreadRecord) -> str:
        key = (thread.cwd, thread.remote, thread.general)
        if key not in self._known:
            self._known[key] = self._route(*key)
        return self._known[key]

    def _route(self, cwd: str | None, remote: str | None, general: bool) -> str:
        run, here = self._run, self._run.here
        if self._everything and (self._forced or not (cwd or general or self._discovered)):
            return NOWHERE if here.project.excluded else run.project
        traits = identity.traits_of_working_folder(cwd, remote) if cwd else None
        with run.workspace.store.reading() as db:
            projects = catalog.projects(db)
            found = identity.find(db, projects, traits) if traits else identity.named(projects, UNASSIGNED)
        if cwd and ((found and found.key in here.family) or self._is_here(cwd, found)):
            return NOWHERE if here.project.excluded else found.key if found and not self._forced else run.project
        if not self._everything or (found and identity.head_of(projects, found).excluded):
            return NOWHERE
        with run.batch() as writer:
            run.register(writer)
            projects = catalog.projects(writer.db)
            found = identity.find(writer.db, projects, traits) if traits else identity.named(projects, UNASSIGNED)
            fresh = identity.propose(projects, traits) if traits else identity.propose_named(projects, UNASSIGNED)
            run.workspace.register(writer, found or fresh, traits.aliases if traits else ())
        return (found or fresh).key

    def _is_here(self, cwd: str, found: ProjectRow | None) -> bool:
        """Outside git a subfolder is no project of its own, unless it has been made one."""
        if "\0" in cwd or not Path(cwd).is_absolute():
            return False
        folder, root = folder_at(Path(cwd)), self._run.here.root
        if root in (folder.root, folder.main):
            return True
        below = folder.root.is_relative_to(root) and not Path.home().is_relative_to(root)
        return below and found is None and not folder.is_repository
