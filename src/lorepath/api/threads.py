"""`memory.threads`: write a conversation as it happens, and read its shape and what still holds."""

import builtins
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from lorepath.api.group import Group, writes
from lorepath.core.arguments import at_least_one, json_object, many, one_of
from lorepath.core.errors import InputError
from lorepath.core.model.clock import Moment, moment, to_datetime
from lorepath.core.model.data import ThreadData
from lorepath.core.model.items import Item, Source, extend
from lorepath.core.model.kinds import ADD, EVENT_KINDS, Kind, kind_of, kinds_with
from lorepath.core.model.nodes import Stored
from lorepath.core.model.thread_tree import MERGED
from lorepath.core.text.excerpts import one_line
from lorepath.core.text.frame import without_own_output
from lorepath.ingest import deriver_loop
from lorepath.memories.conversation import episodes, facts, thread_lookup
from lorepath.memories.conversation.live_thread import MergeResult, open_thread, start_thread
from lorepath.memories.conversation.plans import pasted_plan
from lorepath.memories.items import to_items
from lorepath.store import threads
from lorepath.store.graph import Graph

ROLES = {"user": "human", "human": "human", "assistant": "agent", "agent": "agent", "tool": "tool"}
APPENDABLE = kinds_with(ADD, "conversation")


class Thread(Struct, frozen=True, kw_only=True):
    """One conversation. The counts cover every branch, and the path that a fork inherited."""

    id: str
    parent_thread: str | None
    forked_from: str | None
    project: str | None
    title: str | None
    speaker: str | None = None
    """The person whose session it was, if that is not the owner."""
    vendor: str | None
    source: Source
    started_at: datetime | None
    updated_at: datetime | None
    events: int
    prompts: int
    interruptions: int
    tool_calls: int
    branch_points: int


class ThreadEvent(Item, frozen=True, kw_only=True):
    """One event of a thread, with its place in the tree."""

    parent: str | None
    merged: bool = False
    """True if the event is on a side branch that was merged into the live path."""


class ThreadTree(Struct, frozen=True, kw_only=True):
    """A thread with its events and its subagents."""

    thread: Thread
    events: tuple[ThreadEvent, ...]
    """The events in order of arrival. An event's `parent` is the nearest visible event before it."""
    subagents: tuple[Thread, ...]


class Fact(Item, frozen=True, kw_only=True):
    """Something that holds on the live path, as the event that last established it."""

    key: str
    value: str
    derived: bool


