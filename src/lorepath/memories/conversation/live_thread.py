"""This module writes to a thread as it happens: events, facts, and moves of the live path."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec import Struct

from lorepath.core.arguments import one_of
from lorepath.core.errors import InputError
from lorepath.core.model.data import EventData
from lorepath.core.model.events import Switched
from lorepath.core.model.ids import fresh_id
from lorepath.core.model.kinds import EVENT_KINDS, FACT_CHANGE, Kind, kinds_with
from lorepath.core.model.nodes import ABANDONED, Link, Node, Stored
from lorepath.core.model.provenance import event_id, thread_id
from lorepath.core.model.thread_tree import MERGED
from lorepath.memories.conversation import facts, thread_lookup
from lorepath.store import threads
from lorepath.store.graph import Graph
from lorepath.store.writer import Writer
from lorepath.workspace.caller import Caller
from lorepath.workspace.workspace import Workspace


class Conflict(Struct, frozen=True):
    """A fact that two branches changed differently. None means that it was retracted."""

    key: str
    ours: str | None
    theirs: str | None


class MergeResult(Struct, frozen=True, kw_only=True):
    """The result of merging a branch into the live path."""

    merged: bool
    """False when there are conflicts without a resolution. Nothing was written then."""
    id: str | None = None
    adopted: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()


class LiveThread:
    """A thread that is open for writing, within one transaction."""

    def __init__(self, workspace: Workspace, writer: Writer, graph: Graph, thread: Stored) -> None:
        self._workspace, self.writer = workspace, writer
        self.graph, self.thread = graph, thread
        self.written: list[Node] = []

    @property
    def leaf(self) -> str | None:
        self.writer.log.flush()
        return threads.leaf_of(self.graph, self.thread.id)

    def event(self, prefix: str) -> Stored:
        found = self.graph.resolve(prefix, *EVENT_KINDS)
        if found.node.thread != self.thread.id:
            raise InputError(f"Event {found.id} is in thread {found.node.thread}, not in {self.thread.id}.")
        return found

    def append(self, kind: str, origin: str, text: str = "", **fields: Any) -> str:
        """Add an event to the end of the live path, or under a given `parent`. A repeated `ref` adds nothing."""
        scope, ref = self.thread.scope, fields.get("ref")
        own_id = event_id(scope, f"{self.thread.id}:{ref}") if ref else fresh_id()
        if not (ref and self.writer.current([own_id])):
            fields = {"parent": self.leaf, "occurred_at": self.writer.now, **fields}
            node = Node(id=own_id, kind=kind, origin=origin, text=text, thread=self.thread.id, **fields)
            self.written += self.writer.put(scope, [node])
        return own_id

    def turn_to(self, parent: str | None, change: str, note: str | None, *links: Link) -> str:
        return self.append(
            Kind.TRANSITION,
            self._workspace.origin,
            note or "",
            parent=parent,
            data={"change": change},
            links=links,
        )

    def switch(self, event: Stored) -> str:
        if (event.step or 0) >= 0:
            raise InputError(f"Event {event.id} is on the live path already. To go back to it, branch from it.")
        self.writer.record(self.thread.scope, Switched(self.thread.id, event.id))
        return self.turn_to(self.leaf, "switch", None)

    def abandon(self, start: Stored | None, reason: str | None) -> str:
        """Abandon the live path from an event on, or else from the last point at which it branched."""
        if start is not None:
            if (start.step or 0) < 0:
                raise InputError(f"Event {start.id} is off the live path already.")
            return self.turn_to(start.node.parent, "abandon", reason)
        positions = threads.skeleton(self.graph, self.thread.id)
        forks = {each.parent for each in positions if each.step == ABANDONED}
        transitions = threads.live_events(self.graph, self.thread.id, [Kind.TRANSITION])
        changes = {each.id: EventData.of(each).change for each in transitions}
        # The mark of an earlier abandonment is no new attempt. Giving up again means the branch around it.
        starts = [
            each
            for each in positions
            if each.step >= 0
            and changes.get(each.id) != "abandon"
            and (each.parent in forks or changes.get(each.id) == "branch")
        ]
        if not starts:
            raise InputError("The live path is not on a branch. Name the first event to abandon.")
        return self.turn_to(max(starts, key=lambda each: each.step).parent, "abandon", reason)

    def set_fact(self, key: str, value: str | None, labels: Sequence[str] = ()) -> str:
        """Assert a value, in place of any earlier one, or retract it with None."""
        key = " ".join(key.split())
        self.writer.log.flush()
        before = facts.asserted(thread_lookup.live(self.graph, self.thread.id, kinds_with(FACT_CHANGE))).get(key)
        if not key:
            raise InputError("A fact needs a key.")
        if value is None and before is None:
            raise InputError(f"There is no asserted fact {key!r}. `lorepath thread facts` lists them.")
        links = (Link("supersedes", before.id),) if before else ()
        kind, text = (
            (Kind.RETRACTION, f"{key} no longer holds") if value is None else (Kind.ASSERTION, f"{key}: {value}")
        )
        return self.append(kind, self._workspace.origin, text, data={"key": key}, links=links, labels=tuple(labels))

    def merge(self, other: str, resolve: Mapping[str, str]) -> MergeResult:
        """Take over what another path established since the two parted."""
        ours = thread_lookup.ancestry(self.graph, self.leaf) if self.leaf else []
        theirs = thread_lookup.ancestry(self.graph, other)
        shared = set(ours).intersection(theirs)
        if other in shared or threads.place_of(self.graph, other) == (self.thread.id, MERGED):
            raise InputError(f"{other} is part of the live path already, so there is nothing to merge.")
        our_events, their_events = (thread_lookup.along(self.graph, ids, facts.KINDS) for ids in (ours, theirs))
        base = _values([each for each in our_events if each.id in shared])
        mine, yours = _values(our_events), _values(their_events)
        changed = sorted(key for key in {*base, *yours} if yours.get(key) not in (base.get(key), mine.get(key)))
        conflicts = [Conflict(key, mine.get(key), yours.get(key)) for key in changed if mine.get(key) != base.get(key)]
        sides = {key: one_of("side", side, ("ours", "theirs")) for key, side in resolve.items()}
        if (usual := self._workspace.blueprint.profile("conversation").merge_policy) != "report":
            sides = {each.key: usual for each in conflicts} | sides
        if any(each.key not in sides for each in conflicts):
            return MergeResult(merged=False, conflicts=tuple(conflicts))
        kept = {each.key for each in conflicts if sides[each.key] == "ours"}
        adopted = tuple(key for key in changed if key not in kept)
        merge_id = self._record_merge(other, [each for each in their_events if each.id not in shared], adopted)
        return MergeResult(merged=True, id=merge_id, adopted=adopted, conflicts=tuple(conflicts))

    def _record_merge(self, end: str, events: Sequence[Stored], adopted: Sequence[str]) -> str:
        """Record a merge and adopt its facts and edits. The branch's own assertions are superseded, whoever won."""
        stated = facts.asserted(events)
        settled = [Link("supersedes", each.id) for each in stated.values() if each.node.thread == self.thread.id]
        merge_id = self.turn_to(self.leaf, "merge", None, Link("references", end), *settled)
        for key in adopted:
            if key in stated:
                self.set_fact(key, facts.value_of(stated[key]), stated[key].node.labels)
            else:
                self.set_fact(key, None)
        if edits := facts.edited_paths(events):
            labels = tuple(sorted({label for each in edits.values() for label in each.node.labels}))
            self.append(Kind.EDIT, "tool", "Edited " + ", ".join(edits), data={"paths": list(edits)}, labels=labels)
        return merge_id


