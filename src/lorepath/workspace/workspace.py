"""A workspace opens each read or write of the store for a caller, under the blueprints in force."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from lorepath.core.model.clock import Moment, moment
from lorepath.core.model.scopes import project_of
from lorepath.core.secrets.redaction import redact
from lorepath.store import catalog
from lorepath.store.graph import Graph, Tally
from lorepath.store.store import Store, connect
from lorepath.store.writer import Writer
from lorepath.workspace import hook_runs, limits, views
from lorepath.workspace.blueprint.fields import Blueprint
from lorepath.workspace.blueprints_in_force import BlueprintsInForce
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity
from lorepath.workspace.settings import Settings

BlueprintsFor = Callable[[Caller], BlueprintsInForce]


class Workspace(Caller):
    """A caller that can open reads and writes, under the blueprints in force."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        project: str | None,
        cwd: Path,
        channel: str,
        clock: Callable[[], int],
        blueprints_for: BlueprintsFor,
    ) -> None:
        super().__init__(store, settings, project, cwd, channel, clock)
        self.blueprints, self._blueprints_for = blueprints_for(self), blueprints_for
        self.shell_folder = cwd
        """The folder from which a running agent's calls count. It differs from `cwd` only after `serving`."""
        self.is_crowded = False
        """Whether a write has passed a limit whose answer is to evict. The API makes room when its call ends."""

    @property
    def blueprint(self) -> Blueprint:
        return self.blueprints.layers.project

    def under(self, blueprint: Path) -> Self:
        """Return the same workspace as another blueprint would govern it."""
        return self._again(self.channel, partial(BlueprintsInForce, given=blueprint))

    def on_channel(self, channel: str) -> Self:
        """Return the same workspace as policy would treat it on another channel."""
        return self._again(channel, self._blueprints_for)

    def serving(self, folder: Path) -> Self:
        """Return the workspace of another folder's project, for an agent whose shell stays where it is."""
        other = self._again(self.channel, self._blueprints_for, folder)
        other.shell_folder = self.shell_folder
        return other

    def _again(self, channel: str, blueprints_for: BlueprintsFor, folder: Path | None = None) -> Self:
        cwd = folder or self.cwd
        return type(self)(self.store, self.settings, self.named_project, cwd, channel, self.now, blueprints_for)

    @contextmanager
    def read(
        self,
        *,
        all_projects: bool = False,
        as_of: Moment | None = None,
        known_at: Moment | None = None,
        action: str = "read",
        governed: bool = True,
    ) -> Iterator[Graph]:
        """Yield a graph over one snapshot. Only upkeep, which shows no text, reads without policy and retention."""
        then, known = (None if each is None else moment(each, end_of_day=True) for each in (as_of, known_at))
        started, options = time.perf_counter(), views.ReadOptions(all_projects, then, known, action, governed)
        with self.store.reading() as snapshot:
            self._notice_new_repository()
            view, derived = views.view_for(snapshot, self.blueprints, options)
            graph = Graph(snapshot, view, derived, self.store.lasting_cache)
            yield graph
            self.blueprints.observe("read", graph.memories_read, action=action, ms=_since(started))

    @contextmanager
    def write(self, *, register: bool = True) -> Iterator[Writer]:
        """Yield a writer for one transaction, and register the current project unless the write is not about it."""
        started = time.perf_counter()
        with self.store.writing() as log:
            self._notice_new_repository()
            self.blueprints.require_engine()
            writer = Writer(log, self.owner, self.channel, self.now(), self._retentions)
            if register:
                here = self.here
                self.register(writer, here.project, here.repo.aliases if here.repo else ())
            yield writer
            crowded = limits.enforce(self.blueprints, writer.grown, self._tallies)
        if writer.grown or writer.changes:
            hook_runs.note_write()
        if writer.grown:
            memories = {memory for _, memory in writer.grown}
            self.blueprints.observe("write", memories, changes=dict(+writer.changes), ms=_since(started))
        self.is_crowded |= crowded

    def identify_afresh(self) -> None:
        """Ask git which project this is, and note any new remote or first commit. Reads seldom ask."""
        with self.store.reading() as snapshot:
            self._notice_new_repository()
            here = self._locate(ask_git=True)
            claimants = catalog.claimants(snapshot, map(redact, here.repo.aliases)) if here.repo else {}
        known = sum(here.project.key in keys for keys in claimants.values())
        if here.repo and known < len(here.repo.aliases):
            with self.write(register=False) as writer:
                projects = catalog.projects(writer)
                found = identity.find(writer, projects, here.repo)
                self.register(writer, found or identity.propose(projects, here.repo), here.repo.aliases)

    def _tallies(self, project: str | None) -> dict[str, Tally]:
        is_current = project in self.here.family
        with self.read(all_projects=project is not None and not is_current, governed=False) as graph:
            return graph.tallies(self.here.family if is_current else [project])

    def _retentions(self, scope: str) -> dict[str, int]:
        profiles = self.blueprints.layers_of(project_of(scope)).project.profiles
        return {name: each.retention for name, each in profiles.items() if each.retention}


def open_workspace(
    address: str,
    settings: Settings,
    *,
    project: str | None,
    blueprint: Path | None,
    cwd: Path,
    channel: str,
    clock: Callable[[], int],
    wait_seconds: float,
) -> Workspace:
    """Return a workspace with a connection of its own, which `workspace.store.close` releases."""
    store, blueprints_for = Store(connect(address, wait_seconds), address), partial(BlueprintsInForce, given=blueprint)
    return Workspace(store, settings, project, cwd, channel, clock, blueprints_for)


def _since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 3)