class Threads(Group):
    """The conversations. Name one by its id, its vendor's id, a turn's id, its own name, or `latest`."""

    @writes
    def start(self, name: str | None = None, *, title: str | None = None, parent: str | None = None) -> str:
        """Begin a thread, as a subagent's if it has a `parent`. Starting a name again gives the same one."""
        with self._workspace.write() as writer, self._workspace.read() as graph:
            above = parent and thread_lookup.find(self._workspace, graph, parent).id
            return start_thread(self._workspace, writer, name, title, above)

    @writes
    def append(
        self,
        thread: str,
        text: str = "",
        *,
        role: str | None = None,
        kind: str = "turn",
        data: Mapping[str, Any] | None = None,
        ref: str | None = None,
        at: Moment | None = None,
        labels: str | Sequence[str] = (),
    ) -> str:
        """Add an event to the live path. A new name starts a thread, and a repeated `ref` adds nothing."""
        kind = one_of("kind", kind, APPENDABLE)
        origin = ROLES[one_of("role", role or kind_of(kind).role, ROLES)]
        fields: dict[str, Any] = {"data": _checked(data or {}), "ref": ref, "labels": tuple(many(labels))}
        if at is not None:
            fields["occurred_at"] = moment(at)
        text = without_own_output(text).strip()
        if not text and (edited := fields["data"].get("paths")) and kind == Kind.EDIT:
            text = "Edited " + ", ".join(edited)
        with open_thread(self._workspace, thread, create=True) as live:
            if (kind, origin) == (Kind.TURN, "human") and ThreadData.of(live.thread).parent_thread:
                origin = "agent"  # A subagent's prompts are written by the agent above it.
            own_id = live.append(kind, origin, text, **fields)
            deriver_loop.from_events(live.writer, live.thread.scope, live.written)
            return own_id

    @writes
    def assert_fact(self, thread: str, key: str, value: str, *, labels: str | Sequence[str] = ()) -> str:
        """Assert a fact that holds from here along this path, and supersedes any earlier value of the key."""
        with open_thread(self._workspace, thread, create=True) as live:
            return live.set_fact(key, value, many(labels))

    @writes
    def retract_fact(self, thread: str, key: str) -> str:
        """Say that an asserted fact no longer holds on this path, and return the id of that event."""
        with open_thread(self._workspace, thread) as live:
            return live.set_fact(key, None)

    @writes
    def branch(self, thread: str, at: str | None = None, *, note: str | None = None) -> str:
        """Carry on from an event, by default the last. Whatever followed it is abandoned."""
        with open_thread(self._workspace, thread) as live:
            return live.turn_to(live.event(at).id if at else live.leaf, "branch", note)

    @writes
    def switch(self, thread: str, to: str) -> str:
        """Make the branch that holds an event the live one."""
        with open_thread(self._workspace, thread) as live:
            return live.switch(live.event(to))

    @writes
    def abandon(self, thread: str, start: str | None = None, *, reason: str | None = None) -> str:
        """Give up the live path from an event on, by default from where it last branched."""
        with open_thread(self._workspace, thread) as live:
            return live.abandon(live.event(start) if start else None, reason)

    @writes
    def merge(self, thread: str, other: str, *, resolve: Mapping[str, str] | None = None) -> MergeResult:
        """Adopt the facts of another thread, or of the path to an event. `resolve` maps keys to `ours` or `theirs`."""
        with open_thread(self._workspace, thread) as live:
            found = thread_lookup.lookup(self._workspace, live.graph, other)
            events = [each for each in live.graph.starting_with(other) if each.node.kind in EVENT_KINDS]
            is_thread = found and all(each.node.thread != found.id for each in events)
            end = (
                threads.leaf_of(live.graph, found.id)
                if found and is_thread
                else live.graph.resolve(other, *EVENT_KINDS).id
            )
            if end is None:
                raise InputError(f"Thread {other} is empty, so there is nothing to merge.")
            return live.merge(end, resolve or {})

    @writes
    def compact(
        self,
        thread: str,
        *,
        start: str | None = None,
        end: str | None = None,
        max_tokens: int | None = None,
    ) -> Item:
        """Store an episode for a stretch of the live path: by default, all that no episode covers yet."""
        usual = self._workspace.blueprint.profile("conversation").compaction.max_tokens_per_episode
        with open_thread(self._workspace, thread) as live:
            graph, own = live.graph, live.thread.id
            first, last = (live.event(each).step if each else None for each in (start, end))
            if min(first or 0, last or 0) < 0:
                raise InputError("Only the live path can be compacted. Switch to that branch first.")
            begin = episodes.covered_until(graph, own) + 1 if first is None else first
            stretch = threads.live_events(graph, own, first=begin, last=last)
            if not stretch and (earlier := episodes.on_live_path(graph, own)) and not (start or end):
                return to_items(graph, earlier[-1:])[0]
            if not stretch:
                raise InputError("That stretch of the thread is empty, so there is nothing to compact.")
            episode = episodes.episode_of(
                graph, live.thread, stretch, at_least_one("max_tokens", usual if max_tokens is None else max_tokens)
            )
            live.writer.put(live.thread.scope, [episode])
            live.writer.log.flush()
            return to_items(graph, [graph.resolve(episode.id)])[0]

    def window(self, thread: str, *, turns: int | None = None) -> builtins.list[Item]:
        """Return the hot window: the live path from its last turns on, with the events between them."""
        with self._workspace.read() as graph:
            own = thread_lookup.find(self._workspace, graph, thread).id
            usual = self._workspace.blueprint.profile("conversation").hot_window_turns
            count = usual if turns is None else at_least_one("turns", turns)
            return thread_lookup.live_items(graph, thread_lookup.window(graph, own, count))

    def facts(self, thread: str) -> builtins.list[Fact]:
        """Return what holds at the live path's end: the plan, to-dos, edited files, last test run and assertions."""
        with self._workspace.read() as graph:
            held = facts.active(
                thread_lookup.live(graph, thread_lookup.find(self._workspace, graph, thread).id, facts.KINDS)
            )
            items = thread_lookup.live_items(graph, [each.event for each in held])
        return [
            extend(item, Fact, key=each.key, value=each.value, derived=each.derived)
            for item, each in zip(items, held, strict=True)
        ]

    def event_ids(self, thread: str) -> builtins.list[str]:
        """Return the ids of a thread's events in order of arrival, without reading any text."""
        with self._workspace.read() as graph:
            return [each.id for each in threads.skeleton(graph, thread_lookup.find(self._workspace, graph, thread).id)]

    def show(self, thread: str, *, all_projects: bool = False, only: Sequence[str] | None = None) -> ThreadTree:
        """Return a thread with its events and subagents.

        `only` picks some of its `event_ids`, which is how a long thread is read a page at a time.
        """
        with self._workspace.read(all_projects=all_projects) as graph:
            found = thread_lookup.find(self._workspace, graph, thread)
            if only is None:
                events = threads.events(graph, found.id)
                parents = _visible_parents(threads.parents(graph, found.id), {each.id for each in events})
                events = _with_asides_in_line(events, parents)
            else:
                events = thread_lookup.along(graph, only)
                parents = {each.id: each.node.parent for each in events}
            below = [each for each in graph.of_kind(Kind.THREAD) if ThreadData.of(each).parent_thread == found.id]
            return ThreadTree(
                thread=describe_threads(graph, [found])[0],
                events=tuple(
                    extend(item, ThreadEvent, parent=parents.get(item.id), merged=each.step == MERGED)
                    for each, item in zip(events, to_items(graph, events), strict=True)
                ),
                subagents=tuple(describe_threads(graph, below)),
            )

    def list(self, *, all_projects: bool = False, limit: int | None = None, offset: int = 0) -> builtins.list[Thread]:
        """Return the threads, the most recently active first."""
        with self._workspace.read(all_projects=all_projects) as graph:
            return describe_threads(graph, threads.listed(graph), slice(offset, limit and offset + limit))


