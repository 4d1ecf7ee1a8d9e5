"""One read or one write of the store, for a caller, under the blueprints in force."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lorepath.core.model.clock import Moment, moment
from lorepath.core.model.items import Item
from lorepath.core.model.scopes import project_of
from lorepath.core.secrets.redaction import redact
from lorepath.store import catalog
from lorepath.store.graph import Graph, Tally
from lorepath.store.writer import Writer
from lorepath.workspace import limits, views
from lorepath.workspace.blueprint.fields import Blueprint
from lorepath.workspace.blueprints_in_force import BlueprintsInForce
from lorepath.workspace.caller import Caller
from lorepath.workspace.projects import identity


class Workspace(Caller):
    """A caller that can open reads and writes. `Memory` supplies the three things that it needs from above."""

    blueprints: BlueprintsInForce
    make_room: Callable[[], object]  # Called after a write that passed a limit whose answer is to evict.
    mark_stale: Callable[[Graph, list[Item]], list[Item]]

    @property
    def blueprint(self) -> Blueprint:
        return self.blueprints.layers.project

    def under(self, blueprint: Path) -> "Workspace":
        """The same, were it governed by another blueprint."""
        other = copy.copy(self)
        other.blueprints = BlueprintsInForce(other, blueprint)
        return other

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
        """One snapshot. Only upkeep, which shows no text, reads it ungoverned by policy and retention."""
        then, known = (None if each is None else moment(each, end_of_day=True) for each in (as_of, known_at))
        started, options = time.perf_counter(), views.ReadOptions(all_projects, then, known, action, governed)
        with self.store.reading() as snapshot:
            self._notice_new_repository()
            view, derived = views.view_for(snapshot, self.blueprints, options)
            graph = Graph(snapshot, view, derived, self.store.lasting_cache)
            graph.mark_stale = self.mark_stale
            yield graph
            self.blueprints.observe("read", graph.memories_read, action=action, ms=_since(started))

    @contextmanager
    def write(self, *, register: bool = True) -> Iterator[Writer]:
        """One transaction. The current project is registered in it, unless the write is not about it."""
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
        if writer.grown:
            memories = {memory for _, memory in writer.grown}
            self.blueprints.observe("write", memories, changes=dict(+writer.changes), ms=_since(started))
        if crowded:
            self.make_room()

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


def _since(started: float) -> float:
    return round((time.perf_counter() - started) * 1000, 3)
