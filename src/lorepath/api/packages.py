"""`memory.packages`: the life of a saved package, from activation to refresh."""

import builtins
from datetime import datetime
from typing import Any

from msgspec import Struct

from lorepath.api.group import Group, writes
from lorepath.core.errors import InputError, PolicyError
from lorepath.core.model.clock import to_datetime
from lorepath.core.model.data import EventData
from lorepath.core.model.items import MemoryNamespace
from lorepath.core.model.kinds import DELIVERY, Kind, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.model.packages import ContextActivation, ContextPackage
from lorepath.memories.conversation import thread_lookup
from lorepath.memories.conversation.live_thread import LiveThread, open_thread
from lorepath.recall import saved_packages
from lorepath.recall.recipes import build
from lorepath.recall.saved_packages import Change
from lorepath.store import threads
from lorepath.store.items import successors
from lorepath.workspace.checkout_state import checkout_stamp


class PackageSummary(Struct, frozen=True, kw_only=True):
    """A saved package in a list: its size, and whether its sources have changed."""

    id: str
    summary: str
    namespace: MemoryNamespace
    saved_at: datetime
    tokens: int
    items: int
    labels: tuple[str, ...]
    stale: bool
    changes: tuple[Change, ...]
    """The ways in which the package's sources have changed since it was saved."""
    superseded_by: str | None


class PackageDiff(Struct, frozen=True, kw_only=True):
    """A refreshed package, and how it differs from the one that it replaces."""

    package: ContextPackage
    previous: str
    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]
    diff: str
    """A unified diff of the two texts."""


