"""`gc`: apply retention and limits. What is about to go is first compacted into episodes and summaries."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from lorepath.admin.removal import ask_for_scrub, remove, scrub_if_due
from lorepath.core.model.ids import make_id
from lorepath.core.model.kinds import Kind, is_lasting, memory_of
from lorepath.core.model.nodes import ABANDONED, Link, Node
from lorepath.core.model.scopes import project_of
from lorepath.memories.conversation import episodes
from lorepath.memories.reasoning import why
from lorepath.memories.reasoning.summaries import summarize
from lorepath.store import erasure, threads
from lorepath.store.graph import Graph
from lorepath.store.rows import Row
from lorepath.store.writer import Writer
from lorepath.workspace import limits
from lorepath.workspace.blueprint.fields import Blueprint
from lorepath.workspace.expiry import cited, expiry_of, note_applied
from lorepath.workspace.workspace import Workspace

_NODES_PER_TRANSACTION = 20_000

Revisions = dict[str, list[Row]]
"""The revisions of each node by its id, the oldest first."""


@dataclass
class _RemovalPlan:
    """What `gc` would erase, and the limits that would still be passed."""

    expired: Revisions = field(default_factory=dict)
    evicted: Revisions = field(default_factory=dict)
    over_limit: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        """The last revision of each node that would be erased."""
        return [rows[-1] for rows in (*self.expired.values(), *self.evicted.values())]

    def __contains__(self, node_id: str) -> bool:
        return node_id in self.expired or node_id in self.evicted


class GcReport(Struct, kw_only=True):
    """What `gc` compacted and erased or, in a dry run, would."""

    dry_run: bool
    expired: dict[str, int] = {}
    evicted: dict[str, int] = {}
    """The number of items over a limit, by memory. `expired` likewise counts those past their retention."""
    episodes: int = 0
    summaries: int = 0
    needs_consent: int = 0
    """Items that only the repository's blueprint would remove. They stay until the user agrees."""
    over_limit: list[str] = []
    """Limits that are still passed, by what retention cannot reach."""


def collect(workspace: Workspace, *, dry_run: bool, consent: bool, all_projects: bool, by_age: bool = True) -> GcReport:
    """Apply retention and limits. Without `by_age` it only makes room for a write, and leaves the scrub for later."""
    report, now = GcReport(dry_run=dry_run), workspace.now()
    for projects in _families(workspace, all_projects):
        layers = workspace.blueprints.layers_of(projects[0])
        blueprint = layers.with_consent if consent else layers.deleting
        with workspace.read(all_projects=all_projects, governed=False) as graph:
            plan = _plan_removal(graph, projects, blueprint, now, by_age=by_age)
            if by_age and blueprint != layers.with_consent:
                wished = _plan_removal(graph, projects, layers.with_consent, now, by_age=True)
                report.needs_consent += sum(row.id not in plan for row in wished.rows)
        _count(plan, report)
        sweep = _Sweep(workspace, blueprint, report, all_projects)
        for rows in _batches(plan.rows):
            (sweep.rehearse if dry_run else sweep.erase)(rows)
        if plan.rows and not dry_run:
            touched = {memory_of(row.kind) for row in plan.rows}
            workspace.blueprints.observe("retention", touched, expired=len(plan.expired), evicted=len(plan.evicted))
    if by_age and not dry_run:
        scrub_if_due(workspace.store)
    return report


def _families(workspace: Workspace, all_projects: bool) -> list[Sequence[str | None]]:
    """Return the keys of each project to collect, with None for the user's own scope."""
    own = workspace.here.family
    with workspace.read(all_projects=all_projects, governed=False) as graph:
        others = {key for key in map(project_of, graph.view.scopes) if key and key not in own}
    return [own, [None], *([each] for each in sorted(others))]


