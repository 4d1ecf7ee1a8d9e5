"""When a project's capture was stopped, as the log tells it."""

from lorepath.model.events import TYPE_NAMES, ProjectChanged, decode_payload
from lorepath.store.database import Transaction


def excluded_since(tx: Transaction, project: str) -> int | None:
    """Return the time at which the project's present exclusion began, or None if it is captured."""
    sql = "SELECT recorded_at, type, version, payload FROM events WHERE type = ? AND scope = ? ORDER BY seq"
    since = None
    for time, name, version, payload in tx.db.query(sql, (TYPE_NAMES[ProjectChanged], project)):
        if payload and isinstance(change := decode_payload(name, version, payload), ProjectChanged):
            since = (since or time) if change.excluded else None
    return since
