"""The `nodes` table: one row for each stay of a revision in a checkout. Text stays in the log."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from lorepath.core.model.events import PAYLOAD_VERSION, Event, decode_payload
from lorepath.core.model.nodes import Node, Stored
from lorepath.store.database import Transaction, query_in


class Row(Struct, gc=False):
    """One row of the `nodes` table."""

    seq: int
    id: str
    scope: str
    checkout: str
    kind: str
    origin: str
    revision: str
    event: int
    """The event whose payload holds the node."""
    born: int
    """The `seq` of the node's first revision, which fixes its order in a thread."""
    source: str | None
    thread: str | None
    parent: str | None
    whole: str | None
    """The node's `within`."""
    step: int | None
    doc: int | None
    """The number of the node's first entry in its shard of the index."""
    start_line: int | None
    end_line: int | None
    occurred_at: int | None
    valid_from: int | None
    valid_to: int | None
    """The evidence's clock: when it began and ceased to hold."""
    recorded_at: int
    ended_at: int | None
    """The store's clock: when it learned each of those."""
    edges: int
    bytes: int


WIDTH = len(Row.__struct_fields__)
COLUMNS = ", ".join(f"n.{name}" for name in Row.__struct_fields__)
WITH_PAYLOAD = f"{COLUMNS}, e.owner, e.payload"
PAYLOAD_JOIN = "JOIN events e ON e.seq = n.event"


def new_row(event: Event, node: Node, size: int, previous: Row | None, payload_event: int | None) -> Row:
    return Row(
        seq=event.seq,
        id=node.id,
        scope=event.scope,
        checkout=node.checkout,
        kind=node.kind,
        origin=node.origin,
        revision=node.revision,
        event=payload_event or event.seq,
        born=previous.born if previous else event.seq,
        source=node.source or None,
        thread=node.thread,
        parent=node.parent,
        whole=node.within,
        step=None,
        doc=None,
        start_line=node.start_line,
        end_line=node.end_line,
        occurred_at=node.occurred_at,
        valid_from=event.occurred_at,
        valid_to=None,
        recorded_at=event.recorded_at,
        ended_at=None,
        edges=len(node.links),
        bytes=size,
    )


def rows_where(tx: Transaction, column: str, values: Iterable[Any], *, current: bool = False) -> list[Row]:
    only = "n.ended_at IS NULL AND" if current else ""
    found = query_in(tx, f"SELECT {COLUMNS} FROM nodes n WHERE {only} n.{column} IN ({{}})", values)
    return [Row(*columns) for columns in sorted(found)]


def load(tx: Transaction, rows: Sequence[Row]) -> list[Stored]:
    sql = "SELECT seq, owner, payload FROM events WHERE seq IN ({})"
    payloads = {seq: rest for seq, *rest in query_in(tx, sql, {row.event for row in rows})}
    return [to_stored(row, *payloads[row.event]) for row in rows]


def to_stored(row: Row, owner: str, payload: bytes | None) -> Stored:
    node = decode_payload("node.written", PAYLOAD_VERSION, payload or b"")
    assert isinstance(node, Node)
    if row.source:
        place = {"checkout": row.checkout, "start_line": row.start_line, "end_line": row.end_line}
        node = msgspec.structs.replace(node, occurred_at=row.occurred_at, **place)
    return Stored(node, row.seq, row.scope, owner, row.recorded_at, row.step, row.ended_at is not None)
