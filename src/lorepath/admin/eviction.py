"""The plan of what a blueprint would remove from a project: what is past its retention, then what is over a limit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lorepath.core.model.kinds import is_lasting, memory_of
from lorepath.core.model.scopes import project_of
from lorepath.store import erasure
from lorepath.store.graph import Graph
from lorepath.store.rows import Row
from lorepath.workspace import limits
from lorepath.workspace.blueprint.fields import Blueprint
from lorepath.workspace.expiry import cited, expiry_of

Revisions = dict[str, list[Row]]
"""The revisions of each node by its id, the oldest first."""


@dataclass
class RemovalPlan:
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


def plan_removal(
    graph: Graph, projects: Sequence[str | None], blueprint: Blueprint, now: int, *, by_age: bool
) -> RemovalPlan:
    """Plan what to erase. Without `by_age` it only makes room for a write, and spares what that has just added."""
    scopes = [scope for scope in graph.view.scopes if project_of(scope) in projects]
    expiry = expiry_of(graph, dict.fromkeys(scopes, blueprint), now) if by_age else None
    tallies = graph.tallies(projects)
    excesses = [each for each in limits.usage(blueprint, tallies) if each.excess and each.on_limit != "warn"]
    memories = {each.memory for each in excesses} | {memory for _, memory in (expiry.cutoffs if expiry else ())}

    revisions: Revisions = {}
    for row in erasure.rows_in_scopes(graph, scopes, [kind for kind in tallies if memory_of(kind) in memories]):
        revisions.setdefault(row.id, []).append(row)
    plan = RemovalPlan()
    if expiry:
        plan.expired = {key: rows for key, rows in revisions.items() if all(map(expiry.covers, rows))}
    if excesses:
        kept = {each for scope in scopes for each in cited(graph, scope, blueprint, now)}
        for usage in excesses:
            own = {key: rows for key, rows in revisions.items() if memory_of(rows[0].kind) == usage.memory}
            _evict(plan, usage, own, kept, spare_newest=not by_age)
    return plan


def is_kept(row: Row, kept: set[str]) -> bool:
    """Return whether a decision cites the row, or the thread or the decision that the row is part of."""
    return row.id in kept or unit_of(row) in kept


def unit_of(row: Row) -> str:
    """Return the thread of an event, the decision of a part, or else the node itself."""
    return (row.whole if row.step is None else row.thread) or row.id


def _evict(plan: RemovalPlan, usage: limits.Usage, own: Revisions, kept: set[str], *, spare_newest: bool) -> None:
    excess = usage.excess - sum(_weight(rows, usage.limit) for key, rows in own.items() if key in plan)
    families: dict[str, list[str]] = {}  # A decision goes with its parts, or not at all.
    for key, (*_, row) in own.items():
        if not (is_kept(row, kept) or is_lasting(row.kind, row.origin) or key in plan):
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
