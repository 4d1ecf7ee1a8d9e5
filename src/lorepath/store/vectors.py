"""Vectors, kept beside the event whose text they were made from, tagged by format, and erased with it."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lorepath.store.database import Transaction, query_in
from lorepath.store.schema import get_meta, set_meta

BY_PASSAGE = "all-MiniLM-L6-v2/passages-2"
"""The tag of vectors with a row for each passage of a node, and none for noise.

Raise its number when the passages change. A vector with an earlier tag is of about the same text, and
serves until it is replaced.
"""

_NONE_YET = "NOT EXISTS (SELECT 1 FROM vectors v WHERE v.event = n.event AND v.model = ?)"


class Lacking(NamedTuple):
    """A node that is still to be embedded."""

    seq: int
    kind: str
    origin: str


def has_any(tx: Transaction) -> bool:
    return bool(tx.db.query("SELECT 1 FROM vectors LIMIT 1"))


def lacking(tx: Transaction, seqs: Iterable[int]) -> list[Lacking]:
    """Return the nodes among these that are still to be embedded."""
    sql = f"SELECT seq, kind, origin FROM nodes n WHERE doc IS NOT NULL AND {_NONE_YET} AND seq IN ({{}})"
    return [Lacking(*each) for each in query_in(tx, sql, seqs, BY_PASSAGE)]


def save(tx: Transaction, rows: Sequence[tuple[int, bytes]]) -> None:
    """Save each node's vectors. A text that was erased while its vectors were being made gets none."""
    sql = "DELETE FROM vectors WHERE model <> ? AND event IN (SELECT event FROM nodes WHERE seq = ?)"
    tx.db.execute_many(sql, [(BY_PASSAGE, seq) for seq, _ in rows])
    sql = "INSERT INTO vectors SELECT event, ?, ? FROM nodes WHERE seq = ? AND doc IS NOT NULL ON CONFLICT DO NOTHING"
    tx.db.execute_many(sql, [(BY_PASSAGE, vector, seq) for seq, vector in rows])
    restamp(tx)


def of_rows(tx: Transaction, seqs: Sequence[int]) -> dict[int, bytes]:
    sql = "SELECT n.seq, v.vector FROM nodes n CROSS JOIN vectors v WHERE v.event = n.event AND n.seq IN ({})"
    return dict(query_in(tx, sql, seqs))


def stamp(tx: Transaction) -> str:
    """Return a value that changes when vectors are saved or switched on or off, so every process drops its caches."""
    return get_meta(tx, "vectors")


def restamp(tx: Transaction) -> None:
    set_meta(tx, "vectors", os.urandom(8).hex())