class Packages(Group):
    """`memory.packages`: saved packages and their activations."""

    def show(self, id: str) -> ContextPackage:
        """Return a package as it was saved, less whatever has since been denied, forgotten or has expired."""
        return self._opened(self._stored(id))

    def changes(self, id: str) -> builtins.list[Change]:
        """Return how a package's sources have changed since it was saved."""
        content = saved_packages.content_of(self._stored(id))
        with saved_packages.reading(self._workspace, content.recipe) as graph:
            return saved_packages.changes(graph, content)

    @writes
    def refresh(self, id: str, *, sync: bool = True) -> PackageDiff:
        """Read changed sources, run the recipe again, and save the result in the old package's place."""
        import difflib

        old = self.show(id)
        if sync:
            from lorepath.api.ingest import read_sources

            read_sources(self._workspace)
        compiled = build(self._workspace, old.recipe)
        saved_packages.save(self._workspace, compiled, supersedes=old.id)
        new = compiled.package
        before, after = _shown(old), _shown(new)
        lines = difflib.unified_diff(old.text.splitlines(), new.text.splitlines(), old.id, new.id, n=1, lineterm="")
        return PackageDiff(
            package=new,
            previous=old.id,
            added=tuple(each for each in after if each not in before),
            removed=tuple(each for each in before if each not in after),
            changed=tuple(each for each in after if each in before and before[each] != after[each]),
            diff="\n".join(lines),
        )

    @writes
    def activate(self, id: str, *, thread: str | None = None, task: str | None = None) -> ContextActivation:
        """Give a package to a thread or a task. The result holds the text to put before the agent."""
        workspace, target = self._workspace, _target(thread, task)
        stored = self._refreshed_if_due(self._stored(id))
        recheck = workspace.blueprint.policy.activation_requires_recheck
        package = self._opened(stored, "activate", policy=recheck, freshness=recheck)
        if (most := workspace.blueprint.profile("package").activation_max_tokens) and package.tokens > most:
            raise PolicyError(
                f"The package has {package.tokens:,} tokens and the blueprint's activation_max_tokens is {most:,}. "
                "Save a smaller one."
            )
        with open_thread(workspace, target, create=True) as live:
            data = {"package": package.id, "items": [each.id for each in package.items], **_aside_data(live)}
            event_id = live.append(Kind.ACTIVATION, "tool", f"Activated package {package.id}", data=data, task=task)
            event = live.graph.resolve(event_id)
        return _activation(event, package, active=True)

    @writes
    def deactivate(self, id: str, *, thread: str | None = None, task: str | None = None) -> str:
        """Withdraw a package from a thread or a task, and return the id of that event."""
        target = _target(thread, task)
        given = [each.package_id for each in self.activations(thread=thread, task=task) if each.active]
        with open_thread(self._workspace, target) as live:
            # An activation may have refreshed the package, and then it is the successor that is active.
            wanted = [each.id for each in live.graph.starting_with(id.strip().lower())] or [id]
            for each in wanted:
                wanted += [newer.id for newer in successors(live.graph, [each]).get(each, ()) if newer.id not in wanted]
            active = next((each for each in wanted if each in given), None)
            if active is None:
                raise InputError(
                    f"Package {id} is not active there. `lorepath package list --thread {target}` shows what is."
                )
            data = {"package": active, **_aside_data(live)}
            return live.append(Kind.DEACTIVATION, "tool", f"Deactivated package {active}", data=data, task=task)

    def activations(self, *, thread: str | None = None, task: str | None = None) -> builtins.list[ContextActivation]:
        """Return what a thread or task has been told, in order, or with both, what the thread was told for the task."""
        workspace, target = self._workspace, _target(thread, task)
        with workspace.read() as graph:
            found = (
                thread_lookup.find(workspace, graph, target)
                if thread
                else thread_lookup.lookup(workspace, graph, target, exact=True)
            )
            events = threads.events(graph, found.id, kinds_with(DELIVERY)) if found else []
            left = graph.abandoned(events)
        last_words = {EventData.of(each).package: each for each in events if each.id not in left}
        active = {each.id for each in last_words.values() if not self._has_lapsed(each)}
        return [
            _activation(each, self._delivered_package(each), active=each.id in active)
            for each in events
            if each.node.kind == Kind.ACTIVATION and task in (None, each.node.task)
        ]

    def list(self) -> builtins.list[PackageSummary]:
        """Return the saved packages, the newest first."""
        with self._workspace.read() as graph:
            nodes = sorted(graph.of_kind(Kind.PACKAGE), key=lambda each: each.recency)
            newer = successors(graph, [each.id for each in nodes])
        return [self._summary(each, newer[each.id][0].id if each.id in newer else None) for each in nodes]

    def _summary(self, stored: Stored, superseded_by: str | None) -> PackageSummary:
        package, changes = self.show(stored.id), self.changes(stored.id)
        return PackageSummary(
            id=stored.id,
            summary=package.summary,
            namespace=package.namespace,
            saved_at=to_datetime(stored.node.occurred_at or stored.recorded_at),
            tokens=package.tokens,
            items=len(package.items),
            labels=package.labels,
            stale=bool(changes),
            changes=tuple(changes),
            superseded_by=superseded_by,
        )

    def _stored(self, id: str) -> Stored:
        with self._workspace.read() as graph:
            return graph.resolve(id, Kind.PACKAGE)

    def _opened(self, stored: Stored, action: str = "read", **checks: Any) -> ContextPackage:
        with saved_packages.reading(self._workspace, saved_packages.content_of(stored).recipe, action) as graph:
            return saved_packages.opened(graph, stored, **checks)

    def _delivered_package(self, event: Stored) -> ContextPackage | None:
        with self._workspace.read() as graph:
            stored = graph.one(EventData.of(event).package)
        return self._opened(stored, only=EventData.of(event).items) if stored else None

    def _has_lapsed(self, event: Stored) -> bool:
        lapse = self._workspace.blueprint.profile("package").reauthorize_after
        return lapse is not None and self._workspace.now() - event.recorded_at > lapse

    def _refreshed_if_due(self, stored: Stored) -> Stored:
        workspace = self._workspace
        if all(each.refresh == "manual" for each in workspace.blueprint.profiles.values()):
            return stored
        if saved_packages.content_of(stored).snapshot == checkout_stamp(workspace.here.root):
            return stored
        return self._stored(self.refresh(stored.id).package.id)


def _shown(package: ContextPackage) -> dict[str, tuple[object, ...]]:
    return {each.id: (each.text, each.status, each.stale) for each in package.items}


def _aside_data(live: LiveThread) -> dict[str, Any]:
    """Return the data that puts an event beside the path, if the thread was read from a transcript.

    A transcript's next event will follow its last, so an event put between them would become a false branch.
    """
    return {"aside": True} if live.thread.node.source else {}


def _target(thread: str | None, task: str | None) -> str:
    """Return the thread's name. A task with no thread gets its own, so that its activations lie on a path too."""
    if not (thread or task):
        raise InputError("Say for which thread or task, with --thread or --task.")
    return thread or f"task:{task}"


def _activation(event: Stored, package: ContextPackage | None, *, active: bool) -> ContextActivation:
    node = event.node
    return ContextActivation(
        id=node.id,
        package_id=EventData.of(node).package,
        thread=node.thread or "",
        task=node.task,
        active=active,
        activated_at=to_datetime(event.recorded_at),
        item_ids=EventData.of(node).items,
        package=package,
    )
