"""Checking the projections against the log, by replaying it elsewhere and comparing, and rewriting payloads."""

from collections.abc import Callable, Iterator
from hashlib import blake2b
from zlib import crc32

import numpy as np

from lorepath.core.errors import StoreError
from lorepath.core.model.events import Payload
from lorepath.store import index, log, schema
from lorepath.store.database import Transaction
from lorepath.store.rows import Row
from lorepath.store.sqlite import Sqlite

_PAGE = 20_000
# A document's number depends on what has been erased, and a past revision's step on when it was replaced.
_NODE_COLUMNS = ", ".join(
    {"doc": "CASE WHEN doc IS NULL THEN 0 ELSE 1 END", "step": "CASE WHEN ended_at IS NULL THEN step END"}.get(
        name, name
    )
    for name in Row.__struct_fields__
)
_SMALL_TABLES = {
    "threads": "SELECT id, leaf, length FROM threads",
    "projects": "SELECT * FROM projects",
    "aliases": "SELECT * FROM aliases",
    "tombstones": "SELECT * FROM tombstones",
    "tallies": "SELECT * FROM tallies WHERE events > 0",
}


def damage(tx: Transaction) -> list[str]:
    if broken := tx.db.problems():
        return [f"The file is damaged: {each}. Restore a backup." for each in broken]
    if missing := missing_events(tx):
        return [f"The log has lost {missing:,} of its events. Restore a backup."]
    try:
        parts = differences(tx)
    except StoreError as error:
        cause = str(error).removesuffix(" Run `lorepath doctor`.")
        return [f"The log cannot be replayed. {cause} If it is damaged, restore a backup."]
    return [f"The {part} and the log disagree. Run `lorepath doctor --rebuild`." for part in parts]


def missing_events(tx: Transaction) -> int:
    """Return how many events the log has lost. Erasure keeps every envelope, so each number given out has one."""
    stored, highest = tx.db.query("SELECT count(*), coalesce(max(seq), 0) FROM events")[0]
    return int(max(highest, log.last_seq(tx)) - stored)


def differences(tx: Transaction) -> list[str]:
    """Return the parts of the store that are not what the log says they should be."""
    fresh = Sqlite(None, 0)
    try:
        fresh.begin(write=True)
        schema.migrate(fresh)
        log.replay(tx, fresh)
        expected = _digests(fresh)
    finally:
        fresh.close()
    try:
        found = _digests(tx)
    except StoreError:  # A table is missing, or has other columns.
        return ["graph"]
    return [name for name in expected if found[name] != expected[name]]


def _digests(tx: Transaction) -> dict[str, object]:
    digests: dict[str, object] = {name: _unordered_hash(iter(tx.db.query(sql))) for name, sql in _SMALL_TABLES.items()}
    digests["nodes"] = _unordered_hash(
        _paged(tx, f"SELECT {_NODE_COLUMNS} FROM nodes WHERE seq > ? ORDER BY seq LIMIT {_PAGE}")
    )
    digests["edges"] = _unordered_hash(iter(tx.db.query("SELECT * FROM edges")))
    try:
        digests["index"] = _index_digest(tx)
    except (ValueError, IndexError):
        digests["index"] = None  # Blocks of the wrong size, or postings of documents that are not there.
    return digests


def _paged(tx: Transaction, sql: str) -> Iterator[tuple[object, ...]]:
    after = 0
    while page := tx.db.query(sql, (after,)):
        yield from page
        after = page[-1][0]


def _unordered_hash(rows: Iterator[tuple[object, ...]]) -> int:
    """Return a hash of a set of rows, whatever their order."""
    return sum(int.from_bytes(blake2b(repr(row).encode(), digest_size=12).digest()) for row in rows)


def _index_digest(tx: Transaction) -> int:
    total = 0
    for shard in index.shards_of(tx, [scope for (scope,) in tx.db.query("SELECT DISTINCT scope FROM shards")]):
        docs = np.frombuffer(b"".join(data for _, data in index.read_columns(tx, shard)), index.DOC).copy()
        docs["flags"][docs["flags"] & index.RETIRED != 0] &= 0xFF ^ index.OFF_PATH
        total += _unordered_hash(
            (shard.scope, shard.checkout, *each) for each in docs[docs["flags"] & index.ERASED == 0].tolist()
        )
        for block in range((shard.docs + index.POSTING_BLOCK - 1) // index.POSTING_BLOCK):
            lists = tx.db.query("SELECT term, data FROM postings WHERE shard = ? AND block = ?", (shard.id, block))
            postings = np.frombuffer(b"".join(data for _, data in lists), "<u4").astype(np.uint64)
            terms = np.repeat([crc32(term.encode()) for term, _ in lists], [len(data) // 4 for _, data in lists])
            seqs = docs["seq"][block * index.POSTING_BLOCK :][postings % index.POSTING_BLOCK].astype(np.uint64)
            mixed = (seqs << 32 | terms.astype(np.uint64)) * 0x9E3779B97F4A7C15
            total += int(((mixed ^ mixed >> 29) * (postings >> index.POSTING_BITS)).sum())
    return total % (1 << 64)


def rewrite(tx: Transaction, change: Callable[[Payload], Payload]) -> int | None:
    """Put each payload through `change`, and return the first event that differed. Replay afterwards."""
    first = None
    for page, _ in log.pages(tx):
        for event in page:
            if (new := change(event.payload)) != event.payload:
                tx.db.execute("UPDATE events SET payload = ? WHERE seq = ?", (log.encode(new), event.seq))
                tx.db.execute("DELETE FROM vectors WHERE event = ?", (event.seq,))
                first = first or event.seq
    return first
