"""`memory.projects`: list projects, merge two that are one, and keep one from being captured."""

import os

from msgspec import Struct

from lorepath.api.group import Group
from lorepath.core.errors import InputError, NotFoundError, StoreError
from lorepath.core.model.events import ProjectChanged
from lorepath.ingest import pauses
from lorepath.store import catalog
from lorepath.store.catalog import ProjectRow, excluded_since
from lorepath.store.duplicates import retire_duplicates
from lorepath.store.graph import Graph
from lorepath.workspace.projects import identity


class Project(Struct, frozen=True, kw_only=True):
    """One project, with the places that it is known by."""

    name: str
    key: str
    current: bool
    excluded: bool
    items: int
    folders: tuple[str, ...]
    """The project's folders, with those that still exist first."""
    remotes: tuple[str, ...]
    sources: tuple[str, ...]
    """The paths that `ingest` reads again when it is given none."""
    kept_local: bool = False
    """Whether `sync` is to send nothing of it."""


class Projects(Group):
    """The projects of a store."""

    def merge(self, source: str, into: str | None = None) -> None:
        """Make `source` part of `into`, by default the current project. What both had read is kept once."""
        target, merged = map(self._head, (into, source))
        if merged.key == target.key:
            raise InputError(f"'{source}' and '{target.name}' are one project already.")
        ended = self._switch_capture(merged, target.excluded)
        with self._workspace.write(register=False) as writer:
            projects = catalog.projects(writer)
            for key in identity.family_of(projects, merged):
                aliases = ended if key == merged.key else ()
                writer.record(key, ProjectChanged(key, projects[key].name, target.key, target.excluded, aliases))
            retire_duplicates(writer, target.key)

    def exclude(self, name: str | None = None, *, excluded: bool = True) -> None:
        """Stop capturing a project, by default the current one. What is said meanwhile is not read later either."""
        head = self._head(name)
        ended = self._switch_capture(head, excluded)
        with self._workspace.write(register=False) as writer:
            projects = catalog.projects(writer)
            for key in identity.family_of(projects, head):
                row, aliases = projects[key], ended if key == head.key else ()
                writer.record(key, ProjectChanged(key, row.name, row.merged_into, excluded, aliases))

    def keep_local(self, name: str | None = None, *, kept: bool = True) -> None:
        """Have `sync` send nothing more of a project, by default the current one. It is still captured and received."""
        head, alias = self._head(name), (identity.KEPT_LOCAL,)
        with self._workspace.write(register=False) as writer:
            projects = catalog.projects(writer)
            for row in map(projects.__getitem__, identity.family_of(projects, head)):
                gained, lost = (alias, ()) if kept else ((), alias)
                writer.record(row.key, ProjectChanged(row.key, row.name, row.merged_into, row.excluded, gained, lost))

    def _switch_capture(self, project: ProjectRow, excluded: bool) -> tuple[str, ...]:
        """Note what has been said so far, and return the alias for the span of an exclusion that now ends."""
        workspace, key = self._workspace, project.key
        if excluded == project.excluded:
            return ()
        since = workspace.store.ask(excluded_since, key) or workspace.now()
        if not (pauses.note_stop(workspace, key) if excluded else pauses.note_restart(workspace, key, since)):
            raise StoreError("That could not be saved. Check the permissions of Lorepath's data folder.")
        return () if excluded else (f"{pauses.EXCLUDED}{since}-{workspace.now()}",)

    def _head(self, name: str | None) -> ProjectRow:
        """Return the project of that name, or the current one, which is registered if it is new."""
        with self._workspace.write(register=name is None) as writer:
            projects = catalog.projects(writer)
        project = identity.named(projects, name or self._workspace.project)
        if project is None:
            raise NotFoundError(f"There is no project '{name}'. `lorepath project list` shows those there are.")
        return identity.head_of(projects, project)

    def _describe(self, graph: Graph, project: ProjectRow, family: list[str]) -> Project:
        aliases = catalog.aliases(graph, family)
        folders = identity.values(aliases, identity.FOLDER) + identity.values(aliases, identity.CHECKOUT)
        return Project(
            name=project.name,
            key=project.key,
            current=project.key in self._workspace.here.family,
            excluded=project.excluded,
            items=sum(tally.nodes for tally in graph.tallies(family).values()),
            folders=tuple(sorted(dict.fromkeys(folders), key=lambda folder: not os.path.isdir(folder))),
            remotes=tuple(identity.values(aliases, identity.REMOTE)),
            sources=tuple(identity.values(list(self._workspace.client.own(aliases)), identity.SOURCE)),
            kept_local=identity.KEPT_LOCAL in aliases,
        )

    def list(self) -> list[Project]:
        """Return every project of the store, by name. Merged projects count as one."""
        with self._workspace.read(all_projects=True) as graph:
            projects = catalog.projects(graph)
            heads = (each for each in projects.values() if not each.merged_into)
            return [self._describe(graph, each, identity.family_of(projects, each)) for each in heads]
