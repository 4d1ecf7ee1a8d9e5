"""Bringing an index that another version of the analyser made up to date.

Each batch replaces its nodes' entries in place and commits with a note of how far it got. So search works all
along, other writers get their turn, and an interrupted upgrade resumes. Only `ingest` and `doctor` run it.
"""

from lorepath.core.model.reports import Progress
from lorepath.core.text import analysis
from lorepath.store.index import RETIRED
from lorepath.store.log import Log, new_epoch
from lorepath.store.rows import COLUMNS, Row, load
from lorepath.store.schema import get_meta, set_meta
from lorepath.store.store import Store

_BATCH = 4000


def is_due(store: Store) -> bool:
    with store.reading() as db:
        return get_meta(db, "analyser") != str(analysis.VERSION)


def reindex_if_due(store: Store, progress: Progress | None = None) -> bool:
    """Index the store again if another version of the analyser indexed it, and return whether that was so."""
    was_due = is_due(store)
    while is_due(store):
        with store.writing() as log:
            done = _reindex_batch(log)
        if progress:
            progress("Index", done, log.seq)
    return was_due


def _reindex_batch(log: Log) -> int:
    """Index the next batch of nodes again, and return the `seq` reached.

    The `analyser` entry of `meta` is `VERSION@SEQ` until all is done, and then the version alone.
    """
    db, index = log.db, log.projection.index
    version, _, reached = get_meta(db, "analyser").partition("@")
    after = int(reached or log.seq) if version == str(analysis.VERSION) else 0
    sql = f"SELECT {COLUMNS} FROM nodes n WHERE seq > ? ORDER BY seq LIMIT {_BATCH}"
    rows = [Row(*each) for each in db.query(sql, (after,))]
    index.erase(rows)
    for row, stored in zip(rows, load(db, rows), strict=True):
        row.doc = index.add(row, stored.node)
        index.flag(row, RETIRED, row.ended_at is not None)
    db.execute_many("UPDATE nodes SET doc = ? WHERE seq = ?", [(row.doc, row.seq) for row in rows])
    index.flush(log.seq)
    new_epoch(db)
    finished = len(rows) < _BATCH
    set_meta(db, "analyser", analysis.VERSION if finished else f"{analysis.VERSION}@{rows[-1].seq}")
    return log.seq if finished else rows[-1].seq
