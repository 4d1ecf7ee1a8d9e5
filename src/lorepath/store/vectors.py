"""Vectors, kept beside the event whose text they were made from, tagged by model, and erased with it."""

from collections.abc import Iterable, Sequence

from lorepath.store.database import Database, query_in
from lorepath.store.rows import COLUMNS, Row


def has_any(db: Database) -> bool:
    return bool(db.query("SELECT 1 FROM vectors LIMIT 1"))


def lacking(db: Database, scope: str, kind: str, model: str, after: int, limit: int) -> list[Row]:
    """Current, searchable rows that have no vector yet."""
    sql = (
        f"SELECT {COLUMNS} FROM nodes n WHERE kind = ? AND scope = ? AND seq > ? AND ended_at IS NULL "
        "AND doc IS NOT NULL AND NOT EXISTS (SELECT 1 FROM vectors v WHERE v.event = n.event AND v.model = ?) "
        "ORDER BY seq LIMIT ?"
    )
    return [Row(*each) for each in db.query(sql, (kind, scope, after, model, limit))]


def save(db: Database, model: str, rows: Iterable[tuple[int, bytes]]) -> None:
    """A text that was erased while its vector was being made gets none."""
    sql = "INSERT INTO vectors SELECT event, ?, ? FROM nodes WHERE seq = ? AND doc IS NOT NULL ON CONFLICT DO NOTHING"
    db.execute_many(sql, [(model, vector, seq) for seq, vector in rows])


def of_rows(db: Database, model: str, seqs: Sequence[int]) -> list[tuple[int, bytes]]:
    sql = "SELECT n.seq, v.vector FROM nodes n CROSS JOIN vectors v "
    sql += "WHERE v.event = n.event AND v.model = ? AND n.seq IN ({})"
    return query_in(db, sql, seqs, model)
