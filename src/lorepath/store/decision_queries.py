"""Named queries on what decisions cite and rest on, for retention and staleness."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lorepath.core.model.nodes import ABANDONED, Stored
from lorepath.store.database import Transaction, placeholders, query_in
from lorepath.store.graph import Graph

# CROSS JOIN fixes the order for SQLite: from the few decisions to the many events.
_CITED = """
SELECT DISTINCT t.id, t.thread, t.step FROM nodes d
CROSS JOIN edges g CROSS JOIN nodes t
WHERE d.kind = 'decision' AND d.scope = ? AND d.ended_at IS NULL
AND (d.origin = 'document' OR coalesce(d.occurred_at, d.recorded_at) >= ?)
AND g.source = d.id AND g.relation IN ('cites', 'derived_from', 'references')
AND t.id = g.target AND t.ended_at IS NULL AND (t.step IS NOT NULL OR g.relation = 'cites')
"""
_EVER = -(1 << 62)


class Cited(NamedTuple):
    """A node that a decision keeps from expiring."""

    id: str
    thread: str | None
    step: int | None
    """The event's step in its thread, or None for anything but an event."""


def cited_by_decisions(tx: Transaction, scope: str, since: int | None) -> list[Cited]:
    """Return the nodes that decisions keep from expiring.

    Decisions from before `since` have expired, and keep nothing.
    """
    return [Cited(*row) for row in tx.db.query(_CITED, (scope, _EVER if since is None else since))]


def has_abandoned(tx: Transaction, thread: str) -> bool:
    return bool(tx.db.query("SELECT 1 FROM nodes WHERE thread = ? AND step = ? LIMIT 1", (thread, ABANDONED)))


def bare_edges(tx: Transaction, scopes: Iterable[str], relations: Sequence[str]) -> list[tuple[Any, ...]]:
    """Return the source, relation and target of such edges, past and present, whoever may see them."""
    sql = "SELECT g.source, g.relation, g.target FROM edges g CROSS JOIN nodes n WHERE n.seq = g.node"
    return query_in(
        tx, f"{sql} AND g.relation IN ({placeholders(relations)}) AND n.scope IN ({{}})", scopes, *relations
    )


def bare_payloads(tx: Transaction, scopes: Iterable[str], kinds: Sequence[str]) -> list[tuple[Any, ...]]:
    """Return the id and payload of each current node of these kinds, whoever may see it."""
    sql = "SELECT n.id, e.payload FROM nodes n JOIN events e ON e.seq = n.event WHERE n.ended_at IS NULL"
    return query_in(tx, f"{sql} AND n.kind IN ({placeholders(kinds)}) AND n.scope IN ({{}})", scopes, *kinds)


def extracted_decisions(graph: Graph, projects: Iterable[str]) -> list[Stored]:
    """Return the decisions found in a transcript, a commit or a note, whether or not they have been promoted since."""
    sql = (
        "SELECT seq FROM nodes WHERE kind = 'decision' AND scope = ? AND ended_at IS NULL "
        "AND source != '' AND origin != 'document'"
    )
    return list(graph.at(seq for project in projects for (seq,) in graph.db.query(sql, (project,))).values())