def _plan_removal(
    graph: Graph, projects: Sequence[str | None], blueprint: Blueprint, now: int, *, by_age: bool
) -> _RemovalPlan:
    """Plan what to erase. Without `by_age` it only makes room for a write, and spares what that has just added."""
    scopes = [scope for scope in graph.view.scopes if project_of(scope) in projects]
    expiry = expiry_of(graph, dict.fromkeys(scopes, blueprint), now) if by_age else None
    tallies = graph.tallies(projects)
    excesses = [each for each in limits.usage(blueprint, tallies) if each.excess and each.on_limit != "warn"]
    memories = {each.memory for each in excesses} | {memory for _, memory in (expiry.cutoffs if expiry else ())}

    revisions: Revisions = {}
    for row in erasure.rows_in_scopes(graph, scopes, [kind for kind in tallies if memory_of(kind) in memories]):
        revisions.setdefault(row.id, []).append(row)
    plan = _RemovalPlan()
    if expiry:
        plan.expired = {key: rows for key, rows in revisions.items() if all(map(expiry.covers, rows))}
    if excesses:
        kept = {each for scope in scopes for each in cited(graph, scope, blueprint, now)}
        for usage in excesses:
            own = {key: rows for key, rows in revisions.items() if memory_of(rows[0].kind) == usage.memory}
            _evict(plan, usage, own, kept, spare_newest=not by_age)
    return plan


def _is_kept(row: Row, kept: set[str]) -> bool:
    """Return whether a decision cites the row, or the thread or the decision that the row is part of."""
    return row.id in kept or _unit_of(row) in kept


def _unit_of(row: Row) -> str:
    """Return the thread of an event, the decision of a part, or else the node itself."""
    return (row.whole if row.step is None else row.thread) or row.id


def _evict(plan: _RemovalPlan, usage: limits.Usage, own: Revisions, kept: set[str], *, spare_newest: bool) -> None:
    excess = usage.excess - sum(_weight(rows, usage.limit) for key, rows in own.items() if key in plan)
    families: dict[str, list[str]] = {}  # A decision goes with its parts, or not at all.
    for key, (*_, row) in own.items():
        if not (_is_kept(row, kept) or is_lasting(row.kind, row.origin) or key in plan):
            families.setdefault(row.whole or key, []).append(key)
    oldest_first = sorted(families.values(), key=lambda keys: max(_age(own[key][-1]) for key in keys))
    for keys in oldest_first[:-1] if spare_newest else oldest_first:
        if excess <= 0:
            break
        plan.evicted.update((key, own[key]) for key in keys)
        excess -= sum(_weight(own[key], usage.limit) for key in keys)
    if excess > 0:
        plan.over_limit.append(f"{usage.memory} {usage.limit}")


def _age(row: Row) -> tuple[int, int]:
    return row.recorded_at if row.occurred_at is None else row.occurred_at, row.born


def _weight(rows: Iterable[Row], limit: str) -> int:
    if limit in ("max_events", "max_bytes"):
        return sum(row.bytes if limit == "max_bytes" else 1 for row in rows)
    return sum(row.edges if limit == "max_edges" else 1 for row in rows if row.ended_at is None)


def _count(plan: _RemovalPlan, report: GcReport) -> None:
    for counts, found in ((report.expired, plan.expired), (report.evicted, plan.evicted)):
        for memory in (memory_of(rows[0].kind) for rows in found.values()):
            counts[memory] = counts.get(memory, 0) + 1
    report.over_limit += plan.over_limit


def _units(rows: Sequence[Row]) -> dict[str, list[Row]]:
    units: dict[str, list[Row]] = {}
    for row in rows:
        units.setdefault(_unit_of(row), []).append(row)
    return dict(sorted(units.items()))


