"""`memory.projects`: list projects, merge two that are one, and keep one from being captured."""

from msgspec import Struct

from lorepath.errors import InputError, NotFoundError
from lorepath.model.events import ProjectChanged
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow
from lorepath.workspace import identity
from lorepath.workspace.workspace import Workspace


class Project(Struct, frozen=True, kw_only=True):
    name: str
    key: str
    current: bool
    excluded: bool
    items: int
    folders: tuple[str, ...]
    remotes: tuple[str, ...]
    sources: tuple[str, ...]
    """The paths that `ingest` reads again when it is given none."""


class Projects:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def merge(self, source: str, into: str | None = None) -> None:
        """Make `source` part of `into`, by default the current project. Every id stays as it is."""
        with self._workspace.write(register=into is None) as writer:
            projects = catalog.projects(writer.db)
            merged, target = (self._head(projects, name) for name in (source, into))
            if merged == target:
                raise InputError(f"'{source}' and '{target.name}' are one project already.")
            for key in identity.family_of(projects, merged):
                writer.record(key, ProjectChanged(key, projects[key].name, target.key))

    def exclude(self, name: str | None = None, *, excluded: bool = True) -> None:
        """Stop capturing a project, by default the current one. What is stored stays."""
        with self._workspace.write(register=name is None) as writer:
            project = self._head(catalog.projects(writer.db), name)
            writer.record(project.key, ProjectChanged(project.key, project.name, None, excluded))

    def _head(self, projects: dict[str, ProjectRow], name: str | None) -> ProjectRow:
        project = identity.named(projects, name or self._workspace.project)
        if project is None:
            raise NotFoundError(f"There is no project '{name}'. `lorepath project list` shows those there are.")
        return identity.head_of(projects, project)

    def list(self) -> list[Project]:
        with self._workspace.read(all_projects=True) as graph:
            projects = catalog.projects(graph.db)
            listed = []
            for project in (each for each in projects.values() if not each.merged_into):
                family = identity.family_of(projects, project)
                aliases = [alias for _, alias in catalog.aliases_of(graph.db, family)]
                folders = (
                    *identity.values(aliases, identity.FOLDER),
                    *identity.values(aliases, identity.CHECKOUT),
                )
                listed.append(
                    Project(
                        name=project.name,
                        key=project.key,
                        current=project.key in self._workspace.here.family,
                        excluded=project.excluded,
                        items=sum(tally.nodes for tally in graph.tallies(family).values()),
                        folders=tuple(dict.fromkeys(folders)),
                        remotes=tuple(identity.values(aliases, identity.REMOTE)),
                        sources=tuple(identity.values(aliases, identity.SOURCE)),
                    )
                )
            return listed