def _values(events: Sequence[Stored]) -> dict[str, str]:
    return {key: facts.value_of(each) for key, each in facts.asserted(events).items()}


def start_thread(caller: Caller, writer: Writer, name: str | None, title: str | None, parent: str | None) -> str:
    if name is not None and name.strip() in ("", "latest"):
        raise InputError(f"A thread cannot be named {name!r}. Give it another name.")
    own_id = thread_id(caller.project, f"{thread_lookup.LIVE}:{name or fresh_id()}")
    data = {"vendor": thread_lookup.LIVE, **({"parent_thread": parent} if parent else {})}
    node = Node(
        id=own_id,
        kind=Kind.THREAD,
        origin="tool",
        thread=own_id,
        title=title,
        ref=name,
        occurred_at=writer.now,
        data=data,
    )
    if not writer.current([own_id]) and not writer.put(caller.project, [node]):
        raise InputError(f"The thread {name!r} has been forgotten. Give the new one another name.")
    return own_id


@contextmanager
def open_thread(workspace: Workspace, reference: str, *, create: bool = False) -> Iterator[LiveThread]:
    with workspace.write() as writer, workspace.read() as graph:
        if create and reference != "latest":
            found = thread_lookup.lookup_for_writing(workspace, graph, reference)
            reference = found.id if found else start_thread(workspace, writer, reference, None, None)
        yield LiveThread(workspace, writer, graph, thread_lookup.find(workspace, graph, reference))