def _batches(rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Yield batches that keep each thread or decision in one transaction, so that an interruption loses nothing."""
    batch: list[Row] = []
    for unit in _units(rows).values():
        batch += unit
        if len(batch) >= _NODES_PER_TRANSACTION:
            yield batch
            batch = []
    if batch:
        yield batch


class _Sweep:
    """One pass of `gc`, which compacts and erases under one blueprint."""

    def __init__(self, workspace: Workspace, blueprint: Blueprint, report: GcReport, all_projects: bool) -> None:
        self._workspace, self._blueprint = workspace, blueprint
        self._report, self._all_projects = report, all_projects

    def rehearse(self, rows: list[Row]) -> None:
        with self._workspace.read(all_projects=self._all_projects, governed=False) as graph:
            self._count([node for _, node in self._compacted(graph, rows)])

    def erase(self, rows: list[Row]) -> None:
        workspace, blueprint = self._workspace, self._blueprint
        # Not `workspace.write`: making room must not itself be refused for lack of room.
        with workspace.store.writing() as log, workspace.read(all_projects=self._all_projects, governed=False) as graph:
            writer = Writer(log, workspace.owner, workspace.channel, workspace.now())
            # Another process may have recorded a decision since these were chosen.
            scopes = {row.scope for row in rows}
            kept = {each for scope in scopes for each in cited(log, scope, blueprint, writer.now)}
            rows = [row for row in rows if not _is_kept(row, kept)]
            for scope, node in self._compacted(graph, rows):
                self._count(writer.put(scope, [node]))
            for scope, memory in {(row.scope, memory_of(row.kind)) for row in rows if row.source}:
                note_applied(log, scope, memory, blueprint.profile(memory).retention)
            remove(writer, {row.id for row in rows}, "it has expired")
            if any(blueprint.profile(each).deletion == "scrub" for each in {memory_of(row.kind) for row in rows}):
                ask_for_scrub(log)

    def _count(self, nodes: Sequence[Node]) -> None:
        self._report.episodes += sum(each.kind == Kind.EPISODE for each in nodes)
        self._report.summaries += sum(each.kind == Kind.SUMMARY for each in nodes)

    def _compacted(self, graph: Graph, rows: Sequence[Row]) -> list[tuple[str, Node]]:
        """Return the episodes and summaries that are to be kept of these rows, each with its scope."""
        found = []
        for key, unit in _units(rows).items():
            if node := self._episode(graph, key, unit) or self._summary(graph, key, unit):
                found.append((unit[0].scope, node))
        return found

    def _episode(self, graph: Graph, thread: str, unit: list[Row]) -> Node | None:
        compaction = self._blueprint.profile("conversation").compaction
        steps = [row.step for row in unit if row.step is not None and row.step != ABANDONED]
        stored = graph.one(thread) if steps and compaction.mode != "none" else None
        if stored is None or max(steps) <= (covered := episodes.covered_until(graph, thread)):
            return None
        # Eviction takes a few events at a time. Compacting to the end gives one episode, not one for each write.
        stretch = threads.live_events(graph, thread, first=covered + 1)
        return episodes.episode_of(graph, stored, stretch, compaction.max_tokens_per_episode) if stretch else None

    def _summary(self, graph: Graph, key: str, unit: list[Row]) -> Node | None:
        compaction = self._blueprint.profile("reasoning").compaction
        going = any(row.id == key and row.kind == Kind.DECISION for row in unit)
        stored = graph.one(key) if going and compaction.mode != "none" else None
        if stored is None:
            return None
        node, decision = stored.node, why.explain(self._workspace, graph, [stored])[0]
        grounds = dict.fromkeys((node.id, *(each.id for each in decision.evidence)))
        return Node(
            id=make_id(node.id, "summary"),
            kind=Kind.SUMMARY,
            origin="tool",
            title=node.title,
            text=summarize(decision, compaction.max_tokens_per_decision, heading=False),
            status=decision.status,
            labels=tuple(sorted({*node.labels, *(label for part in decision.parts() for label in part.labels)})),
            occurred_at=node.occurred_at,
            path=node.path,
            start_line=node.start_line,
            end_line=node.end_line,
            thread=node.thread,
            links=tuple(Link("derived_from", each) for each in grounds),
        )