def _with_asides_in_line(events: Sequence[Stored], parents: dict[str, str | None]) -> list[Stored]:
    """Return the events with each activation that lies beside the path placed after the event it was made at."""
    asides: dict[str | None, list[Stored]] = {}
    for each in (one for one in events if one.step is None):
        asides.setdefault(each.node.parent, []).append(each)
    ordered: list[Stored] = []
    ends: dict[str | None, str] = {}
    for event in (one for one in events if one.step is not None):
        ordered.append(event)
        for aside in asides.get(event.id, ()):
            parents[aside.id], ends[event.id] = ends.get(event.id, event.id), aside.id
            ordered.append(aside)
    for event in (one for one in events if one.step is not None and parents.get(one.id) in ends):
        parents[event.id] = ends[parents[event.id]]
    return ordered


def _checked(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return a program's `data`, with the fields that Lorepath reads in the shape that readers give them."""
    fields = dict(json_object("data", data))
    for name in ("paths", "options"):
        if isinstance(fields.get(name), str):
            fields[name] = [fields[name]]
        if not isinstance(fields.get(name, []), list | tuple):
            raise InputError(f"`{name}` in an event's data must be a list.")
    if "paths" in fields:
        fields["paths"] = [str(each) for each in fields["paths"]]
    if "options" in fields:
        fields["options"] = [each if isinstance(each, dict) else {"text": str(each)} for each in fields["options"]]
    return fields


def _visible_parents(parents: Mapping[str, str | None], visible: set[str]) -> dict[str, str | None]:
    """Map each event to the nearest visible event before it."""
    children = defaultdict(list)
    for event, parent in parents.items():
        children[parent].append(event)
    nearest: dict[str, str | None] = {}
    waiting: list[tuple[str, str | None]] = [(root, None) for root in children[None]]
    while waiting:
        event, above = waiting.pop()
        nearest[event] = above
        waiting += [(child, event if event in visible else above) for child in children[event]]
    return nearest


def _title_from(prompt: str) -> str:
    """Return how a thread began. Prompts that paste a plan all begin alike, so the plan's own title is taken."""
    return one_line(facts.title_of_plan(plan) if (plan := pasted_plan(prompt)) else prompt, 80)


def describe_threads(graph: Graph, found: Sequence[Stored], page: slice = slice(None)) -> list[Thread]:
    """Return a `Thread` for each stored thread, the most recently active first."""
    times = threads.last_times(graph, (each.id for each in found))
    ordered = sorted(found, key=lambda each: (-times.get(each.id, (0, 0))[0], each.id))[page]
    shapes = threads.event_counts(graph, (each.id for each in ordered))
    told = []
    for stored, item in zip(ordered, to_items(graph, ordered), strict=True):
        before = thread_lookup.inherited(graph, stored.id)
        counts = shapes[stored.id] + Counter(
            "prompt" if (e.node.kind, e.node.origin) == (Kind.TURN, "human") else e.node.kind for e in before
        )
        opening = None if item.title else threads.first_turn(graph, stored.id)
        told.append(
            Thread(
                id=stored.id,
                parent_thread=ThreadData.of(stored).parent_thread,
                forked_from=before[-1].node.thread if before else None,
                project=item.namespace.project,
                title=item.title or (_title_from(opening.node.text) if opening else None),
                speaker=item.speaker,
                vendor=ThreadData.of(stored).vendor,
                source=item.source,
                started_at=item.occurred_at,
                updated_at=to_datetime(times[stored.id][0]) if stored.id in times else None,
                events=counts.total() - counts["branch_point"] - counts[Kind.ERASED],
                prompts=counts["prompt"],
                interruptions=counts[Kind.INTERRUPTION],
                tool_calls=counts[Kind.TOOL_CALL],
                branch_points=counts["branch_point"],
            )
        )
    return told
