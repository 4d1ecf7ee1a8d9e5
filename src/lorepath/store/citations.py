"""Named queries on what decisions cite, for retention to keep it."""

from typing import NamedTuple

from lorepath.model.nodes import ABANDONED
from lorepath.store.database import Database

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
    id: str
    thread: str | None
    step: int | None
    """None for anything but an event."""


def cited_by_decisions(db: Database, scope: str, since: int | None) -> list[Cited]:
    """Decisions from before `since` have expired themselves, and keep nothing."""
    return [Cited(*row) for row in db.query(_CITED, (scope, _EVER if since is None else since))]


def has_abandoned(db: Database, thread: str) -> bool:
    return bool(db.query("SELECT 1 FROM nodes WHERE thread = ? AND step = ? LIMIT 1", (thread, ABANDONED)))
