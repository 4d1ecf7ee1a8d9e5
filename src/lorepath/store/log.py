"""The one write path: append an event and project it, in the caller's transaction."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import astuple, replace

from lorepath.core.model.events import PAYLOAD_VERSION, TYPE_NAMES, Event, Placed, Retired, Switched, decode_payload
from lorepath.core.text import analysis
from lorepath.store.database import Database, Transaction
from lorepath.store.projection import Projection
from lorepath.store.schema import get_meta, reset_projections, set_meta

_PAGE = 4000
_ABOUT_A_NODE = (Placed, Retired, Switched)
encode = msgspec.json.Encoder(order="deterministic").encode


class Log:
    """The event log, within one write transaction. `flush` must run before that commits."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.projection = Projection(db)
        self.seq = self._flushed = last_seq(db)

    def append(self, events: Sequence[Event]) -> None:
        """Store and project the events, giving each the next sequence number, whatever it had."""
        numbered = [replace(event, seq=seq) for seq, event in enumerate(events, self.seq + 1)]
        payloads = [encode(event.payload) for event in numbered]
        self.db.execute_many("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", map(_row, numbered, payloads))
        self.seq += len(numbered)
        self.projection.apply(numbered, [len(payload) for payload in payloads])

    def flush(self) -> bool:
        """Finish projecting what has been appended, and return whether there was anything."""
        if self.seq == self._flushed:
            return False
        self.projection.flush(self.seq)
        set_meta(self.db, "seq", self.seq)
        self._flushed = self.seq
        return True


def _row(event: Event, encoded: bytes) -> tuple[object, ...]:
    """Return an event's row.

    Its subject is the node that it is about, where `nodes` would not lead back to the event.
    """
    seq, scope, owner, channel, occurred_at, recorded_at, payload = astuple(event)
    name, subject = TYPE_NAMES[type(payload)], payload.id if isinstance(payload, _ABOUT_A_NODE) else None
    return seq, name, PAYLOAD_VERSION, scope, owner, channel, subject, occurred_at, recorded_at, encoded


def last_seq(tx: Transaction) -> int:
    return int(get_meta(tx, "seq", "0"))


def pages(tx: Transaction) -> Iterator[tuple[list[Event], list[int]]]:
    """Yield the log in order, a page at a time, with each payload's size. Erased events are left out."""
    sql = (
        "SELECT seq, scope, owner, channel, occurred_at, recorded_at, type, version, payload FROM events "
        f"WHERE seq > ? AND payload IS NOT NULL ORDER BY seq LIMIT {_PAGE}"
    )
    after = 0
    while rows := tx.db.query(sql, (after,)):
        after = rows[-1][0]
        events = [
            Event(seq, scope, owner, channel, occurred_at, recorded_at, decode_payload(*stored))
            for seq, scope, owner, channel, occurred_at, recorded_at, *stored in rows
        ]
        yield events, [len(row[-1]) for row in rows]


def replay(source: Transaction, target: Transaction) -> None:
    """Make the target's projections anew from the source's log, which may be its own."""
    reset_projections(target.db)
    projection = Projection(target.db, source.db)
    for events, sizes in pages(source):
        projection.apply(events, sizes)
        projection.index.flush(events[-1].seq)
    projection.flush(last_seq(source))
    set_meta(target, "analyser", analysis.VERSION)
    new_epoch(target)


def new_epoch(tx: Transaction) -> None:
    """Tell every reader that the projections have changed, though the log has not moved."""
    set_meta(tx, "epoch", int(get_meta(tx, "epoch", "0")) + 1)
