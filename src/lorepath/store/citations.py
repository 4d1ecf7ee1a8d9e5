"""Named queries on which events decisions cite, for retention to keep them."""

from lorepath.model.nodes import ABANDONED
from lorepath.store.database import Database

# CROSS JOIN fixes the order for SQLite: from the few decisions to the many events.
_CITED = """
SELECT DISTINCT t.id, t.thread, t.step FROM nodes d
CROSS JOIN edges g CROSS JOIN nodes t
WHERE d.kind = 'decision' AND d.scope = ? AND d.ended_at IS NULL
AND g.source = d.id AND g.relation IN ('cites', 'derived_from', 'references')
AND t.id = g.target AND t.step IS NOT NULL AND t.ended_at IS NULL
"""


def cited_events(db: Database, scope: str) -> list[tuple[str, str, int]]:
    """Each with its thread and step."""
    return db.query(_CITED, (scope,))


def has_abandoned(db: Database, thread: str) -> bool:
    return bool(db.query("SELECT 1 FROM nodes WHERE thread = ? AND step = ? LIMIT 1", (thread, ABANDONED)))
