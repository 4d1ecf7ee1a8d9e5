"""Named queries for `sync`: the versions that a node has had, each with a stamp that orders it on every machine.

A change made here is stamped with its time, or just above the stamp before it if that is higher, so it follows all that
this store knew whatever the clocks say. A change that was received keeps its stamp, in its event's channel. A node
that was only read or derived has stamp 0, so that two machines which read the same file have the same version.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lorepath.core.model.events import TYPE_NAMES, Erased, ProjectChanged, Retired, decode_payload
from lorepath.store.database import Transaction, query_in
from lorepath.store.rows import Row, rows_where

_RECEIVED = "sync:"
# Of the events in a span of the log, those up to a third number count even if they were received.
_IN_SPAN = f"e.seq > ? AND e.seq <= ? AND (e.seq <= ? OR e.channel NOT LIKE '{_RECEIVED}%')"


class Version(NamedTuple):
    """A revision of a node as one event wrote it or retired it."""

    row: Row
    seq: int
    stamp: int
    is_retired: bool
    is_received: bool


class Span(NamedTuple):
    """The events after one number, up to another. Those that were received are in it only up to `all_until`."""

    after: int
    last: int
    all_until: int

    def holds(self, version: Version) -> bool:
        return self.after < version.seq <= self.last and (version.seq <= self.all_until or not version.is_received)


def received_channel(stamp: int = 0) -> str:
    """Return the channel of an event that another machine's change caused, and that is not to be sent on."""
    return f"{_RECEIVED}{stamp}"


def received_channels(tx: Transaction, seqs: Iterable[int]) -> dict[int, str]:
    """Return the channels of those of these events that were received."""
    found = query_in(tx, "SELECT seq, channel FROM events WHERE seq IN ({})", seqs)
    return {seq: channel for seq, channel in found if channel.startswith(_RECEIVED)}


def from_other_machines(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """Return those of the nodes that this store first had from another machine."""
    sql = "SELECT n.id FROM nodes n JOIN events e ON e.seq = n.born WHERE e.channel LIKE ? AND n.id IN ({})"
    return {node_id for (node_id,) in query_in(tx, sql, ids, f"{_RECEIVED}%")}


def histories(tx: Transaction, ids: Collection[str]) -> dict[str, list[Version]]:
    """Return each node's versions, the oldest first. What belongs to one checkout has none."""
    rows = [row for row in rows_where(tx, "id", ids) if not row.checkout]
    steps: dict[str, list[tuple[int, int, Row | None]]] = defaultdict(list)
    for row in rows:
        steps[row.id].append((row.seq, row.recorded_at, row))
    sql = "SELECT subject, seq, recorded_at FROM events WHERE type = ? AND subject IN ({})"
    for node_id, seq, time in query_in(tx, sql, {row.id for row in rows if row.ended_at}, TYPE_NAMES[Retired]):
        steps[node_id].append((seq, time, None))
    received = received_channels(tx, (seq for own in steps.values() for seq, _, _ in own))
    found: dict[str, list[Version]] = {}
    for node_id, own in steps.items():
        versions = found[node_id] = []
        for seq, time, written in sorted(own, key=lambda step: step[0]):
            if not (subject := written or (versions[-1].row if versions else None)):
                continue
            if seq in received:
                stamp = int(received[seq].removeprefix(_RECEIVED))
            elif versions:
                stamp = max(time, versions[-1].stamp + 1)
            else:
                stamp = 0 if subject.source or subject.origin == "tool" else time
            versions.append(Version(subject, seq, stamp, written is None, seq in received))
    return found


def changed_nodes(tx: Transaction, span: Span) -> set[str]:
    """Return the ids of the nodes that were written or retired in a span, apart from those of one checkout."""
    written = f"SELECT n.id FROM events e JOIN nodes n ON n.seq = e.seq WHERE {_IN_SPAN} AND n.checkout = ''"
    retired = f"SELECT e.subject FROM events e WHERE {_IN_SPAN} AND e.type = ? AND e.payload IS NOT NULL"
    return {
        node_id for (node_id,) in (*tx.db.query(written, span), *tx.db.query(retired, (*span, TYPE_NAMES[Retired])))
    }


def changed_projects(tx: Transaction, span: Span) -> set[str]:
    sql = f"SELECT e.scope FROM events e WHERE {_IN_SPAN} AND e.type = ?"
    return {key for (key,) in tx.db.query(sql, (*span, TYPE_NAMES[ProjectChanged]))}


def forgettings(tx: Transaction, span: Span) -> list[Erased]:
    """Return the erasures of a span that left marks. Expiry leaves none."""
    sql = f"SELECT e.type, e.version, e.payload FROM events e WHERE {_IN_SPAN} AND e.type = ? ORDER BY e.seq"
    payloads = (decode_payload(*stored) for stored in tx.db.query(sql, (*span, TYPE_NAMES[Erased])))
    return [each for each in payloads if isinstance(each, Erased) and each.marks]
